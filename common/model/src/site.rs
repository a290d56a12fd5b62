use std::fmt::Write;

use url::Url;

use crate::job::JobId;
use crate::{Domain, LinkId};

/// Where the service is reached from outside.
#[derive(Clone, Debug)]
pub struct Site {
    /// With its `://`.
    scheme: &'static str,
    host: Domain,
}

impl Site {
    pub fn parse(base_url: &str) -> Result<Self, String> {
        let url = Url::parse(base_url).map_err(|error| format!("is not a URL: {error}"))?;
        let scheme = match url.scheme() {
            "http" => "http://",
            "https" => "https://",
            _ => return Err("must start with http:// or https://".into()),
        };
        let host = Domain::parse(base_url).map_err(|_| "must be a scheme and a host, with no path")?;
        Ok(Self { scheme, host })
    }

    /// The default domain's name.
    pub fn host(&self) -> &Domain {
        &self.host
    }

    pub fn is_https(&self) -> bool {
        self.scheme == "https://"
    }

    pub fn base_url(&self) -> String {
        format!("{}{}", self.scheme, self.host)
    }

    pub fn name_of<'a>(&'a self, domain: &'a Domain) -> &'a Domain {
        if domain.is_default() { &self.host } else { domain }
    }

    /// Links store the default domain without its name, so that the base URL can change.
    pub fn stored_form(&self, domain: Domain) -> Domain {
        if domain == self.host { Domain::DEFAULT } else { domain }
    }

    pub fn short_url(&self, link: &LinkId) -> String {
        let mut url = String::with_capacity(48);
        url.extend([self.scheme, self.name_of(&link.domain).as_str(), "/"]);
        let _ = write!(url, "{}", link.key.in_path());
        url
    }

    pub fn results_url(&self, job: JobId) -> String {
        format!("{}/api/v1/jobs/{job}/results", self.base_url())
    }
}

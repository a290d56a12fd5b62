use std::fmt::Write;

use url::Url;

use crate::job::JobId;
use crate::{AllowedSchemes, Domain, Key, LinkId, host_of};

/// Where the service is reached from outside.
#[derive(Clone, Debug)]
pub struct Site {
    /// With its `://`.
    scheme: &'static str,
    host: Domain,
    /// The hosts of all base URLs that the store has seen. They go on serving the default domain's keys.
    pub(crate) recorded_hosts: Vec<Domain>,
    pub allowed_schemes: AllowedSchemes,
    /// Where the console and the API are, if they are kept off the short domains.
    pub admin: Option<Box<Site>>,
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
        Ok(Self {
            scheme,
            host,
            recorded_hosts: Vec::new(),
            allowed_schemes: AllowedSchemes::default(),
            admin: None,
        })
    }

    /// The default domain's name.
    pub fn host(&self) -> &Domain {
        &self.host
    }

    /// Whether it is the default domain's name, or has been.
    pub fn is_default_host(&self, host: &str) -> bool {
        self.host.as_str() == host || self.recorded_hosts.iter().any(|recorded| recorded.as_str() == host)
    }

    pub fn is_https(&self) -> bool {
        self.scheme == "https://"
    }

    pub fn base_url(&self) -> String {
        format!("{}{}", self.scheme, self.host)
    }

    /// The start of the console's and the API's URLs.
    pub fn admin_url(&self) -> String {
        self.admin.as_deref().unwrap_or(self).base_url()
    }

    pub fn is_admin_host(&self, host: &str) -> bool {
        self.admin
            .as_ref()
            .is_some_and(|admin| host_of(admin.host.as_str()).0.eq_ignore_ascii_case(host_of(host).0))
    }

    pub fn name_of<'a>(&'a self, domain: &'a Domain) -> &'a Domain {
        if domain.is_default() { &self.host } else { domain }
    }

    /// Links store the default domain without its name, so that the base URL can change.
    pub fn stored_form(&self, domain: Domain) -> Domain {
        if self.is_default_host(domain.as_str()) { Domain::DEFAULT } else { domain }
    }

    pub fn short_url(&self, link: &LinkId) -> String {
        self.url_on(self.name_of(&link.domain), &link.key)
    }

    /// Also with the default domain's earlier names.
    pub fn all_short_urls(&self, link: &LinkId) -> Vec<String> {
        let earlier = self.recorded_hosts.iter().filter(|_| link.domain.is_default());
        earlier.chain([self.name_of(&link.domain)]).map(|host| self.url_on(host, &link.key)).collect()
    }

    fn url_on(&self, host: &Domain, key: &Key) -> String {
        let mut url = String::with_capacity(48);
        url.extend([self.scheme, host.as_str(), "/"]);
        let _ = write!(url, "{}", key.in_path());
        url
    }

    pub fn results_url(&self, job: JobId) -> String {
        format!("{}/api/v1/jobs/{job}/results", self.admin_url())
    }
}

//! A short domain, and what its owner can set on it.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::DomainPatch;
use crate::fields::checks;
use crate::{Code, Domain, LongUrl, Problem, ShortUrl, SiteConfig, Time, WorkspaceName, host_of, limits};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DomainEntry {
    pub name: Domain,
    pub workspace: WorkspaceName,
    pub root_url: Option<LongUrl>,
    pub created_at: Time,
    /// A removed domain stays its owner's, so that its old short URLs never mean something else.
    pub removed: bool,
    /// It has never had a link, so it has no short URLs to keep. A worker clears this before it claims a key.
    #[serde(default)]
    pub is_unused: bool,
    pub not_found_url: Option<LongUrl>,
    pub ended_url: Option<LongUrl>,
    pub key_prefix: Option<String>,
    /// This and the next are JSON, as they are served.
    pub apple_app_site_association: Option<String>,
    pub asset_links: Option<String>,
    /// Version 0.1 let the base URL take its name. Links of the default domain may have been sent with that since,
    /// so those are what it serves.
    #[serde(default)]
    pub is_taken_by_default: bool,
}

/// Leaves the member as it is if the patch does not name it.
fn set<Given, T>(
    member: &mut Option<T>,
    name: &str,
    given: &Option<Option<Given>>,
    check: impl Fn(&Given) -> Result<Option<T>, Problem>,
) -> Result<(), Problem> {
    if let Some(given) = given {
        *member = given.as_ref().map_or(Ok(None), check).map_err(|problem| problem.with_field(name))?;
    }
    Ok(())
}

fn app_file(name: &str, json: &Value, shape: &str, has_shape: bool) -> Result<Option<String>, Problem> {
    let text = json.to_string();
    if !has_shape || text.len() > limits::APP_FILE_BYTES {
        let most = limits::APP_FILE_BYTES >> 10;
        return Err(Code::InvalidField.because(format!("{name} must be a JSON {shape} of up to {most} KiB")));
    }
    Ok(Some(text))
}

impl DomainEntry {
    pub fn new(name: Domain, workspace: WorkspaceName, created_at: Time) -> Self {
        Self {
            is_unused: !name.is_default(),
            name,
            workspace,
            root_url: None,
            created_at,
            removed: false,
            not_found_url: None,
            ended_url: None,
            key_prefix: None,
            apple_app_site_association: None,
            asset_links: None,
            is_taken_by_default: false,
        }
    }

    pub fn serves(&self, workspace: &WorkspaceName) -> bool {
        self.workspace == *workspace && !self.removed
    }

    /// With a prefix such as `go/`, the host can be a company's own site, of which only that path leads here.
    pub(crate) fn may_serve(&self, url: &LongUrl) -> bool {
        let path = percent_decode_str(ShortUrl::parse(url.as_str(), |_| true).path).decode_utf8_lossy();
        let folder = self.key_prefix.as_deref().and_then(|prefix| prefix.split_inclusive('/').next());
        folder.is_none_or(|folder| !folder.ends_with('/') || path.starts_with(folder))
    }

    pub fn edited(mut self, patch: &DomainPatch, config: &SiteConfig) -> Result<Self, Problem> {
        let prefix = |text: &String| checks::key_prefix(Some(text.trim()).filter(|text| !text.is_empty()));
        set(&mut self.key_prefix, "keyPrefix", &patch.key_prefix, prefix)?;
        let mut new = self.clone();
        let address = |text: &String| self.checked_address(text, config).map(Some);
        let root = |text: &String| self.checked_root(text, config).map(Some);
        set(&mut new.root_url, "rootUrl", &patch.root_url, root)?;
        set(&mut new.not_found_url, "notFoundUrl", &patch.not_found_url, address)?;
        set(&mut new.ended_url, "endedUrl", &patch.ended_url, address)?;
        let name = "appleAppSiteAssociation";
        let object = |json: &Value| app_file(name, json, "object", json.is_object());
        set(&mut new.apple_app_site_association, name, &patch.apple_app_site_association, object)?;
        let array = |json: &Value| app_file("assetLinks", json, "array", json.is_array());
        set(&mut new.asset_links, "assetLinks", &patch.asset_links, array)?;
        Ok(new)
    }

    fn is_host_of(&self, url: &LongUrl, config: &SiteConfig) -> bool {
        host_of(url.as_str()) == host_of(config.site.name_of(&self.name).as_str())
    }

    fn checked_address(&self, text: &str, config: &SiteConfig) -> Result<LongUrl, Problem> {
        let url = LongUrl::parse_shared(text)?;
        if !self.is_host_of(&url, config) {
            config.check_destination(&url)?;
        } else if self.may_serve(&url) {
            return Err(Code::UrlOwnDomain.because("the URL is on the domain itself"));
        }
        Ok(url)
    }

    /// Whatever the prefix, the root would redirect to itself.
    fn checked_root(&self, text: &str, config: &SiteConfig) -> Result<LongUrl, Problem> {
        let url = self.checked_address(text, config)?;
        if self.is_host_of(&url, config) && ShortUrl::parse(url.as_str(), |_| true).path.is_empty() {
            return Err(Code::UrlOwnDomain.because("the URL is the domain's own root"));
        }
        Ok(url)
    }
}

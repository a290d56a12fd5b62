use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::present;
use crate::{DomainEntry, Site};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(example = json!({"name": "go.example.org", "rootUrl": "https://www.example.org/"}))]
pub struct NewDomain {
    /// A host whose DNS leads to this service.
    pub name: String,
    /// Its owner; the caller's workspace unless given.
    pub workspace: Option<String>,
    /// Where a visit to the bare domain goes.
    pub root_url: Option<String>,
    /// Where a visit to an unknown key goes.
    pub not_found_url: Option<String>,
    /// Where a visit to an ended link goes, if neither it nor its campaign has a fallback.
    pub ended_url: Option<String>,
    /// Put before the generated keys of links that have no `keyPrefix` of their own.
    pub key_prefix: Option<String>,
    /// The JSON object at `/.well-known/apple-app-site-association`.
    pub apple_app_site_association: Option<Value>,
    /// The JSON array at `/.well-known/assetlinks.json`.
    pub asset_links: Option<Value>,
}

/// The settings to change. `null` clears one.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(example = json!({"rootUrl": "https://www.example.org/"}))]
pub struct DomainPatch {
    #[serde(deserialize_with = "present")]
    pub root_url: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub not_found_url: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub ended_url: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub key_prefix: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub apple_app_site_association: Option<Option<Value>>,
    #[serde(deserialize_with = "present")]
    pub asset_links: Option<Option<Value>>,
}

/// A short domain.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Domain)]
pub struct DomainView {
    #[schema(example = "go.example.org")]
    pub name: String,
    pub workspace: String,
    /// Whether it is the base URL's host, on which every workspace can make generated keys.
    pub default: bool,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
    pub ended_url: Option<String>,
    pub key_prefix: Option<String>,
    pub apple_app_site_association: Option<Value>,
    pub asset_links: Option<Value>,
}

impl From<NewDomain> for DomainPatch {
    fn from(new: NewDomain) -> Self {
        Self {
            root_url: Some(new.root_url),
            not_found_url: Some(new.not_found_url),
            ended_url: Some(new.ended_url),
            key_prefix: Some(new.key_prefix),
            apple_app_site_association: Some(new.apple_app_site_association),
            asset_links: Some(new.asset_links),
        }
    }
}

impl DomainView {
    pub fn new(entry: DomainEntry, site: &Site) -> Self {
        let parsed = |json: Option<String>| serde_json::from_str(&json?).ok();
        Self {
            name: site.name_of(&entry.name).to_string(),
            workspace: entry.workspace.to_string(),
            default: entry.name.is_default(),
            root_url: entry.root_url.map(String::from),
            not_found_url: entry.not_found_url.map(String::from),
            ended_url: entry.ended_url.map(String::from),
            key_prefix: entry.key_prefix,
            apple_app_site_association: parsed(entry.apple_app_site_association),
            asset_links: parsed(entry.asset_links),
        }
    }
}

//! A link that is asked for: checked, but without its key and its place yet.

use serde::{Deserialize, Serialize};

use crate::dates::DateStyle;
use crate::{CampaignName, Domain, Key, LongUrl, Settings, Time, Utm};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub long_url: LongUrl,
    /// As the caller named it, until [`crate::SiteConfig::place`] resolves it.
    pub domain: Domain,
    pub key: Option<Key>,
    pub campaign: Option<CampaignName>,
    pub reference: Option<String>,
    pub unique: bool,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub settings: Settings,
    pub password_hash: Option<String>,
    pub imported: Option<Box<Imported>>,
}

/// A link's past in another shortener, or in another linkmill.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub former_host: Option<Domain>,
    pub created_at: Option<Time>,
    pub paused: bool,
    pub clicks: u64,
    /// How much of `maxClicks` is used up.
    pub spent: u64,
}

/// The values that a job's options give to rows which have none of their own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defaults {
    pub campaign: Option<CampaignName>,
    pub domain: Option<Domain>,
    pub expires_at: Option<Time>,
    pub utm: Utm,
    pub dates: DateStyle,
}

impl Draft {
    /// Whether sharing an existing link would share something that is meant for one person.
    pub fn must_be_new(&self) -> bool {
        self.unique
            || self.password_hash.is_some()
            || (self.settings.max_clicks.is_some() && self.reference.is_none())
    }
}

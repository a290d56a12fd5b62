//! A link that is asked for: checked, but without its key and its place yet.

use serde::{Deserialize, Serialize};

use crate::dates::DateStyle;
use crate::rules::Rule;
use crate::{CampaignName, Domain, Key, LinkLabel, LongUrl, Settings, Time, Utm};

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
    pub label: Option<LinkLabel>,
    /// Put before a generated key.
    pub key_prefix: Option<String>,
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
    /// Whether `clicks` is from a linkmill's export. That may be this one's, which has counted them itself.
    #[serde(default)]
    pub is_from_linkmill: bool,
}

/// The values that a job's options give to rows which have none of their own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defaults {
    pub campaign: Option<CampaignName>,
    pub domain: Option<Domain>,
    pub expires_at: Option<Time>,
    pub utm: Utm,
    pub dates: DateStyle,
    /// A row's own tags are added to these.
    #[serde(default)]
    pub tags: Vec<String>,
    pub key_prefix: Option<String>,
    pub fallback_url: Option<LongUrl>,
    pub max_clicks: Option<u64>,
    pub not_before: Option<Time>,
    #[serde(default)]
    pub confirm: bool,
    #[serde(default)]
    pub rules: Vec<Rule>,
}

impl Defaults {
    /// The link of a row that has no values of its own, and no destination yet.
    pub fn draft(&self) -> Draft {
        Draft {
            domain: self.domain.clone().unwrap_or_default(),
            campaign: self.campaign.clone(),
            key_prefix: self.key_prefix.clone(),
            tags: self.tags.clone(),
            settings: Settings {
                expires_at: self.expires_at,
                not_before: self.not_before,
                max_clicks: self.max_clicks,
                fallback_url: self.fallback_url.clone(),
                utm: self.utm.clone(),
                rules: self.rules.clone(),
                confirm: self.confirm,
                ..Settings::default()
            },
            ..Draft::default()
        }
    }
}

impl Draft {
    /// Whether sharing an existing link would share something that is meant for one person.
    pub fn must_be_new(&self) -> bool {
        self.unique
            || self.password_hash.is_some()
            || (self.settings.max_clicks.is_some() && self.reference.is_none())
    }
}

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::tally::Totals;
use crate::{Draft, Link, LinkId, LinkState, LinkStatus, SiteConfig, StatusCause, Time};

/// A link as the API and exports show it. [`crate::fields::LINK_FIELDS`] says how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkView {
    /// With the link's key, and with the name of its domain even if that is the default one.
    pub fields: Draft,
    pub short_url: String,
    pub status: LinkStatus,
    pub status_cause: Option<StatusCause>,
    pub created_at: Time,
    pub updated_at: Time,
    pub aliases: Vec<String>,
    pub paused: bool,
    pub clicks_left: Option<u64>,
    pub clicks: ClickFields,
}

/// Present with `clicks=true`, and in an export. The times are those of people's clicks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClickFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clicks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bot_clicks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_click_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_click_at: Option<Time>,
}

impl From<Totals> for ClickFields {
    fn from(totals: Totals) -> Self {
        let (first_click_at, last_click_at) = totals.span.unzip();
        Self {
            clicks: Some(totals.clicks),
            bot_clicks: Some(totals.bot_clicks),
            first_click_at,
            last_click_at,
        }
    }
}

impl LinkView {
    /// `spent` is what the store has counted against `maxClicks`.
    pub fn new(id: LinkId, link: Link, config: &SiteConfig, spent: u64, now: Time) -> Self {
        let has_lost_domain = config.domain(&id.domain).is_some_and(|domain| domain.removed);
        let status = match link.status(config, spent, now) {
            status if has_lost_domain && status != LinkStatus::Deleted => LinkStatus::DomainRemoved,
            status => status,
        };
        Self {
            short_url: config.site.short_url(&id),
            status,
            status_cause: status.cause(&link, now),
            created_at: link.created_at,
            updated_at: link.updated_at(),
            aliases: link
                .ids
                .iter()
                .filter(|other| **other != id)
                .map(|other| config.site.short_url(other))
                .collect(),
            paused: link.state == LinkState::Paused,
            clicks_left: link.clicks_left(spent),
            clicks: ClickFields::default(),
            fields: Draft {
                domain: config.site.name_of(&id.domain).clone(),
                key: Some(id.key),
                ..link.into_fields()
            },
        }
    }
}

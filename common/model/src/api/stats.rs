use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::present;
use crate::{Campaign, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct StatsQuery {
    /// A date or a time. Without a range, totals cover all time and the series 30 days or 48 hours.
    pub from: Option<String>,
    /// A time, or a date, which is included; now unless given.
    pub to: Option<String>,
    /// The series' step; `day` unless given.
    #[param(inline)]
    pub interval: Option<Interval>,
    /// Whose hours and days, such as Europe/Berlin; UTC unless given.
    pub time_zone: Option<String>,
}

/// Clicks of a link, a campaign or a workspace. The breakdowns count people only, most first.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    #[schema(example = 412)]
    pub clicks: u64,
    /// Crawlers, link previews, HTTP libraries and prefetches.
    #[schema(example = 97)]
    pub bot_clicks: u64,
    /// A campaign's links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<u64>,
    /// A campaign's links that a person has ever clicked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clicked_links: Option<u64>,
    /// `clickedLinks` over `links`, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub click_rate: Option<f64>,
    pub first_click_at: Option<Time>,
    pub last_click_at: Option<Time>,
    /// Where the series begins.
    pub from: Time,
    pub to: Time,
    pub interval: Interval,
    #[schema(example = "Europe/Berlin")]
    pub time_zone: String,
    pub series: Vec<Point>,
    pub countries: Vec<Share>,
    pub referrers: Vec<Share>,
    pub devices: Vec<Share>,
    pub browsers: Vec<Share>,
    pub operating_systems: Vec<Share>,
}

/// One hour or day, by its start.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    pub time: Time,
    pub clicks: u64,
    pub bot_clicks: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Share {
    /// Or `(unknown)`, `(direct)` for no referrer, and `(other)` for the names past the first hundred.
    #[schema(example = "DE")]
    pub name: String,
    pub clicks: u64,
}

/// A campaign.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Campaign)]
pub struct CampaignView {
    #[schema(example = "spring")]
    pub name: String,
    pub created_at: Time,
    pub paused: bool,
    /// Whether a job is deleting it.
    pub deleting: bool,
    pub expires_at: Option<Time>,
    pub fallback_url: Option<String>,
    pub links: u64,
    pub clicked_links: u64,
    pub clicks: u64,
}

impl CampaignView {
    pub fn new(campaign: Campaign, links: u64, clicked_links: u64, clicks: u64) -> Self {
        Self {
            name: campaign.name.to_string(),
            created_at: campaign.created_at,
            paused: campaign.state.paused,
            deleting: campaign.state.deleting,
            expires_at: campaign.state.expires_at,
            fallback_url: campaign.state.fallback_url.map(String::from),
            links,
            clicked_links,
            clicks,
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCampaign {
    #[schema(example = "spring")]
    pub name: String,
}

/// Applies to all the campaign's links at once, and leaves their own settings as they are.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(example = json!({"paused": true}))]
pub struct CampaignPatch {
    pub paused: Option<bool>,
    /// A time, which may be past, or `null` for none.
    #[serde(deserialize_with = "present")]
    pub expires_at: Option<Option<String>>,
    /// Where visitors go while a link without a fallback of its own is expired, paused or used up; `null` for nowhere.
    #[serde(deserialize_with = "present")]
    pub fallback_url: Option<Option<String>>,
}

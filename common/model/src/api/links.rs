use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::present;
use crate::rules::{DeviceRule, Rule};
use crate::tally::Totals;
use crate::{Directory, Link, LinkId, Standing, Time, UtmField};

/// A link to make. Only `longUrl` is needed.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(example = json!({"longUrl": "https://example.com/offer?c=17", "campaign": "spring", "ref": "c-17"}))]
pub struct NewLink {
    /// The destination.
    pub long_url: String,
    /// A key of your own choice. It may be Unicode, and have several segments.
    pub key: Option<String>,
    /// One of the workspace's domains.
    pub domain: Option<String>,
    /// A campaign is made by naming it.
    pub campaign: Option<String>,
    /// Your own id, such as a recipient's. One URL with two refs gives two links.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Make a new link even if the same one exists.
    pub unique: Option<bool>,
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    /// RFC 3339, or a date, which means the end of that day.
    pub expires_at: Option<String>,
    /// Until then the link answers 404.
    pub not_before: Option<String>,
    /// How many people may follow the link.
    #[schema(minimum = 1)]
    pub max_clicks: Option<u64>,
    /// Append the visitor's query parameters to the destination.
    pub forward_query: Option<bool>,
    /// 301, 302 (the default), 307 or 308.
    pub redirect_status: Option<u16>,
    /// How long browsers and CDNs may keep the redirect. Visits that they answer are not counted.
    pub cache_seconds: Option<u32>,
    /// Where visitors go once the link is expired, paused or used up.
    pub fallback_url: Option<String>,
    /// Tried in order. A visitor whom none matches goes to `longUrl`.
    pub rules: Option<Vec<RuleFields>>,
    /// Sets `utm_source` on the destination.
    pub utm_source: Option<String>,
    /// Sets `utm_medium` on the destination.
    pub utm_medium: Option<String>,
    /// Sets `utm_campaign` on the destination.
    pub utm_campaign: Option<String>,
    /// Sets `utm_term` on the destination.
    pub utm_term: Option<String>,
    /// Sets `utm_content` on the destination.
    pub utm_content: Option<String>,
    /// Visitors must enter it. Not for the rows of a bulk job.
    pub password: Option<String>,
    /// Gets a signed webhook with the result. Not for the rows of a bulk job.
    pub callback_url: Option<String>,
}

/// A job's body in JSON. It is read a link at a time, and a bad link fails alone.
#[derive(ToSchema)]
#[schema(example = json!({"links": [{"longUrl": "https://example.com/a"}, {"longUrl": "https://example.com/b"}]}))]
pub struct NewLinks {
    #[schema(min_items = 1)]
    pub links: Vec<NewLink>,
}

impl NewLink {
    pub(crate) fn utm(&self) -> [&Option<String>; 5] {
        [&self.utm_source, &self.utm_medium, &self.utm_campaign, &self.utm_term, &self.utm_content]
    }
}

/// Conditions, which must all hold, and either `longUrl` or `split`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RuleFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceRule>,
    /// A two-letter code, such as `DE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub country: Option<String>,
    /// The visitor's first language. `pt` also matches `pt-BR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_url: Option<String>,
    /// An A/B test. A visitor stays on one side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Vec<VariantFields>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VariantFields {
    pub long_url: String,
    #[schema(minimum = 1, maximum = 65535)]
    pub weight: u16,
}

/// The fields to change. `null` clears one. A link's key, domain and campaign are fixed.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schema(example = json!({"longUrl": "https://example.com/corrected", "expiresAt": null}))]
pub struct LinkPatch {
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub long_url: Option<String>,
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub paused: Option<bool>,
    #[serde(deserialize_with = "present")]
    #[schema(nullable = false)]
    pub forward_query: Option<bool>,
    #[serde(rename = "ref", deserialize_with = "present")]
    pub reference: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub title: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub tags: Option<Option<Vec<String>>>,
    #[serde(deserialize_with = "present")]
    pub expires_at: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub not_before: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub max_clicks: Option<Option<u64>>,
    #[serde(deserialize_with = "present")]
    pub redirect_status: Option<Option<u16>>,
    #[serde(deserialize_with = "present")]
    pub cache_seconds: Option<Option<u32>>,
    #[serde(deserialize_with = "present")]
    pub fallback_url: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub rules: Option<Option<Vec<RuleFields>>>,
    #[serde(deserialize_with = "present")]
    pub password: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub utm_source: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub utm_medium: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub utm_campaign: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub utm_term: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    pub utm_content: Option<Option<String>>,
}

/// A link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Link)]
pub struct LinkView {
    #[schema(example = "https://go.example.com/8aOurJW")]
    pub short_url: String,
    #[schema(example = "8aOurJW")]
    pub key: String,
    #[schema(example = "go.example.com")]
    pub domain: String,
    #[schema(example = "https://example.com/offer?c=17")]
    pub long_url: String,
    pub status: Standing,
    pub campaign: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at: Time,
    /// Whether the link itself is paused. `status` also knows of its campaign.
    pub paused: bool,
    /// Whether it has a password.
    pub protected: bool,
    pub expires_at: Option<Time>,
    pub not_before: Option<Time>,
    pub max_clicks: Option<u64>,
    /// What remains of `maxClicks`.
    pub clicks_left: Option<u64>,
    pub forward_query: bool,
    pub redirect_status: u16,
    pub cache_seconds: u32,
    pub fallback_url: Option<String>,
    pub rules: Vec<RuleFields>,
    pub utm_source: Option<String>,
    pub utm_medium: Option<String>,
    pub utm_campaign: Option<String>,
    pub utm_term: Option<String>,
    pub utm_content: Option<String>,
    #[serde(flatten)]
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
    pub fn new(id: &LinkId, mut link: Link, directory: &Directory, spent: u64, now: Time) -> Self {
        let (status, clicks_left) = (link.standing(directory, spent, now), link.clicks_left(spent));
        let [utm_source, utm_medium, utm_campaign, utm_term, utm_content] =
            UtmField::ALL.map(|field| link.settings.utm.remove(&field));
        Self {
            short_url: directory.site.short_url(id),
            key: id.key.as_str().to_owned(),
            domain: directory.site.name_of(&id.domain).to_owned(),
            long_url: link.long_url.into(),
            status,
            campaign: link.scope.campaign.map(|name| name.as_str().to_owned()),
            reference: link.reference,
            title: link.title,
            tags: link.tags,
            created_at: link.created_at,
            paused: link.state == crate::LinkState::Paused,
            protected: link.password_hash.is_some(),
            expires_at: link.settings.expires_at,
            not_before: link.settings.not_before,
            max_clicks: link.settings.max_clicks,
            clicks_left,
            forward_query: link.settings.forward_query,
            redirect_status: link.settings.status(),
            cache_seconds: link.settings.cache_seconds,
            fallback_url: link.settings.fallback_url.map(String::from),
            rules: link.settings.rules.iter().map(Rule::fields).collect(),
            utm_source,
            utm_medium,
            utm_campaign,
            utm_term,
            utm_content,
            clicks: ClickFields::default(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DomainQuery {
    /// The link's domain, if it is not the default one.
    pub domain: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ClicksQuery {
    /// Add the link's clicks.
    pub clicks: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct LinksQuery {
    /// Only the links of this campaign.
    #[arg(long)]
    pub campaign: Option<String>,
    /// Only the links on this domain.
    #[arg(long)]
    pub domain: Option<String>,
    /// Only the links with this tag.
    #[arg(long)]
    pub tag: Option<String>,
    /// Only the links with this ref.
    #[arg(long = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Text to find, in any case, in the key, destination, title, ref or tags; or a whole short URL.
    #[arg(long = "search", value_name = "TEXT")]
    pub q: Option<String>,
    /// Add each link's clicks.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub clicks: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum QrFormat {
    #[default]
    Svg,
    Png,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QrQuery {
    #[param(inline)]
    pub format: Option<QrFormat>,
    /// The least width in pixels; 512 unless given.
    #[param(minimum = 32, maximum = 4096)]
    pub size: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// Only the links of this campaign.
    pub campaign: Option<String>,
    /// Only the links that a person has clicked.
    pub clicked: Option<bool>,
    /// `jsonl` unless given.
    #[param(inline)]
    pub format: Option<super::OutputFormat>,
}

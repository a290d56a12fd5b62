//! A link that is asked for: checked, but without its key and its place yet.

use serde::{Deserialize, Serialize};

use crate::api::{JobOptions, NewLink};
use crate::dates::{DateStyle, DayEdge, time_zone};
use crate::edit::{cache_seconds, max_clicks, redirect_status, set_utm, tags, title};
use crate::names::label;
use crate::rules::Rule;
use crate::{CampaignName, Domain, Edit, Key, LinkId, LongUrl, Problem, Settings, Time, Utm, limits};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub long_url: LongUrl,
    /// As the caller named it, until [`crate::Directory::place`] resolves it.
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

/// What one row asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every row is a creation, and a box would cost each one"
)]
pub enum Order {
    /// `twin` is a second key of an imported link. The row's result names `draft`.
    Create { draft: Draft, twin: Option<Box<Draft>> },
    /// The link's domain is as the row named it.
    Update { link: LinkId, edit: Box<Edit> },
}

/// What a job's options say about rows that are silent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defaults {
    pub campaign: Option<CampaignName>,
    pub domain: Option<Domain>,
    pub expires_at: Option<Time>,
    pub utm: Utm,
    pub dates: DateStyle,
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

impl Defaults {
    pub fn new(options: &JobOptions) -> Result<Self, Problem> {
        time_zone(options.time_zone.as_deref())?;
        let dates = DateStyle { time_zone: options.time_zone.clone(), order: options.date_order };
        let mut utm = Utm::new();
        set_utm(&mut utm, options.utm().map(given))?;
        Ok(Self {
            campaign: given(&options.campaign).map(CampaignName::parse).transpose()?,
            domain: given(&options.domain).map(Domain::parse).transpose()?,
            expires_at: given(&options.expires_at)
                .map(|text| dates.parse("expiresAt", text, DayEdge::End))
                .transpose()?,
            utm,
            dates,
        })
    }
}

impl Draft {
    /// Checks every field but `password` and `callbackUrl`, which never reach a draft as they are.
    pub fn new(mut fields: NewLink, defaults: &Defaults) -> Result<Self, Problem> {
        let long_url = LongUrl::parse(&fields.long_url)?;
        let date =
            |name, text, edge| given(text).map(|text| defaults.dates.parse(name, text, edge)).transpose();
        let mut settings = Settings {
            expires_at: date("expiresAt", &fields.expires_at, DayEdge::End)?.or(defaults.expires_at),
            not_before: date("notBefore", &fields.not_before, DayEdge::Start)?,
            max_clicks: fields.max_clicks.map(max_clicks).transpose()?,
            forward_query: fields.forward_query.unwrap_or(false),
            redirect_status: fields.redirect_status.map_or(Ok(None), redirect_status)?,
            cache_seconds: fields.cache_seconds.map_or(Ok(0), cache_seconds)?,
            fallback_url: given(&fields.fallback_url).map(crate::edit::fallback_url).transpose()?,
            utm: defaults.utm.clone(),
            rules: Rule::parse_all(fields.rules.take().unwrap_or_default())?,
        };
        set_utm(&mut settings.utm, fields.utm().map(given))?;
        settings.check()?;
        let domain = given(&fields.domain).map(Domain::parse).transpose()?;
        let campaign = given(&fields.campaign).map(CampaignName::parse).transpose()?;
        Ok(Self {
            long_url,
            domain: domain.or_else(|| defaults.domain.clone()).unwrap_or(Domain::DEFAULT),
            key: fields.key.as_deref().filter(|key| !key.is_empty()).map(Key::parse).transpose()?,
            campaign: campaign.or_else(|| defaults.campaign.clone()),
            reference: reference(fields.reference.as_deref().unwrap_or(""))?,
            unique: fields.unique.unwrap_or(false),
            title: title(fields.title.as_deref().unwrap_or(""))?,
            tags: tags(fields.tags.unwrap_or_default())?,
            settings,
            password_hash: None,
            imported: None,
        })
    }

    /// Whether sharing an existing link would share something that is meant for one person.
    pub fn must_be_new(&self) -> bool {
        self.unique
            || self.password_hash.is_some()
            || (self.settings.max_clicks.is_some() && self.reference.is_none())
    }
}

pub(crate) fn reference(text: &str) -> Result<Option<String>, Problem> {
    Ok(label("ref", text, limits::LABEL_BYTES)?.map(str::to_owned))
}

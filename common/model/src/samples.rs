//! Values that this crate's tests share.

use serde_json::{Value, json};

use crate::api::{LinkPatch, NewLink};
use crate::dates::DateStyle;
use crate::job::JobId;
use crate::{
    CampaignName, ConfigEntry, Defaults, Draft, Edit, Link, LinkGroup, Origin, Problem, Site, SiteConfig,
    Time, WorkspaceName,
};

pub const NOW: Time = Time::from_seconds(1_800_000_000);
pub const JOB: JobId = JobId::from_bytes([7; 16]);

pub fn spring() -> LinkGroup {
    LinkGroup::of_campaign(&WorkspaceName::DEFAULT, CampaignName::parse("spring").unwrap())
}

pub fn config_with(entries: impl IntoIterator<Item = ConfigEntry>) -> SiteConfig {
    SiteConfig::new(Site::parse("https://go.example").unwrap(), 1, entries.into_iter().collect())
}

/// From the API's fields. `longUrl` may be left out.
pub fn try_draft(mut fields: Value) -> Result<Draft, Problem> {
    fields.as_object_mut().unwrap().entry("longUrl").or_insert(json!("https://example.com/"));
    Draft::new(serde_json::from_value::<NewLink>(fields).unwrap().values, &Defaults::default())
}

pub fn draft(fields: Value) -> Draft {
    try_draft(fields).unwrap()
}

pub fn link(fields: Value) -> Link {
    Link::new(draft(fields), WorkspaceName::DEFAULT, Origin { job: JOB, row: 1 }, 0, NOW)
}

pub fn edit(patch: Value) -> Edit {
    let patch: LinkPatch = serde_json::from_value(patch).unwrap();
    let mut edit = Edit::new(patch.values, &DateStyle::default()).unwrap();
    edit.paused = patch.paused;
    edit
}

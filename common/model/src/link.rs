use serde::{Deserialize, Serialize};

use crate::job::JobId;
use crate::rows::Rows;
use crate::{
    Availability, Draft, EditHistory, Generation, LastUpdate, LinkGroup, LinkId, LinkLabel, LinkState,
    LinkStatus, LongUrl, Membership, Origin, Serial, Settings, SiteConfig, Time, Warning, WarningCode,
    WorkspaceName,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub long_url: LongUrl,
    pub reference: Option<String>,
    pub serial: Serial,
    pub origin: Origin,
    pub created_at: Time,
    pub group: LinkGroup,
    pub state: LinkState,
    /// Whether the same input again may be answered with this link.
    pub shareable: bool,
    pub settings: Settings,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub password_hash: Option<String>,
    pub imported_clicks: u64,
    /// How much of `maxClicks` was used up before an import.
    pub imported_spent: u64,
    pub last_update: Option<LastUpdate>,
    /// Its campaign's, when it was made.
    #[serde(default)]
    pub generation: Generation,
    /// The chunk that made it. Version 1 does not have it: see [`Self::listed_in_chunk`].
    pub chunk: Option<u32>,
    pub label: Option<LinkLabel>,
    /// `None` until it is edited.
    pub history: Option<Box<EditHistory>>,
    /// Empty, unless it was imported with several keys. Then this has them all, and the same record is
    /// stored under each, so that a visit needs one read. Lists and counts know only the first.
    #[serde(default)]
    pub ids: Vec<LinkId>,
}

impl Link {
    pub fn new(draft: Draft, workspace: WorkspaceName, origin: Origin, serial: Serial, now: Time) -> Self {
        let shareable = !draft.must_be_new();
        let imported = draft.imported.map(|imported| *imported).unwrap_or_default();
        Self {
            long_url: draft.long_url,
            reference: draft.reference,
            serial,
            origin,
            created_at: imported.created_at.unwrap_or(now),
            group: LinkGroup { workspace, campaign: draft.campaign },
            state: if imported.paused { LinkState::Paused } else { LinkState::Active },
            shareable,
            settings: draft.settings,
            title: draft.title,
            tags: draft.tags,
            password_hash: draft.password_hash,
            imported_clicks: imported.clicks,
            imported_spent: imported.spent,
            last_update: None,
            generation: 0,
            chunk: None,
            label: draft.label,
            history: None,
            ids: Vec::new(),
        }
    }

    /// What users have said about it. Its key and its domain are not in the record, and stay empty.
    pub(crate) fn into_fields(self) -> Draft {
        let Self { long_url, reference, group, settings, title, tags, password_hash, label, .. } = self;
        let campaign = group.campaign;
        Draft {
            long_url,
            campaign,
            reference,
            title,
            tags,
            settings,
            password_hash,
            label,
            ..Draft::default()
        }
    }

    /// The same link with other editable fields.
    pub(crate) fn with_fields(&self, fields: Draft) -> Self {
        let Draft { long_url, reference, title, tags, settings, password_hash, .. } = fields;
        Self { long_url, reference, title, tags, settings, password_hash, ..self.clone() }
    }

    /// What stays of a deleted link: enough to keep its key taken, and to answer a replay of its row.
    pub fn deleted(&self) -> Self {
        Self {
            state: LinkState::Deleted,
            shareable: false,
            history: None,
            ..self.with_fields(Draft::default())
        }
    }

    pub fn updated_at(&self) -> Time {
        self.history.as_ref().map_or(self.created_at, |history| history.updated_at)
    }

    /// The job that made it, and the last few that changed it.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        [self.origin.job].into_iter().chain(self.last_update.iter().flat_map(LastUpdate::jobs))
    }

    /// Every id that it is stored under, given the one by which it was found. Lists have the first.
    pub fn all_ids<'a>(&'a self, found_as: &'a LinkId) -> &'a [LinkId] {
        if self.ids.is_empty() { std::slice::from_ref(found_as) } else { &self.ids }
    }

    pub fn listed_id<'a>(&'a self, found_as: &'a LinkId) -> &'a LinkId {
        self.ids.first().unwrap_or(found_as)
    }

    /// Whether all that a generated key is computed from is equal, but for the domain.
    pub(crate) fn has_same_input_as(&self, other: &Self) -> bool {
        self.long_url == other.long_url
            && self.group == other.group
            && self.reference == other.reference
            && self.label == other.label
            && self.settings == other.settings
    }

    /// Whether a row that wants `wanted` may be given this link instead.
    pub fn can_stand_for(&self, wanted: &Self) -> bool {
        self.shareable
            && wanted.shareable
            && self.generation == wanted.generation
            && self.has_same_input_as(wanted)
    }

    /// Whether a row that imports `wanted` under this link's key means this link. The same destination is
    /// enough, since the link may have been edited after an earlier import.
    pub fn is_import_of(&self, wanted: &Self) -> bool {
        self.belongs_to(&wanted.group.workspace)
            && (self.group != wanted.group || self.generation == wanted.generation)
            && self.long_url == wanted.long_url
    }

    /// For a row that is given this link, which keeps its own title and tags.
    pub fn warning_if_it_lacks(&self, title: Option<&str>, tags: &[String]) -> Option<Warning> {
        let lacks_title = title.is_some_and(|title| self.title.as_deref() != Some(title));
        let what = match (lacks_title, tags.iter().any(|tag| !self.tags.contains(tag))) {
            (false, false) => return None,
            (true, false) => "title",
            (false, true) => "tags",
            (true, true) => "title and tags",
        };
        Some(
            WarningCode::TitleOrTagsDiffer
                .because(format!("the link exists, and does not have this row's {what}")),
        )
    }

    /// Whether the same row, and the same link of that row, has made both.
    pub fn has_same_origin_as(&self, other: &Self) -> bool {
        self.origin == other.origin && self.label == other.label
    }

    /// With its job, this names its pages in the lists. For a link of version 1 it is a guess, which is
    /// right unless the job's rows were so long that its chunks were not full.
    pub fn listed_in_chunk(&self) -> u32 {
        self.chunk.unwrap_or(self.origin.row.saturating_sub(1) / Rows::MAX_ROWS as u32)
    }

    pub fn membership(&self) -> Membership {
        Membership { group: self.group.clone(), generation: self.generation }
    }

    /// Whether the workspace can see this link.
    pub fn belongs_to(&self, workspace: &WorkspaceName) -> bool {
        self.state != LinkState::Deleted && self.group.workspace == *workspace
    }

    /// Its own expiry or its campaign's, whichever comes first.
    pub fn ends_at(&self, config: &SiteConfig) -> Option<Time> {
        config.campaign_state(&self.group, self.generation).earlier_expiry(self.settings.expires_at)
    }

    /// Its own fallback, or else its campaign's.
    pub fn fallback<'a>(&'a self, config: &'a SiteConfig) -> Option<&'a LongUrl> {
        let of_campaign = &config.campaign_state(&self.group, self.generation).fallback_url;
        self.settings.fallback_url.as_ref().or(of_campaign.as_ref())
    }

    /// Whether it has gained a `maxClicks`, whose count then starts at zero. Changing a limit keeps the count.
    pub fn has_new_limit_since(&self, old: &Self) -> bool {
        old.settings.max_clicks.is_none() && self.settings.max_clicks.is_some()
    }

    /// `spent` is what the store has counted against `maxClicks`.
    pub fn clicks_left(&self, spent: u64) -> Option<u64> {
        Some(self.settings.max_clicks?.saturating_sub(spent).saturating_sub(self.imported_spent))
    }

    pub fn status(&self, config: &SiteConfig, spent: u64, now: Time) -> LinkStatus {
        let availability = Availability {
            state: self.state,
            destination: self.long_url.as_str(),
            group: &self.group,
            generation: self.generation,
            expires_at: self.settings.expires_at,
            not_before: self.settings.not_before,
            clicks_left: self.clicks_left(spent),
        };
        availability.status(config, now)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::samples::link;

    #[test]
    fn a_link_stands_for_another_only_with_the_same_input() {
        let stored = link(json!({"ref": "a", "title": "First"}));
        assert!(stored.can_stand_for(&link(json!({"ref": "a", "title": "Second"}))));
        for other in [
            json!({"ref": "b"}),
            json!({"ref": "a", "campaign": "spring"}),
            json!({"ref": "a", "utmSource": "sms"}),
            json!({"ref": "a", "unique": true}),
        ] {
            assert!(!stored.can_stand_for(&link(other.clone())), "{other}");
        }
    }

    #[test]
    fn a_deleted_link_keeps_its_origin_and_nothing_that_its_owner_wrote() {
        let old = link(json!({"ref": "ann", "title": "Ann's", "tags": ["vip"], "utmTerm": "ann"}));
        let deleted = old.deleted();
        assert_eq!((deleted.origin, deleted.serial), (old.origin, old.serial));
        assert!(!deleted.belongs_to(&WorkspaceName::DEFAULT));
        assert_eq!(deleted.into_fields(), Draft::default());
    }

    #[test]
    fn clicks_from_before_an_import_count_against_the_limit() {
        let limited = Link { imported_spent: 2, ..link(json!({"maxClicks": 5})) };
        assert_eq!([0, 3, 9].map(|spent| limited.clicks_left(spent)), [Some(3), Some(0), Some(0)]);
        assert_eq!(link(json!({})).clicks_left(9), None);
    }
}

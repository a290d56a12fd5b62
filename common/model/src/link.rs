use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::job::JobId;
use crate::{Directory, Draft, LongUrl, Scope, Settings, Time, WorkspaceName};

/// A link's number. Links that were made together have neighbouring numbers, and their clicks are
/// stored together.
pub type Serial = u64;

/// A row of a job, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub job: JobId,
    pub row: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkState {
    Active,
    Paused,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub long_url: LongUrl,
    pub reference: Option<String>,
    pub serial: Serial,
    pub origin: Origin,
    pub created_at: Time,
    pub scope: Scope,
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
}

/// The rows of the latest update job that set the destination and the expiry; 0 for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastUpdate {
    pub job: JobId,
    pub url_row: u32,
    pub expiry_row: u32,
}

/// Whether a link redirects now, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Active,
    Scheduled,
    Paused,
    Expired,
    UsedUp,
    Blocked,
    Deleted,
}

impl Link {
    pub fn new(draft: Draft, workspace: WorkspaceName, origin: Origin, serial: Serial, now: Time) -> Self {
        let shareable = !draft.must_be_new();
        let past = draft.imported.map(|imported| *imported).unwrap_or_default();
        Self {
            long_url: draft.long_url,
            reference: draft.reference,
            serial,
            origin,
            created_at: past.created_at.unwrap_or(now),
            scope: Scope { workspace, campaign: draft.campaign },
            state: if past.paused { LinkState::Paused } else { LinkState::Active },
            shareable,
            settings: draft.settings,
            title: draft.title,
            tags: draft.tags,
            password_hash: draft.password_hash,
            imported_clicks: past.clicks,
            imported_spent: past.spent,
            last_update: None,
        }
    }

    /// Whether a row that wants `wanted` may be given this link instead.
    pub fn is_same_as(&self, wanted: &Self) -> bool {
        self.shareable
            && wanted.shareable
            && self.long_url == wanted.long_url
            && self.scope == wanted.scope
            && self.reference == wanted.reference
            && self.settings == wanted.settings
    }

    /// Whether the workspace can see this link.
    pub fn belongs_to(&self, workspace: &WorkspaceName) -> bool {
        self.state != LinkState::Deleted && self.scope.workspace == *workspace
    }

    /// What stays of a deleted link: enough to hold its key and to answer a replay of its row.
    pub fn deleted(&self) -> Self {
        Self {
            long_url: LongUrl::default(),
            reference: None,
            state: LinkState::Deleted,
            shareable: false,
            settings: Settings::default(),
            title: None,
            tags: Vec::new(),
            password_hash: None,
            scope: self.scope.clone(),
            ..*self
        }
    }

    /// Its own expiry or its campaign's, whichever comes first.
    pub fn ends_at(&self, directory: &Directory) -> Option<Time> {
        self.settings.expires_at.into_iter().chain(directory.hold(&self.scope).expires_at).min()
    }

    pub fn is_paused(&self, directory: &Directory) -> bool {
        self.state == LinkState::Paused || directory.hold(&self.scope).paused
    }

    /// `spent` is what the store has counted against `maxClicks`.
    pub fn clicks_left(&self, spent: u64) -> Option<u64> {
        Some(self.settings.max_clicks?.saturating_sub(spent).saturating_sub(self.imported_spent))
    }

    pub fn standing(&self, directory: &Directory, spent: u64, now: Time) -> Standing {
        if self.state == LinkState::Deleted || directory.hold(&self.scope).deleting {
            Standing::Deleted
        } else if directory.is_blocked(self.long_url.as_str()) {
            Standing::Blocked
        } else if self.is_paused(directory) {
            Standing::Paused
        } else if self.ends_at(directory).is_some_and(|end| end <= now) {
            Standing::Expired
        } else if self.settings.not_before.is_some_and(|start| now < start) {
            Standing::Scheduled
        } else if self.clicks_left(spent) == Some(0) {
            Standing::UsedUp
        } else {
            Standing::Active
        }
    }
}

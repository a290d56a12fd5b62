use serde::{Deserialize, Serialize};

use crate::{CampaignName, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Campaign {
    pub name: CampaignName,
    pub created_at: Time,
    /// It can be below zero for a moment, when a link is deleted before its chunk has counted it.
    pub links: i64,
    pub state: CampaignState,
}

/// What a campaign imposes on all its links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CampaignState {
    pub paused: bool,
    pub deleting: bool,
    pub expires_at: Option<Time>,
}

impl CampaignState {
    /// A link's own expiry or the campaign's, whichever comes first.
    pub fn earlier_expiry(&self, of_link: Option<Time>) -> Option<Time> {
        of_link.into_iter().chain(self.expires_at).min()
    }
}

impl Campaign {
    pub fn new(name: CampaignName, created_at: Time) -> Self {
        Self { name, created_at, links: 0, state: CampaignState::default() }
    }

    pub fn link_count(&self) -> u64 {
        self.links.try_into().unwrap_or(0)
    }
}

use serde::{Deserialize, Serialize};

use crate::{CampaignName, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Campaign {
    pub name: CampaignName,
    pub created_at: Time,
    /// Signed, because a link can be deleted before its chunk has counted it.
    pub links: i64,
    pub hold: Hold,
}

/// What a campaign imposes on all its links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub paused: bool,
    pub deleting: bool,
    pub expires_at: Option<Time>,
}

impl Hold {
    pub fn allows(&self, now: Time) -> bool {
        !self.paused && !self.deleting && self.expires_at.is_none_or(|end| now < end)
    }
}

impl Campaign {
    pub fn new(name: CampaignName, created_at: Time) -> Self {
        Self { name, created_at, links: 0, hold: Hold::default() }
    }

    pub fn link_count(&self) -> u64 {
        self.links.try_into().unwrap_or(0)
    }
}

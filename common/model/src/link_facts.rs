use serde::{Deserialize, Serialize};

use crate::{CampaignName, Link, LinkLabel, LinkState, RefHash, Serial};

/// What searches and reports need to know of a link. Lists keep it, which spares them from reading the links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkFacts {
    pub serial: Serial,
    pub is_deleted: bool,
    pub reference: Option<RefHash>,
    pub campaign: Option<CampaignName>,
    pub label: Option<LinkLabel>,
    pub tags: Vec<String>,
}

impl LinkFacts {
    pub fn of(link: &Link) -> Self {
        Self {
            serial: link.serial,
            is_deleted: link.state == LinkState::Deleted,
            reference: link.reference.as_deref().map(RefHash::of),
            campaign: link.group.campaign.clone(),
            label: link.label.clone(),
            tags: link.tags.clone(),
        }
    }

    /// Whether an edit, other than a deletion, has changed them.
    pub fn differ(old: &Link, new: &Link) -> bool {
        new.state != LinkState::Deleted && (old.reference != new.reference || old.tags != new.tags)
    }
}

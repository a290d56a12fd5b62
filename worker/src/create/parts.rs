//! What the steps of making a chunk's links hand to each other.

use std::collections::BTreeMap;

use linkmill_engine::KeptLinks;
use linkmill_model::job::Outcome;
use linkmill_model::{Campaign, CampaignName, Generation, Problem, RowCreation};

/// A row that has been understood.
pub struct CheckedRow {
    pub creation: RowCreation,
    pub refusal: Option<Problem>,
    pub kept: KeptLinks,
}

pub type Campaigns = BTreeMap<CampaignName, Campaign>;

/// One link of a row. Claims and the rest name it by its position among the chunk's slots.
pub struct Slot {
    pub row: usize,
    pub outcome: Outcome,
}

pub fn generation_of(campaigns: &Campaigns, name: Option<&CampaignName>) -> Generation {
    name.and_then(|name| campaigns.get(name)).map_or(0, |campaign| campaign.generation)
}

use linkmill_model::{Generation, LinkGroup, Membership, Problem};
use linkmill_store::{Db, Result, keys};

use crate::caller::Caller;

/// Picks a campaign's clicks as its statistics do: those of a deleted campaign are no later one's.
pub struct CampaignFilter {
    group: LinkGroup,
    /// `None` while the name is free. Then every campaign that has had it is meant.
    generation: Option<Generation>,
}

impl CampaignFilter {
    /// Without a name it picks every click. A misspelt name must not pass for a campaign without clicks.
    pub async fn new(db: &Db, caller: &Caller, name: Option<&str>) -> Result<Self> {
        let (group, mut generation) = (caller.group(name)?, None);
        if name.is_some() {
            let campaign =
                db.get(&keys::campaign(&group)).await?.ok_or_else(|| Problem::not_found("campaign"))?;
            generation = (!campaign.is_deleted).then_some(campaign.generation);
        }
        Ok(Self { group, generation })
    }

    pub fn picks(&self, membership: &Membership) -> bool {
        self.group.campaign.is_none()
            || (membership.group == self.group
                && self.generation.is_none_or(|it| it == membership.generation))
    }
}

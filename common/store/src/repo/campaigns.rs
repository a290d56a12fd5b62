//! Campaigns. A deleted one keeps a record, which users never see.

use linkmill_model::{Campaign, Generation, LinkGroup, Membership, Time};

use crate::{Db, Result, Transaction, keys};

pub async fn get(db: &Db, group: &LinkGroup) -> Result<Option<Campaign>> {
    Ok(db.get(&keys::campaign(group)).await?.filter(|campaign| !campaign.is_deleted))
}

/// The campaign that links of this generation count in, which may be a new one. `None` if they are
/// in no campaign, or its deletion has begun.
pub async fn keeping(
    tx: &Transaction,
    group: &LinkGroup,
    generation: Generation,
    now: Time,
) -> Result<Option<Campaign>> {
    let Some(name) = &group.campaign else { return Ok(None) };
    let campaign = Campaign::or_new(tx.get(&keys::campaign(group)).await?, name, now);
    Ok(campaign.keeps_links_of(generation).then_some(campaign))
}

/// Whether links of this membership count in a campaign. It may be one that their job has yet to make.
pub async fn counts(tx: &Transaction, Membership { group, generation }: &Membership) -> Result<bool> {
    Ok(keeping(tx, group, *generation, Time::default()).await?.is_some())
}

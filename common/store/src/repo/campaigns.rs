//! Campaigns. A deleted one keeps a record, which users never see.

use linkmill_model::{Campaign, Generation, LinkGroup, Membership, Time, WorkspaceName};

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

/// Counts new links in a campaign that [`keeping`] has given, and makes it if it is new.
///
/// All of a job's workers do this all the time, in commits that are costly to lose. So they leave the campaign's
/// own record alone, and each attempt takes one of several counters.
pub async fn count_links(
    tx: &Transaction,
    group: &LinkGroup,
    campaign: &Campaign,
    added: usize,
) -> Result<()> {
    let key = keys::campaign(group);
    if tx.get(&key).await?.as_ref() == Some(campaign) {
        tx.check(&key);
    } else {
        tx.put(&key, campaign);
    }
    let counters = keys::link_counts(&campaign.membership(&group.workspace));
    let counter = &counters[fastrand::usize(..counters.len())];
    tx.put(counter, &(tx.get(counter).await?.unwrap_or(0) + added as u64));
    Ok(())
}

/// How many links each of a workspace's campaigns has.
pub async fn link_counts(db: &Db, workspace: &WorkspaceName, campaigns: &[Campaign]) -> Result<Vec<u64>> {
    let counters = campaigns.iter().flat_map(|campaign| keys::link_counts(&campaign.membership(workspace)));
    let counters = db.get_many(counters.collect()).await?;
    let count = |(campaign, shards): (&Campaign, &[Option<u64>])| {
        // A link can be deleted before its chunk has counted it.
        shards.iter().flatten().sum::<u64>().saturating_add_signed(campaign.links)
    };
    Ok(campaigns.iter().zip(counters.chunks(keys::LINK_COUNT_SHARDS)).map(count).collect())
}

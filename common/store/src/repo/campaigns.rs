//! A campaign's number of links.

use linkmill_model::{Campaign, LinkGroup, Time};

use crate::{Result, Transaction, keys};

/// Writes the campaign with its count changed, and as a new one if there is none of that name.
pub async fn add_to_link_count(tx: &Transaction, group: &LinkGroup, links: i64, now: Time) -> Result<()> {
    let Some(name) = &group.campaign else { return Ok(()) };
    let mut campaign =
        tx.get(&keys::campaign(group)).await?.unwrap_or_else(|| Campaign::new(name.clone(), now));
    campaign.links += links;
    tx.put(&keys::campaign(group), &campaign);
    Ok(())
}

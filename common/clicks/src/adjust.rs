//! Changes to the counts that come from imports and deletions, not from visits.

use std::collections::BTreeMap;

use linkmill_backend::limits;
use linkmill_model::tally::Block;
use linkmill_model::{Campaign, Link, LinkGroup};
use linkmill_store::{Actor, Db, Result, Scan, Transaction, keys};

use crate::tallies::own_shard;

/// The clicks that imported links bring with them.
#[derive(Clone, Copy, Default)]
pub struct ImportedClicks {
    clicks: u64,
    clicked_links: i64,
}

impl ImportedClicks {
    pub fn of_link(clicks: u64) -> Self {
        Self { clicks, clicked_links: (clicks > 0).into() }
    }
}

impl std::iter::Sum for ImportedClicks {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            clicks: sum.clicks.saturating_add(next.clicks),
            clicked_links: sum.clicked_links + next.clicked_links,
        })
    }
}

pub async fn add_imported(tx: &Transaction, group: &LinkGroup, imported: ImportedClicks) -> Result<()> {
    if imported.clicks > 0 {
        let key = own_shard(tx, group);
        let mut tally = tx.get(&key).await?.unwrap_or_default();
        tally.totals.clicks = tally.totals.clicks.saturating_add(imported.clicks);
        tally.clicked_links += imported.clicked_links;
        tx.put(&key, &tally);
    }
    Ok(())
}

/// The clicks that later imports add to links within one transaction, which reads no record after writing it.
#[derive(Default)]
pub struct RaisedTotals {
    blocks: BTreeMap<u64, Block>,
    groups: BTreeMap<LinkGroup, ImportedClicks>,
}

impl RaisedTotals {
    /// A block, and two tallies.
    pub const MOST_CHANGES_FOR_A_LINK: usize = 3;

    /// `groups` are the link's workspace, and its campaign if that still counts it.
    pub async fn add(
        &mut self,
        tx: &Transaction,
        old: &Link,
        new: &Link,
        groups: Vec<LinkGroup>,
    ) -> Result<()> {
        let mut added =
            ImportedClicks { clicks: new.imported_clicks - old.imported_clicks, clicked_links: 0 };
        if old.imported_clicks == 0 {
            let number = Block::number_of(new.serial);
            let stored = tx.get(&keys::click_block(number)).await?.unwrap_or_default();
            added.clicked_links = self.blocks.entry(number).or_insert(stored).mark_clicked(new.serial).into();
        }
        for group in groups {
            let sum = self.groups.entry(group).or_default();
            *sum = [*sum, added].into_iter().sum();
        }
        Ok(())
    }

    /// How many records [`Self::write`] will write.
    pub fn changes(&self) -> usize {
        self.blocks.len() + self.groups.len()
    }

    pub async fn write(self, tx: &Transaction) -> Result<()> {
        self.blocks.iter().for_each(|(number, block)| tx.put(&keys::click_block(*number), block));
        for (group, added) in self.groups {
            add_imported(tx, &group, added).await?;
        }
        Ok(())
    }
}

/// Takes a deleted link out of its campaign's `clickedLinks`.
pub async fn forget_link(tx: &Transaction, link: &Link) -> Result<()> {
    let block_key = keys::click_block(Block::number_of(link.serial));
    let mut block = tx.get(&block_key).await?.unwrap_or_default();
    // It is marked as clicked even if it was not, so that a click still on its way cannot add it again.
    let was_clicked = !block.mark_clicked(link.serial) || link.imported_clicks > 0;
    tx.put(&block_key, &block);
    if was_clicked {
        let key = own_shard(tx, &link.group);
        let mut tally = tx.get(&key).await?.unwrap_or_default();
        tally.clicked_links -= 1;
        tx.put(&key, &tally);
    }
    Ok(())
}

/// Erases the counts of a campaign that is being deleted.
pub async fn forget_campaign(db: &Db, group: &LinkGroup, campaign: &Campaign) -> Result<()> {
    let mut doomed = Vec::new();
    for tally in keys::group_tallies(group) {
        let mut pages = Scan::ascending(db, keys::tally_pages(&tally));
        while let Some((page, _)) = pages.next_item().await? {
            doomed.push(page.item);
        }
        doomed.push(tally.item);
    }
    for doomed in doomed.chunks(limits::CHANGES - 1) {
        db.transact(&Actor::System, async |tx| {
            // A worker that is late must not erase the counts of the next campaign of this name.
            if tx.get(&keys::campaign(group)).await?.as_ref() == Some(campaign) {
                tx.check(&keys::campaign(group));
                doomed.iter().for_each(|key| tx.delete_item(key));
            }
            Ok(())
        })
        .await?;
    }
    Ok(())
}

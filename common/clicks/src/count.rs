//! Adding a batch of clicks to the counts, exactly once.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashSet;
use linkmill_backend::ItemKey;
use linkmill_model::clicks::{Click, ClickBatch, ClickKind, Clicks};
use linkmill_model::tally::{Block, Tally};
use linkmill_model::{Code, LinkGroup, Membership, Time};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Actor, Db, RecordKey, Result, Scan, Transaction, keys};

use crate::blocks;
use crate::tallies::{self, own_shard};

/// How long a part's mark is kept. A batch is refused a day earlier, as it could be a replay.
const MARKS_KEPT: Duration = Duration::from_hours(31 * 24);
/// Changing any of these three would cut a batch that is under way differently, and count it twice.
const CHANGES_IN_A_PART: usize = 96;
/// Its head and a run.
const CHANGES_FOR_A_BLOCK: usize = 2;
/// A tally and a page, for the campaign and for the workspace.
const CHANGES_FOR_A_GROUP: usize = 4;

/// Each part is committed with a mark, so that a replay adds only the parts that are missing.
pub async fn count_batch(db: &Db, batch: &ClickBatch, now: Time) -> Result<()> {
    if now.since(batch.clicks.start) > MARKS_KEPT - Duration::from_hours(24) {
        return Err(Code::Conflict.because("the batch is too old to be told from a replay").into());
    }
    for (entries, number) in cut_into_parts(&batch.clicks.entries).into_iter().zip(0..) {
        let part = Part::new(keys::click_mark(batch.id.as_bytes(), number), &batch.clicks, entries);
        let follow_up = db.transact(&Actor::System, async |tx| part.count(&tx, now).await).await?;
        for tally in follow_up.tallies_to_roll_up {
            tallies::roll_up(db, &tally, now).await?;
        }
        for block in follow_up.blocks_to_merge {
            blocks::merge(db, block, now).await?;
        }
    }
    Ok(())
}

pub async fn erase_old_marks(db: &Db, now: Time) -> Result<()> {
    let cutoff = keys::time_prefix(now - MARKS_KEPT);
    loop {
        let old = Scan::ascending(db, keys::click_marks()).before(&cutoff, 10_000).await?;
        if old.is_empty() {
            return Ok(());
        }
        let old: Vec<_> = old.into_iter().map(|(mark, ())| mark.item).collect();
        db.delete_all(&Actor::System, &old).await?;
    }
}

fn block_of(click: &Click) -> u64 {
    Block::number_of(click.serial)
}

/// Cuts the entries into parts that each fit one commit, always in the same way.
fn cut_into_parts(entries: &[Click]) -> Vec<&[Click]> {
    let mut parts = Vec::new();
    let (mut start, mut changes, mut groups) = (0, 0, HashSet::default());
    for (index, click) in entries.iter().enumerate() {
        let previous = entries[start..index].last();
        if previous.is_none_or(|previous| block_of(previous) != block_of(click)) {
            changes += CHANGES_FOR_A_BLOCK;
        }
        if previous.is_none_or(|previous| previous.group != click.group) && groups.insert(click.group) {
            changes += CHANGES_FOR_A_GROUP;
        }
        if changes > CHANGES_IN_A_PART {
            parts.push(&entries[start..index]);
            start = index;
            changes = CHANGES_FOR_A_BLOCK + CHANGES_FOR_A_GROUP;
            groups = HashSet::from_iter([click.group]);
        }
    }
    parts.push(&entries[start..]);
    parts
}

/// As much of a batch as fits one commit.
struct Part<'a> {
    mark: RecordKey<()>,
    clicks: &'a Clicks,
    by_block: Vec<(u64, &'a [Click])>,
    /// By the group's index in `clicks`.
    by_group: BTreeMap<u32, Vec<Click>>,
}

/// What a part leaves to do once it is committed.
#[derive(Default)]
struct FollowUp {
    tallies_to_roll_up: Vec<RecordKey<Tally>>,
    blocks_to_merge: Vec<u64>,
}

impl<'a> Part<'a> {
    fn new(mark: RecordKey<()>, clicks: &'a Clicks, entries: &'a [Click]) -> Self {
        let blocks = entries.chunk_by(|a, b| block_of(a) == block_of(b));
        let by_block = blocks.map(|entries| (block_of(&entries[0]), entries)).collect();
        let mut by_group = BTreeMap::<u32, Vec<Click>>::new();
        for entries in entries.chunk_by(|a, b| a.group == b.group) {
            by_group.entry(entries[0].group).or_default().extend(entries);
        }
        Self { mark, clicks, by_block, by_group }
    }

    fn group(&self, index: u32) -> &LinkGroup {
        &self.clicks.groups[index as usize].group
    }

    fn keys_to_read(&self, tx: &Transaction) -> Vec<ItemKey> {
        let mut all = vec![self.mark.item.clone(), keys::backup_leases().item];
        all.extend(self.by_block.iter().map(|(block, _)| keys::click_block(*block).item));
        for group in self.by_group.keys().map(|index| self.group(*index)) {
            let workspace = LinkGroup::of_workspace(&group.workspace);
            all.extend([
                keys::campaign(group).item,
                own_shard(tx, group).item,
                own_shard(tx, &workspace).item,
            ]);
        }
        all
    }

    async fn count(&self, tx: &Transaction, now: Time) -> Result<FollowUp> {
        let mut follow_up = FollowUp::default();
        tx.prefetch(self.keys_to_read(tx)).await?;
        if tx.get(&self.mark).await?.is_some() {
            return Ok(follow_up);
        }
        tx.put(&self.mark, &());
        let may_merge = backup_leases::are_none(tx).await?;

        let mut newly_clicked = BTreeMap::<u32, i64>::new();
        for &(number, entries) in &self.by_block {
            let mut block = tx.get(&keys::click_block(number)).await?.unwrap_or_default();
            for click in entries {
                if click.kind == ClickKind::Person && block.mark_clicked(click.serial) {
                    *newly_clicked.entry(click.group).or_default() += 1;
                }
            }
            blocks::append(tx, number, &mut block, self.clicks.subset(entries));
            if may_merge && blocks::is_due_for_merging(number, &block) {
                follow_up.blocks_to_merge.push(number);
            }
        }
        for (group, tally) in self.add_to_tallies(tx, &newly_clicked).await? {
            if tallies::put(tx, &own_shard(tx, &group), tally, now).await? {
                follow_up.tallies_to_roll_up.push(own_shard(tx, &group));
            }
        }
        Ok(follow_up)
    }

    /// The tallies of the workspaces and campaigns, with this part's clicks added.
    async fn add_to_tallies(
        &self,
        tx: &Transaction,
        newly_clicked: &BTreeMap<u32, i64>,
    ) -> Result<BTreeMap<LinkGroup, Tally>> {
        let mut changed = BTreeMap::<LinkGroup, Tally>::new();
        for (index, entries) in &self.by_group {
            let Membership { group, generation } = &self.clicks.groups[*index as usize];
            let mut subjects = vec![LinkGroup::of_workspace(&group.workspace)];
            // Clicks from before a campaign was deleted do not belong to a later one of the same name.
            if let Some(campaign) = tx.get(&keys::campaign(group)).await?
                && !campaign.is_deleted
                && campaign.keeps_links_of(*generation)
            {
                subjects.push(group.clone());
            }
            for subject in subjects {
                let stored = tx.get(&own_shard(tx, &subject)).await?;
                let tally = changed.entry(subject).or_insert_with(|| stored.unwrap_or_default());
                tally.add_clicks(self.clicks, entries);
                tally.clicked_links += newly_clicked.get(index).unwrap_or(&0);
            }
        }
        Ok(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part_lengths(links: impl Iterator<Item = (u64, u32)>) -> Vec<usize> {
        let click = |(serial, group)| Click {
            serial,
            second: 0,
            kind: ClickKind::Person,
            group,
            agent: 0,
            referrer: 0,
            country: None,
            count: 1,
        };
        cut_into_parts(&Vec::from_iter(links.map(click))).iter().map(|part| part.len()).collect()
    }

    /// A batch that an older process left half counted must be cut in the same places.
    #[test]
    fn a_batch_is_always_cut_in_the_same_places() {
        assert_eq!(part_lengths((0..4096).map(|serial| (serial, 0))), [4096]);
        assert_eq!(part_lengths((0..100).map(|block| (block * 4096, 0))), [46, 46, 8]);
        assert_eq!(part_lengths((0..50).map(|group| (group.into(), group))), [23, 23, 4]);
        assert_eq!(part_lengths((0..100).map(|block| (block * 4096, block as u32 % 2))), [44, 44, 12]);
    }
}

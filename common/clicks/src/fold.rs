//! Sorting the log's tail by link, into the runs and the index of each block.
//!
//! Each block that has a visit costs a few writes, however many visits it has. So the tail waits until there
//! are many for each. A block knows up to which position it has been given a workspace's visits, so a fold
//! can stop anywhere, or run twice at once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use foldhash::HashSet;
use linkmill_backend::{Consistency, ItemKey, limits};
use linkmill_model::clicks::ClickKind;
use linkmill_model::tally::Block;
use linkmill_model::visits::{LogHead, Position, Segment, Visit, Visits, VisitsBuilder};
use linkmill_model::{Time, WorkspaceName};
use linkmill_store::records::{LastFold, LogIndex};
use linkmill_store::repo::{backup_leases, campaigns};
use linkmill_store::{Actor, Db, Result, Transaction, compute, keys};

use crate::blocks;
use crate::log::Log;
use crate::tallies::own_shard;

/// With fewer blocks than this, the tail waits as long as it would for so many.
const FEWEST_BLOCKS: u64 = 32;
const OLDEST_TAIL: Duration = Duration::from_hours(6);
/// With the longest referrers, a run still fits a record, and so many runs fit a commit.
const VISITS_IN_A_RUN: usize = 2000;
const VISITS_IN_A_COMMIT: usize = 16_000;

/// How long a tail gets before it is folded.
#[derive(Clone, Copy)]
pub struct Folding {
    /// It waits for so many visits for each block that it touches.
    pub visits_for_a_block: u64,
    /// Whoever reads a link's figures reads the whole tail, and a fold has it all in memory.
    pub longest_tail: u64,
}

impl Folding {
    pub const USUAL: Self = Self { visits_for_a_block: 128, longest_tail: 400_000 };
    /// What a fold needs in memory for each visit.
    const VISIT_BYTES: u64 = 128;

    pub fn within(bytes: u64) -> Self {
        Self { longest_tail: Self::USUAL.longest_tail.min(bytes / Self::VISIT_BYTES), ..Self::USUAL }
    }
}

/// A visit of the tail.
#[derive(Clone, Copy)]
struct Placed<'a> {
    block: u64,
    position: Position,
    visit: &'a Visit,
}

pub async fn fold_if_due(
    db: &Db,
    workspace: &WorkspaceName,
    Folding { visits_for_a_block, longest_tail }: Folding,
    now: Time,
) -> Result<()> {
    loop {
        let log = Log::open(db, workspace).await?;
        let LogHead { folded, end, fold_at, tail_since, .. } = log.head;
        let is_old = now.since(tail_since).max(tail_since.since(now)) >= OLDEST_TAIL;
        if folded == end || (end < fold_at && !is_old) {
            return Ok(());
        }
        // Of the workers that have come this far, only one need go on.
        let take_turn = |head: &mut LogHead| {
            let is_first = (head.fold_at, head.tail_since) == (fold_at, tail_since);
            (head.fold_at, head.tail_since) = (end + longest_tail, if is_old { now } else { tail_since });
            is_first
        };
        if !change_head(db, workspace, take_turn).await? {
            return Ok(());
        }
        let end = end.min(folded + longest_tail);
        let (positions, tail) = read_as_one(&log, folded..end).await?;
        let blocks = tail.entries.iter().map(|visit| Block::number_of(visit.serial));
        let blocks = FEWEST_BLOCKS.max(HashSet::from_iter(blocks).len() as u64);
        let worthwhile = longest_tail.min(blocks * visits_for_a_block);
        let is_folded =
            (is_old || end - folded >= worthwhile) && fold(db, workspace, &positions, &tail).await?;
        let note = |head: &mut LogHead| {
            if is_folded {
                (head.folded, head.tail_since) = (head.folded.max(end), now);
            }
            head.fold_at =
                (head.folded + worthwhile).max(if is_folded { 0 } else { head.end + worthwhile / 4 });
            true
        };
        change_head(db, workspace, note).await?;
    }
}

/// Nothing is written if `change` returns false.
async fn change_head(
    db: &Db,
    workspace: &WorkspaceName,
    change: impl Fn(&mut LogHead) -> bool,
) -> Result<bool> {
    let key = keys::log_head(workspace);
    db.transact(&Actor::System, async |tx| {
        tx.lock(&key).await;
        let mut head = tx.get(&key).await?.unwrap_or_default();
        let is_changed = change(&mut head);
        if is_changed {
            tx.put(&key, &head);
        }
        Ok(is_changed)
    })
    .await
}

/// The visits, and their positions.
async fn read_as_one(log: &Log, range: Range<Position>) -> Result<(Vec<Range<Position>>, Visits)> {
    let (mut positions, mut visits) = (Vec::new(), VisitsBuilder::default());
    let add = |segment: &Segment| {
        positions.push(segment.first..segment.end());
        visits.add(&segment.visits, segment.visits.iter());
    };
    log.for_each(range, add).await?;
    Ok((positions, visits.finish()))
}

/// False if it had to stop, because a backup is being written.
async fn fold(
    db: &Db,
    workspace: &WorkspaceName,
    positions: &[Range<Position>],
    tail: &Visits,
) -> Result<bool> {
    let placed = positions.iter().cloned().flatten().zip(&tail.entries);
    let mut all: Vec<_> = placed
        .map(|(position, visit)| Placed { block: Block::number_of(visit.serial), position, visit })
        .collect();
    // The sort is stable, so each block's visits stay in order.
    compute(positions.len(), || all.sort_by_key(|placed| placed.block));

    let mut left = all.as_slice();
    while !left.is_empty() {
        let (part, rest) = left.split_at(how_many_fit(left));
        let commit = async |tx| add_to_blocks(&tx, workspace, tail, part).await;
        let Some(to_merge) = db.transact(&Actor::System, commit).await? else { return Ok(false) };
        for block in to_merge {
            blocks::merge(db, block).await?;
        }
        left = rest;
    }
    Ok(true)
}

/// A commit has a head for each block, an index for each run, a tally for each campaign, and two records for backups.
fn how_many_fit(visits: &[Placed]) -> usize {
    let (mut changes, mut campaigns) = (2, BTreeSet::new());
    let (mut block, mut in_block) = (None, 0);
    let fits = |placed: &&Placed| {
        if block.replace(placed.block) != Some(placed.block) {
            (changes, in_block) = (changes + 1, 0);
        }
        changes += if in_block % VISITS_IN_A_RUN == 0 { 2 } else { 0 };
        changes += usize::from(campaigns.insert(placed.visit.membership));
        in_block += 1;
        changes <= limits::CHANGES
    };
    visits.iter().take(VISITS_IN_A_COMMIT).take_while(fits).count()
}

/// Gives the blocks that are then due to be merged, or `None` during a backup.
async fn add_to_blocks(
    tx: &Transaction,
    workspace: &WorkspaceName,
    tail: &Visits,
    part: &[Placed<'_>],
) -> Result<Option<Vec<u64>>> {
    let by_block: Vec<_> = part.chunk_by(|a, b| a.block == b.block).collect();
    tx.prefetch(by_block.iter().map(|visits| keys::click_block(visits[0].block).item).collect()).await?;
    if !backup_leases::require_none(tx).await? {
        return Ok(None);
    }
    let (mut newly_clicked, mut to_merge) = (BTreeMap::<u32, i64>::new(), Vec::new());
    for visits in by_block {
        let number = visits[0].block;
        let mut block = tx.get(&keys::click_block(number)).await?.unwrap_or_default();
        let through = block.through.get(workspace).copied().unwrap_or(0);
        let new = &visits[visits.partition_point(|placed| placed.position < through)..];
        for run in new.chunks(VISITS_IN_A_RUN) {
            let through = run[run.len() - 1].position + 1;
            tx.put(&keys::log_index(workspace, number, through), &index_of(run));
            let clicks = tail.as_clicks(run.iter().map(|placed| placed.visit)).sorted();
            block.through.insert(workspace.clone(), through);
            blocks::append(tx, number, &mut block, clicks, through);
        }
        for Placed { visit, .. } in new {
            if visit.is_click() && visit.kind == ClickKind::Person && block.mark_clicked(visit.serial) {
                *newly_clicked.entry(visit.membership).or_default() += 1;
            }
        }
        if !new.is_empty() {
            tx.put(&keys::click_block(number), &block);
        }
        to_merge.extend(blocks::is_due_for_merging(number, &block).then_some(number));
    }
    for (membership, links) in newly_clicked {
        let membership = &tail.memberships[membership as usize];
        if campaigns::counts(tx, membership).await? {
            let key = own_shard(tx, &membership.group);
            let mut tally = tx.get(&key).await?.unwrap_or_default();
            tally.clicked_links += links;
            tx.put(&key, &tally);
        }
    }
    let written = tx.changed_keys().into_iter().map(|key| key.as_bytes().to_vec());
    tx.put(&keys::last_fold(workspace), &LastFold(written.collect()));
    Ok(Some(to_merge))
}

/// A backup's lease stops later commits of a fold, but some items of the last one may not be readable yet.
pub async fn wait_for_last_fold(db: &Db, workspace: &WorkspaceName) -> Result<()> {
    let last = db.get_with(&keys::last_fold(workspace), Consistency::Serializable).await?.unwrap_or_default();
    let written = Vec::from_iter(last.0.into_iter().filter_map(ItemKey::from_bytes));
    db.store().get(&written, Consistency::Serializable).await?;
    Ok(())
}

fn index_of(run: &[Placed]) -> LogIndex {
    let first_segment = Segment::number_of(run[0].position);
    let entry = |Placed { visit, position, .. }: &Placed| {
        ((visit.serial % Block::LINKS) as u16, (Segment::number_of(*position) - first_segment) as u32)
    };
    let mut entries: Vec<_> = run.iter().map(entry).collect();
    entries.dedup();
    entries.sort_unstable();
    entries.dedup();
    LogIndex { first_segment, entries }
}

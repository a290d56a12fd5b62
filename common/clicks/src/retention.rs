//! Erasing single visits for their age. The figures that were derived from them stay.

use std::collections::BTreeSet;
use std::time::Duration;

use linkmill_backend::ItemKey;
use linkmill_model::tally::Block;
use linkmill_model::visits::{LogHead, Position, Segment};
use linkmill_model::{Time, WorkspaceName};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Actor, Db, Result, Scan, keys};

use crate::log::Log;

/// How long a batch's mark is kept, and so how late a repeat of it can come.
const MARKS_KEPT: Duration = Duration::from_hours(31 * 24);
/// The commit also holds the head, and a check for backups.
const SEGMENTS_IN_A_STEP: u64 = 96;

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

/// Erases the log from its start, up to the first visit that is not older than `cutoff`, or is in the tail.
pub async fn erase_old_visits(db: &Db, workspace: &WorkspaceName, cutoff: Time) -> Result<()> {
    // Mostly there is nothing to do, which one segment shows.
    let mut step = 1;
    loop {
        let log = Log::open(db, workspace).await?;
        let LogHead { start, folded, .. } = log.head;
        let segments =
            log.read(start..folded.min((Segment::number_of(start) + step) * Segment::VISITS)).await?;
        let visits = segments
            .iter()
            .flat_map(|it| it.visits.entries.iter().map(|visit| (it.visits.time_of(visit), visit)));
        let old: Vec<_> = visits.take_while(|(at, _)| *at < cutoff).collect();
        if old.is_empty() {
            return Ok(());
        }
        let new_start = start + old.len() as u64;
        // These come first, since only the segments tell where they are.
        let blocks = old.iter().map(|(_, visit)| Block::number_of(visit.serial)).collect();
        db.delete_all(&Actor::System, &indexes_before(db, workspace, blocks, new_start).await?).await?;
        if !move_start(db, workspace, start, new_start).await? {
            return Ok(());
        }
        step = SEGMENTS_IN_A_STEP;
    }
}

async fn indexes_before(
    db: &Db,
    workspace: &WorkspaceName,
    blocks: BTreeSet<u64>,
    start: Position,
) -> Result<Vec<ItemKey>> {
    let mut all = Vec::new();
    for block in blocks {
        let first_kept = keys::log_index(workspace, block, start + 1);
        let old = Scan::ascending(db, [keys::log_index(workspace, block, 0)])
            .before(first_kept.item.sort(), usize::MAX);
        all.extend(old.await?.into_iter().map(|(key, _)| key.item));
    }
    let mut days = Scan::ascending(db, [keys::log_day(workspace, 0)]);
    while let Some((key, _)) = days.next().await?.filter(|(_, day)| day.last < Segment::number_of(start)) {
        all.push(key.item);
    }
    Ok(all)
}

/// False if another worker was first, or a backup is being written.
async fn move_start(db: &Db, workspace: &WorkspaceName, from: Position, to: Position) -> Result<bool> {
    let head_key = keys::log_head(workspace);
    db.transact(&Actor::System, async |tx| {
        tx.lock(&head_key).await;
        let Some(head) = tx.get(&head_key).await?.filter(|head| head.start == from) else { return Ok(false) };
        if !backup_leases::require_none(&tx).await? {
            return Ok(false);
        }
        (Segment::number_of(from)..Segment::number_of(to))
            .for_each(|it| tx.delete(&keys::log_segment(workspace, it)));
        let first_key = keys::log_segment(workspace, Segment::number_of(to));
        if let Some(first) = tx.get(&first_key).await? {
            tx.put(&first_key, &first.within(&(to..Position::MAX)));
        }
        tx.put(&head_key, &LogHead { start: to, ..head });
        Ok(true)
    })
    .await
}

//! A block's runs of clicks, and merging them into its links' tallies.

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::limits;
use linkmill_model::Serial;
use linkmill_model::clicks::{Click, Clicks};
use linkmill_model::tally::{Block, Run};
use linkmill_model::visits::Position;
use linkmill_store::repo::backup_leases;
use linkmill_store::{Actor, Db, Error, Record, Result, Scan, Transaction, keys};

use crate::tallies;

/// A click takes several times the room in a link's tally that it takes in a run. But to read one link's
/// clicks is to read all the runs of its block.
const MAX_RUNS: u64 = 1024;
const MAX_LOG_BYTES: u64 = 2 << 20;
/// Each has a commit of its own, since DynamoDB bills a commit of several items double.
const TALLIES_AT_ONCE: usize = 64;

/// One link's clicks in one run.
struct LinkClicks<'a> {
    serial: Serial,
    run: &'a Run,
    entries: &'a [Click],
}

/// The caller writes the block.
pub fn append(tx: &Transaction, number: u64, block: &mut Block, clicks: Clicks, through: Position) {
    let run = Run { number: block.next_run, clicks, through };
    block.next_run += 1;
    block.log_bytes += run.plain_size() as u64;
    tx.put(&keys::click_run(number, run.number), &run);
}

pub fn is_due_for_merging(number: u64, block: &Block) -> bool {
    // Blocks that fill evenly would all be merged in the same second, so each block's limits are
    // lowered by its own fraction, of up to a half.
    let sixty_fourths = number * 37 % 64;
    let lowered = |limit: u64| limit - limit / 2 * sixty_fourths / 64;
    block.next_run - block.first_run >= lowered(MAX_RUNS) || block.log_bytes >= lowered(MAX_LOG_BYTES)
}

/// Oldest first. Read them before the tallies: a run is deleted only once they include it.
pub async fn read_runs(db: &Db, block: u64) -> Result<Vec<Run>> {
    let runs = Scan::ascending(db, keys::click_runs(block)).all().await?;
    if runs.iter().all(|run| run.clicks.is_well_formed()) { Ok(runs) } else { Err(Error::Corrupt(Run::NAME)) }
}

/// A run can become readable after a later one. A merge that passed over it would never count it.
async fn read_all_runs(db: &Db, block: u64) -> Result<Vec<Run>> {
    let first_run = db.get(&keys::click_block(block)).await?.map_or(0, |block| block.first_run);
    let (mut runs, mut next) = (Vec::new(), first_run);
    for run in read_runs(db, block).await? {
        for late in next..run.number {
            runs.extend(db.get_expected(&keys::click_run(block, late)).await?);
        }
        next = next.max(run.number + 1);
        runs.push(run);
    }
    Ok(runs)
}

/// Adds the runs to the tallies, and then deletes them. Each tally knows which runs it includes, so
/// this can stop anywhere, or run twice at once.
pub async fn merge(db: &Db, block: u64) -> Result<()> {
    let runs = read_all_runs(db, block).await?;
    let mut all = Vec::new();
    for run in &runs {
        for entries in run.clicks.entries.chunk_by(|a, b| a.serial == b.serial) {
            all.push(LinkClicks { serial: entries[0].serial, run, entries });
        }
    }
    // The sort is stable, so each link's runs stay in order.
    all.sort_by_key(|clicks| clicks.serial);
    let commits: Vec<_> =
        all.chunk_by(|a, b| a.serial == b.serial).map(|link| add_to_tally(db, link)).collect();
    stream::iter(commits).buffer_unordered(TALLIES_AT_ONCE).try_collect::<()>().await?;

    for runs in runs.chunks(limits::CHANGES - 2) {
        if !delete_runs(db, block, runs).await? {
            break;
        }
    }
    Ok(())
}

async fn add_to_tally(db: &Db, of_link: &[LinkClicks<'_>]) -> Result<()> {
    let key = keys::link_tally(of_link[0].serial);
    db.transact(&Actor::System, async |tx| {
        let mut tally = tx.get(&key).await?.unwrap_or_default();
        of_link.iter().for_each(|clicks| tally.add_run(clicks.run, clicks.entries));
        tallies::put(&tx, &key, tally).await
    })
    .await
}

/// False if a backup is being written. The runs then wait for the next merge.
async fn delete_runs(db: &Db, number: u64, runs: &[Run]) -> Result<bool> {
    db.transact(&Actor::System, async |tx| {
        if !backup_leases::require_none(&tx).await? {
            return Ok(false);
        }
        let mut block = tx.get(&keys::click_block(number)).await?.unwrap_or_default();
        for run in runs {
            // Otherwise another merge has deleted it already.
            if run.number >= block.first_run {
                block.first_run = run.number + 1;
                block.log_bytes = block.log_bytes.saturating_sub(run.plain_size() as u64);
                tx.delete(&keys::click_run(number, run.number));
            }
        }
        tx.put(&keys::click_block(number), &block);
        Ok(true)
    })
    .await
}

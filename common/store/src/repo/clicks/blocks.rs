//! A block's log of clicks, and merging it into its links' tallies.

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_model::clicks::{Click, Clicks};
use linkmill_model::{Serial, Time};
use serde::{Deserialize, Serialize};

use super::tallies::{self, link_slot};
use crate::codec::{Record, records};
use crate::db::Slot;
use crate::scan::Scan;
use crate::transaction::Transaction;
use crate::{Db, Error, Result};
use linkmill_backend::{RecordKind, limits};

const LINKS_IN_A_BLOCK: u64 = 4096;
/// A longer log makes merging cheaper for each click, and reading one link's clicks dearer.
const MAX_RUNS: u64 = 256;
const MAX_LOG_BYTES: u64 = 1 << 20;
/// Each may add a page too.
const TALLIES_IN_A_COMMIT: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Block {
    /// The runs before this one are merged and gone.
    pub first_run: u64,
    pub next_run: u64,
    pub log_bytes: u64,
    /// A bit for each link that a person has clicked.
    pub clicked: Vec<u64>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub number: u64,
    pub clicks: Clicks,
}

records! {
    Block: "click block",
    Run: "click run" compressed,
}

pub(super) fn number_of(serial: Serial) -> u64 {
    serial / LINKS_IN_A_BLOCK
}

pub(crate) fn slot(block: u64) -> Slot<Block> {
    Slot::new(RecordKind::ClickBlocks, &[&block.to_be_bytes()], &[])
}

pub(crate) fn run_slot(block: u64, run: u64) -> Slot<Run> {
    Slot::new(RecordKind::ClickRuns, &[&block.to_be_bytes()], &[&run.to_be_bytes()])
}

impl Block {
    /// True if the link had not been clicked before.
    pub(super) fn mark_clicked(&mut self, serial: Serial) -> bool {
        let (word, bit) = ((serial % LINKS_IN_A_BLOCK / 64) as usize, 1 << (serial % 64));
        self.clicked.resize(self.clicked.len().max(word + 1), 0);
        let is_first = self.clicked[word] & bit == 0;
        self.clicked[word] |= bit;
        is_first
    }

    pub(super) fn append(&mut self, tx: &mut Transaction<'_>, block: u64, clicks: Clicks) {
        let run = Run { number: self.next_run, clicks };
        self.next_run += 1;
        self.log_bytes += run.plain_size() as u64;
        tx.put(&run_slot(block, run.number), &run);
        tx.put(&slot(block), self);
    }

    pub(super) fn is_due(&self, block: u64) -> bool {
        // Blocks that fill evenly would otherwise all be merged in the same second.
        let spread = |limit: u64| limit - limit / 2 * (block * 37 % 64) / 64;
        self.next_run - self.first_run >= spread(MAX_RUNS) || self.log_bytes >= spread(MAX_LOG_BYTES)
    }
}

/// The log, oldest run first. Read it before the tallies: runs go only after those include them.
pub(super) async fn read_log(db: &Db, block: u64) -> Result<Vec<Run>> {
    let runs = Scan::ascending(db, [run_slot(block, 0)]).all().await?;
    if runs.iter().all(|run| run.clicks.is_sound()) { Ok(runs) } else { Err(Error::Corrupt(Run::NAME)) }
}

/// One link's entries in one run.
type Stretch<'a> = (&'a Run, &'a [Click]);

/// Adds the log to the tallies, and then deletes it. Each tally knows which runs it includes, so
/// this can stop anywhere, or run twice at once.
pub(super) async fn merge(db: &Db, block: u64, now: Time) -> Result<()> {
    let runs = read_log(db, block).await?;
    let mut stretches: Vec<Stretch> = Vec::new();
    for run in &runs {
        stretches
            .extend(run.clicks.entries.chunk_by(|a, b| a.serial == b.serial).map(|entries| (run, entries)));
    }
    stretches.sort_by_key(|(_, entries)| entries[0].serial);
    let links: Vec<_> = stretches.chunk_by(|a, b| a.1[0].serial == b.1[0].serial).collect();
    let groups: Vec<_> = links.chunks(TALLIES_IN_A_COMMIT).map(|links| merge_links(db, links, now)).collect();
    stream::iter(groups).buffer_unordered(16).try_collect::<()>().await?;

    for runs in runs.chunks(limits::CHANGES - 1) {
        let mut tx = db.transaction();
        loop {
            let mut head = tx.get(&slot(block)).await?.unwrap_or_default();
            for run in runs.iter().skip_while({
                let first = head.first_run;
                move |run| run.number < first
            }) {
                head.first_run = run.number + 1;
                head.log_bytes = head.log_bytes.saturating_sub(run.plain_size() as u64);
                tx.delete(&run_slot(block, run.number));
            }
            tx.put(&slot(block), &head);
            if tx.commit().await? {
                break;
            }
        }
    }
    Ok(())
}

async fn merge_links(db: &Db, links: &[&[Stretch<'_>]], now: Time) -> Result<()> {
    let slots: Vec<_> = links.iter().map(|stretches| link_slot(stretches[0].1[0].serial)).collect();
    let mut tx = db.transaction();
    loop {
        tx.prefetch(slots.iter().map(|slot| slot.key.clone()).collect()).await?;
        let mut grown = Vec::new();
        for (slot, stretches) in slots.iter().zip(links) {
            let mut tally = tx.get(slot).await?.unwrap_or_default();
            for (run, entries) in *stretches {
                tally.add_run(run, entries);
            }
            if tally.put(&mut tx, slot, true, now) {
                grown.push(slot);
            }
        }
        if tx.commit().await? {
            for slot in grown {
                tallies::roll_up(db, slot, now).await?;
            }
            return Ok(());
        }
    }
}

impl tallies::Tally {
    /// Adds a link's entries of a run, unless it includes them. Runs must come in order.
    pub(super) fn add_run(&mut self, run: &Run, entries: &[Click]) {
        if run.number >= self.next_run {
            self.next_run = run.number + 1;
            self.add_clicks(&run.clicks, entries);
        }
    }

    pub(crate) fn add_clicks(&mut self, clicks: &Clicks, entries: &[Click]) {
        entries.iter().for_each(|click| self.totals.add_click(clicks, click));
        self.periods.add_clicks(clicks, entries);
    }
}

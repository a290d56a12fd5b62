//! Reading counts: a link's are its tally plus the runs that it does not include yet.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use futures_util::future::try_join_all;
use linkmill_model::tally::{History, Totals};
use linkmill_model::{Link, Scope, Serial, Time};

use super::Subject;
use super::blocks::{self, Run, number_of, read_log};
use super::tallies::{self, link_slot, scope_slots};
use crate::repo::ClickCounts;
use crate::{Db, Result, compute};

/// The links of neighbouring chunks are in a few blocks, since workers take turns.
const BLOCKS_KEPT: usize = 8;

impl ClickCounts<'_> {
    /// With at least the periods from `since` on.
    pub async fn history(self, subject: &Subject, since: Time) -> Result<History> {
        let mut history = History::default();
        let tallies = match subject {
            Subject::Scope(scope) => {
                try_join_all(scope_slots(scope).iter().map(|slot| tallies::read(self.0, slot, since))).await?
            }
            &Subject::Link { serial, imported_clicks } => {
                let runs = read_log(self.0, number_of(serial)).await?;
                let (mut tally, paged) = tallies::read(self.0, &link_slot(serial), since).await?;
                runs.iter().for_each(|run| tally.add_run(run, run.clicks.of_link(serial)));
                history.totals.clicks = imported_clicks;
                vec![(tally, paged)]
            }
        };
        for (tally, paged) in tallies {
            history.periods.add(&paged);
            tally.add_to(&mut history);
        }
        Ok(history)
    }

    /// Each campaign's clicked links, and its clicks.
    pub async fn campaign_totals(self, scopes: &[Scope]) -> Result<Vec<(i64, u64)>> {
        let slots: Vec<_> = scopes.iter().flat_map(scope_slots).collect();
        let shards = slots.len().checked_div(scopes.len()).unwrap_or(1);
        let sum = |(links, clicks): (i64, u64), tally: &tallies::Tally| {
            (links + tally.clicked_links, clicks.saturating_add(tally.totals.clicks))
        };
        Ok(self
            .0
            .get_many(slots)
            .await?
            .chunks(shards)
            .map(|shards| shards.iter().flatten().fold((0, 0), sum))
            .collect())
    }
}

/// Reads the totals of many links, batch after batch, without reading a block's log for each.
pub struct TotalsReader {
    db: Db,
    logs: VecDeque<Log>,
}

struct Log {
    block: u64,
    runs: Vec<Run>,
    /// No run has ever been deleted, so the tallies add nothing.
    is_whole: bool,
}

impl TotalsReader {
    pub fn new(db: &Db) -> Self {
        Self { db: db.clone(), logs: VecDeque::new() }
    }

    pub async fn totals(&mut self, links: &[&Link]) -> Result<Vec<Totals>> {
        let mut by_block = BTreeMap::<u64, Vec<Serial>>::new();
        links.iter().for_each(|link| by_block.entry(number_of(link.serial)).or_default().push(link.serial));
        let mut counted = HashMap::default();
        for (block, serials) in by_block {
            counted.extend(self.totals_in(block, &serials).await?);
        }
        let total = |link: &&Link| {
            let mut totals = counted.get(&link.serial).map(|(totals, _)| *totals).unwrap_or_default();
            totals.add(Totals { clicks: link.imported_clicks, ..Totals::default() });
            totals
        };
        Ok(links.iter().map(total).collect())
    }

    /// Each link's totals, and the first run that its tally does not include.
    async fn totals_in(&mut self, block: u64, serials: &[Serial]) -> Result<HashMap<Serial, (Totals, u64)>> {
        let log = match self
            .logs
            .iter()
            .position(|log| log.block == block)
            .and_then(|index| self.logs.remove(index))
        {
            Some(log) => log,
            None => {
                let runs = read_log(&self.db, block).await?;
                let is_whole =
                    self.db.get(&blocks::slot(block)).await?.is_none_or(|head| head.first_run == 0);
                Log { block, runs, is_whole }
            }
        };
        let mut counted: HashMap<_, _> =
            serials.iter().map(|&serial| (serial, (Totals::default(), 0))).collect();
        if !log.is_whole {
            let tallies = self.db.get_many(serials.iter().copied().map(link_slot).collect()).await?;
            let found = serials.iter().zip(tallies).filter_map(|(serial, tally)| Some((*serial, tally?)));
            counted.extend(found.map(|(serial, tally)| (serial, (tally.totals, tally.next_run))));
        }
        compute(log.runs.len(), || {
            for (run, click) in
                log.runs.iter().flat_map(|run| run.clicks.entries.iter().map(move |click| (run, click)))
            {
                if let Some((totals, _)) =
                    counted.get_mut(&click.serial).filter(|(_, next)| run.number >= *next)
                {
                    totals.add_click(&run.clicks, click);
                }
            }
        });
        self.logs.push_front(log);
        self.logs.truncate(BLOCKS_KEPT);
        Ok(counted)
    }
}

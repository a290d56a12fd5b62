//! Reading counts. A link's are its tally plus the runs that the tally does not include yet.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use futures_util::future::try_join_all;
use linkmill_model::tally::{Block, History, Run, Totals};
use linkmill_model::{Link, LinkGroup, Serial, Time};
use linkmill_store::{Db, Result, compute, keys};

use crate::blocks::read_log;
use crate::tallies;

/// Several workers share a job, so the links of neighbouring chunks alternate between a few blocks.
const LOGS_KEPT: usize = 8;

/// What statistics are about.
pub enum Subject {
    Link { serial: Serial, imported_clicks: u64 },
    Group(LinkGroup),
}

/// With at least the periods from `since` on.
pub async fn history(db: &Db, subject: &Subject, since: Time) -> Result<History> {
    let mut history = History::default();
    let tallies = match subject {
        Subject::Group(group) => {
            try_join_all(keys::group_tallies(group).iter().map(|key| tallies::read(db, key, since))).await?
        }
        &Subject::Link { serial, imported_clicks } => {
            let runs = read_log(db, Block::number_of(serial)).await?;
            let (mut tally, paged) = tallies::read(db, &keys::link_tally(serial), since).await?;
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

#[derive(Default)]
pub struct CampaignTotals {
    pub clicked_links: i64,
    pub clicks: u64,
}

/// One for each campaign, in order.
pub async fn campaign_totals(db: &Db, campaigns: &[LinkGroup]) -> Result<Vec<CampaignTotals>> {
    let tallies = db.get_many(campaigns.iter().flat_map(keys::group_tallies).collect()).await?;
    let mut all = Vec::with_capacity(campaigns.len());
    for shards in tallies.chunks(keys::TALLY_SHARDS.into()) {
        let mut totals = CampaignTotals::default();
        for tally in shards.iter().flatten() {
            totals.clicked_links += tally.clicked_links;
            totals.clicks = totals.clicks.saturating_add(tally.totals.clicks);
        }
        all.push(totals);
    }
    Ok(all)
}

/// Reads the totals of many links, batch after batch, without reading a block's log for each.
pub struct TotalsReader {
    db: Db,
    /// The most recently used first.
    logs: VecDeque<Log>,
}

struct Log {
    block: u64,
    runs: Vec<Run>,
    /// False as long as no run has been deleted. Until then, the tallies need not be read.
    has_been_merged: bool,
}

#[derive(Clone, Copy, Default)]
struct Counted {
    totals: Totals,
    /// The first run that the link's tally does not include.
    next_run: u64,
}

impl TotalsReader {
    pub fn new(db: &Db) -> Self {
        Self { db: db.clone(), logs: VecDeque::new() }
    }

    /// One for each link, in order.
    pub async fn totals(&mut self, links: &[&Link]) -> Result<Vec<Totals>> {
        let mut by_block = BTreeMap::<u64, Vec<Serial>>::new();
        for link in links {
            by_block.entry(Block::number_of(link.serial)).or_default().push(link.serial);
        }
        let mut counted = HashMap::default();
        for (block, serials) in by_block {
            counted.extend(self.count_in(block, &serials).await?);
        }
        let total = |link: &&Link| {
            let mut totals = counted.get(&link.serial).copied().unwrap_or_default().totals;
            totals.add(Totals { clicks: link.imported_clicks, ..Totals::default() });
            totals
        };
        Ok(links.iter().map(total).collect())
    }

    async fn count_in(&mut self, block: u64, serials: &[Serial]) -> Result<HashMap<Serial, Counted>> {
        let log = self.take_log(block).await?;
        let mut counted: HashMap<_, _> = serials.iter().map(|&serial| (serial, Counted::default())).collect();
        if log.has_been_merged {
            let tallies = self.db.get_many(serials.iter().copied().map(keys::link_tally).collect()).await?;
            for (serial, tally) in serials.iter().zip(tallies) {
                if let Some(tally) = tally {
                    counted.insert(*serial, Counted { totals: tally.totals, next_run: tally.next_run });
                }
            }
        }
        compute(log.runs.len(), || log.runs.iter().for_each(|run| add_run(&mut counted, run)));
        self.logs.push_front(log);
        self.logs.truncate(LOGS_KEPT);
        Ok(counted)
    }

    async fn take_log(&mut self, block: u64) -> Result<Log> {
        let kept = self.logs.iter().position(|log| log.block == block);
        if let Some(log) = kept.and_then(|index| self.logs.remove(index)) {
            return Ok(log);
        }
        let runs = read_log(&self.db, block).await?;
        let head = self.db.get(&keys::click_block(block)).await?;
        // A run can be gone before the block says so.
        let has_been_merged =
            head.is_some_and(|head| head.first_run > 0 || head.next_run > runs.len() as u64);
        Ok(Log { block, runs, has_been_merged })
    }
}

fn add_run(counted: &mut HashMap<Serial, Counted>, run: &Run) {
    for click in &run.clicks.entries {
        if let Some(link) = counted.get_mut(&click.serial)
            && run.number >= link.next_run
        {
            link.totals.add_click(&run.clicks, click);
        }
    }
}

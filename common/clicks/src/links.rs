//! The figures of links: a link's tally, the runs that the tally lacks, and the visits of the log's tail that both lack.
//!
//! Clicks only ever move from the tail to the runs, and on to the tallies. They are read in that order, so none is missed.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};
use linkmill_model::clicks::ClickKind;
use linkmill_model::tally::{Block, History, Run, Totals};
use linkmill_model::visits::{Position, Segment, Visit, VisitsBuilder};
use linkmill_model::{Link, Serial, Time, WorkspaceName};
use linkmill_store::{Db, Result, compute, keys};

use crate::blocks::read_runs;
use crate::log::Log;
use crate::tallies;

/// Several workers share a job, so the links of neighbouring chunks alternate between a few blocks.
const BLOCKS_KEPT: usize = 8;

/// With at least the periods from `since` on.
pub async fn link_history(db: &Db, link: &Link, since: Time) -> Result<History> {
    let log = Log::open(db, &link.group.workspace).await?;
    let (mut positions, mut tail) = (Vec::new(), VisitsBuilder::default());
    let keep_own = |segment: &Segment| {
        let own = segment.iter().filter(|(_, visit, _)| visit.serial == link.serial);
        let own = own.inspect(|(position, ..)| positions.push(*position));
        tail.add(&segment.visits, own.map(|(_, visit, line)| (visit, line)));
    };
    log.for_each(log.head.tail(), keep_own).await?;
    let runs = read_runs(db, Block::number_of(link.serial)).await?;
    let (mut tally, paged) = tallies::read(db, &keys::link_tally(link.serial), since).await?;
    runs.iter().for_each(|run| tally.add_run(run, run.clicks.of_link(link.serial)));
    let (tail, counted) = (tail.finish(), positions.partition_point(|position| *position < tally.through));
    for visits in tail.entries[counted..].chunks(Segment::VISITS as usize) {
        let clicks = tail.as_clicks(visits.iter());
        tally.add_clicks(&clicks, &clicks.entries);
    }
    let totals = Totals { clicks: link.imported_clicks, ..Totals::default() };
    let mut history = History { totals, periods: paged, ..History::default() };
    tally.add_to(&mut history);
    Ok(history)
}

/// One for each link, in order.
pub async fn link_totals(db: &Db, links: &[&Link]) -> Result<Vec<Totals>> {
    let only = Some(links.iter().map(|link| link.serial).collect());
    TotalsReader { only, ..TotalsReader::new(db) }.totals(links).await
}

/// Reads the totals of many links, batch after batch, without reading the tail or a block's runs for each.
pub struct TotalsReader {
    db: Db,
    /// All the links that will be asked for, if they are known. Only their visits of the tail are then kept.
    only: Option<HashSet<Serial>>,
    /// By block.
    tails: BTreeMap<WorkspaceName, HashMap<u64, Vec<TailVisit>>>,
    /// The most recently used first.
    blocks: VecDeque<BlockRuns>,
}

struct TailVisit {
    serial: Serial,
    position: Position,
    at: Time,
    kind: ClickKind,
}

struct BlockRuns {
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
    /// The first position of the log that these totals may lack.
    through: Position,
}

impl TotalsReader {
    pub fn new(db: &Db) -> Self {
        Self { db: db.clone(), only: None, tails: BTreeMap::new(), blocks: VecDeque::new() }
    }

    /// One for each link, in order.
    pub async fn totals(&mut self, links: &[&Link]) -> Result<Vec<Totals>> {
        let mut by_block = BTreeMap::<u64, Vec<Serial>>::new();
        for link in links {
            self.read_tail(&link.group.workspace).await?;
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

    async fn read_tail(&mut self, workspace: &WorkspaceName) -> Result<()> {
        if self.tails.contains_key(workspace) {
            return Ok(());
        }
        let (log, mut by_block) = (Log::open(&self.db, workspace).await?, HashMap::<_, Vec<_>>::default());
        let is_wanted = |visit: &Visit| {
            visit.outcome.is_counted() && self.only.as_ref().is_none_or(|only| only.contains(&visit.serial))
        };
        let keep_wanted = |segment: &Segment| {
            let visits = (segment.first..).zip(&segment.visits.entries);
            for (position, visit) in visits.filter(|(_, visit)| is_wanted(visit)) {
                let (serial, at, kind) = (visit.serial, segment.visits.time_of(visit), visit.kind);
                by_block.entry(Block::number_of(serial)).or_default().push(TailVisit {
                    serial,
                    position,
                    at,
                    kind,
                });
            }
        };
        log.for_each(log.head.tail(), keep_wanted).await?;
        self.tails.insert(workspace.clone(), by_block);
        self.blocks.clear();
        Ok(())
    }

    async fn count_in(&mut self, block: u64, serials: &[Serial]) -> Result<HashMap<Serial, Counted>> {
        let runs = self.take_runs(block).await?;
        let mut counted: HashMap<_, _> = serials.iter().map(|&serial| (serial, Counted::default())).collect();
        if runs.has_been_merged {
            let tallies = self.db.get_many(serials.iter().copied().map(keys::link_tally).collect()).await?;
            for (serial, tally) in serials.iter().zip(tallies) {
                if let Some(tally) = tally {
                    let (next_run, through) = (tally.next_run, tally.through);
                    counted.insert(*serial, Counted { totals: tally.totals, next_run, through });
                }
            }
        }
        compute(runs.runs.len(), || runs.runs.iter().for_each(|run| add_run(&mut counted, run)));
        for visit in self.tails.values().filter_map(|tail| tail.get(&block)).flatten() {
            if let Some(link) = counted.get_mut(&visit.serial).filter(|link| visit.position >= link.through) {
                link.totals.add(Totals::of(visit.kind, 1, Time::from_seconds(visit.at.seconds())));
            }
        }
        self.blocks.push_front(runs);
        self.blocks.truncate(BLOCKS_KEPT);
        Ok(counted)
    }

    async fn take_runs(&mut self, block: u64) -> Result<BlockRuns> {
        let kept = self.blocks.iter().position(|runs| runs.block == block);
        if let Some(runs) = kept.and_then(|index| self.blocks.remove(index)) {
            return Ok(runs);
        }
        let runs = read_runs(&self.db, block).await?;
        let head = self.db.get(&keys::click_block(block)).await?;
        // A run can be gone before the block says so.
        let has_been_merged =
            head.is_some_and(|head| head.first_run > 0 || head.next_run > runs.len() as u64);
        Ok(BlockRuns { block, runs, has_been_merged })
    }
}

fn add_run(counted: &mut HashMap<Serial, Counted>, run: &Run) {
    for click in &run.clicks.entries {
        if let Some(link) = counted.get_mut(&click.serial)
            && run.number >= link.next_run
        {
            link.totals.add_click(&run.clicks, click);
            link.through = link.through.max(run.through);
        }
    }
}

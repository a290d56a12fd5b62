//! Sharing a worker fairly between workspaces, and then between their jobs.
//!
//! A lane hands out messages in the order in which they came, so a job would wait for all before it.
//! Instead, a worker that holds a message first does a chunk of each job whose turn comes sooner. That
//! chunk's own message is still in the queue: it covers a crash, and otherwise finds nothing left to do.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_engine::Engine;
use linkmill_model::WorkspaceName;
use linkmill_model::job::{ChunkMessage, Job, JobId};
use linkmill_store::repo::jobs;
use linkmill_store::{Bus, Result};
use tokio::sync::Mutex;
use tokio::time::Instant;

const LIST_EVERY: Duration = Duration::from_millis(100);
/// With many jobs or a slow store, listing them takes no more than this part of the time.
const LISTING_SHARE: u32 = 20;
const JOBS_LISTED: usize = 10_000;
/// A workspace's later jobs join in as these end.
const JOBS_OF_A_WORKSPACE: usize = 64;

/// One lane's turns, on one worker.
pub struct Turns {
    lane: Lane,
    state: Mutex<State>,
}

struct State {
    rota: Rota,
    list_at: Instant,
    /// Open jobs that have turned out to be in other lanes, and are not read again.
    elsewhere: BTreeSet<JobId>,
}

#[derive(Default)]
struct Rota {
    jobs: BTreeMap<JobId, Waiting>,
    /// The number of each one's last turn.
    workspaces: BTreeMap<WorkspaceName, u64>,
    turns: u64,
}

struct Waiting {
    /// As it was listed.
    job: Job,
    /// The chunks that this worker has taken since.
    taken: BTreeSet<u32>,
    last_turn: u64,
}

impl Turns {
    /// The jobs of the other lanes are too short to wait for.
    pub fn are_taken_in(lane: Lane) -> bool {
        matches!(lane, Lane::Small | Lane::Medium | Lane::Large)
    }

    pub fn new(lane: Lane) -> Self {
        Self {
            lane,
            state: Mutex::new(State {
                rota: Rota::default(),
                list_at: Instant::now(),
                elsewhere: BTreeSet::new(),
            }),
        }
    }

    /// A chunk to do before the one in hand. `None` once it is that one's turn.
    pub async fn before(&self, engine: &Engine, in_hand: &ChunkMessage) -> Option<ChunkMessage> {
        let State { rota, list_at, elsewhere } = &mut *self.state.lock().await;
        if Instant::now() >= *list_at {
            let began = Instant::now();
            // Without a list, chunks are done in the order of their messages.
            rota.renew(self.waiting_jobs(engine, elsewhere).await.unwrap_or_default());
            *list_at = Instant::now() + LIST_EVERY.max(began.elapsed() * LISTING_SHARE).min(100 * LIST_EVERY);
        }
        rota.next(in_hand)
    }

    async fn waiting_jobs(&self, engine: &Engine, elsewhere: &mut BTreeSet<JobId>) -> Result<Vec<Job>> {
        if engine.bus().queue().depth(self.lane).await? == 0 {
            return Ok(Vec::new());
        }
        let mut counts = BTreeMap::<WorkspaceName, usize>::new();
        let mut markers = jobs::open(engine.db(), JobId::BULK_SHARDS, JOBS_LISTED).await?;
        *elsewhere = markers.iter().map(|marker| marker.job).filter(|job| elsewhere.contains(job)).collect();
        markers.retain(|marker| !elsewhere.contains(&marker.job));
        markers.retain(|marker| {
            let count = counts.entry(marker.workspace.clone()).or_default();
            *count += 1;
            *count <= JOBS_OF_A_WORKSPACE
        });
        let open = jobs::read_open(engine.db(), &markers).await?;
        let (here, others): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|job| Bus::lane_of(job) == self.lane);
        elsewhere.extend(others.iter().map(|job| job.id));
        Ok(here)
    }
}

impl Waiting {
    fn free_chunk(&self) -> Option<u32> {
        self.job.unstarted_chunks().find(|chunk| !self.taken.contains(chunk))
    }
}

impl Rota {
    /// A new job joins at the back.
    fn renew(&mut self, open: Vec<Job>) {
        self.workspaces.retain(|name, _| open.iter().any(|job| job.workspace == *name));
        let before = std::mem::take(&mut self.jobs);
        for job in open {
            let last_turn = before.get(&job.id).map_or(self.turns, |waiting| waiting.last_turn);
            self.jobs.insert(job.id, Waiting { job, taken: BTreeSet::new(), last_turn });
        }
    }

    fn next(&mut self, in_hand: &ChunkMessage) -> Option<ChunkMessage> {
        // A message with nothing left to do uses up no turn.
        let own = self.jobs.get_mut(&in_hand.job).filter(|own| own.job.needs(in_hand.chunk))?;
        own.taken.insert(in_hand.chunk);

        let has_work =
            |waiting: &&mut Waiting| waiting.job.id == in_hand.job || waiting.free_chunk().is_some();
        let place_in_line = |waiting: &&mut Waiting| {
            (
                self.workspaces.get(&waiting.job.workspace).copied(),
                waiting.last_turn,
                waiting.job.id != in_hand.job,
            )
        };
        let first = self.jobs.values_mut().filter(has_work).min_by_key(place_in_line)?;
        self.turns += 1;
        first.last_turn = self.turns;
        self.workspaces.insert(first.job.workspace.clone(), self.turns);
        let chunk = first.free_chunk().filter(|_| first.job.id != in_hand.job)?;
        first.taken.insert(chunk);
        Some(first.job.message(chunk))
    }
}

#[cfg(test)]
mod tests {
    use linkmill_model::Time;
    use linkmill_model::job::{Mode, Task};

    use super::*;

    fn job(number: u8, workspace: &str, chunks: u32) -> Job {
        let (task, workspace) =
            (Task::Rows { mode: Mode::Create, columns: Vec::new() }, WorkspaceName::parse(workspace));
        Job::new(JobId::from_bytes([number; 16]), workspace.unwrap(), task, chunks, chunks, Time::default())
    }

    #[test]
    fn turns_go_round_the_workspaces_and_within_each_round_its_jobs() {
        let (first, mut rota) = (job(1, "big", 100), Rota::default());
        rota.renew(vec![first.clone(), job(2, "big", 100), job(3, "big", 100), job(4, "small", 3)]);
        let mut done = Vec::new();
        for in_hand in (0..3).map(|chunk| first.message(chunk)) {
            done.extend(std::iter::from_fn(|| rota.next(&in_hand)).chain([in_hand.clone()]));
        }
        let done: Vec<_> = done.iter().map(|message| (message.job.as_bytes()[0], message.chunk)).collect();
        assert_eq!(done, [(1, 0), (4, 0), (2, 0), (4, 1), (3, 0), (4, 2), (1, 1), (2, 1), (3, 1), (1, 2)]);
    }
}

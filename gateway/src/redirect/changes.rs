//! Following the change log, so that edits made anywhere leave this gateway's cache.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use foldhash::fast::FixedState;
use linkmill_model::{LinkId, Time};
use linkmill_store::{Changed, Db, LogPosition, Result};
use parking_lot::Mutex;

use crate::app::{App, Service};

const POLL: Duration = Duration::from_millis(200);
/// For this long after a link's edit, a replica may still have the state before it.
const REPLICA_LAG: Duration = Duration::from_mins(1);

pub struct Follower {
    seen: Mutex<LogPosition>,
    polls_begun: AtomicU64,
    /// Held during a poll. The number of the last that succeeded.
    last_poll: tokio::sync::Mutex<u64>,
    /// Edited through this gateway after `seen`, because the log could not be read since.
    unseen_edits: Mutex<Vec<LinkId>>,
    /// With a replica: when a link with this hash last changed, in Unix seconds. Otherwise empty.
    changed_at: Vec<AtomicI64>,
}

impl Follower {
    pub async fn new(db: &Db, service: Service) -> Result<Self> {
        let hashes = if service == Service::Replica { 1 << 16 } else { 0 };
        let now = Time::now().seconds();
        Ok(Self {
            seen: Mutex::new(db.changes().position().await?.0),
            polls_begun: AtomicU64::new(0),
            last_poll: Default::default(),
            unseen_edits: Mutex::default(),
            changed_at: (0..hashes).map(|_| AtomicI64::new(now)).collect(),
        })
    }

    pub fn seen(&self) -> LogPosition {
        *self.seen.lock()
    }

    pub fn trusts_shared_cache_for(&self, id: &LinkId) -> bool {
        !self.unseen_edits.lock().contains(id)
    }

    pub fn trusts_replica_for(&self, id: &LinkId) -> bool {
        self.changed_at(id)
            .is_some_and(|at| Time::now().since(Time::from_seconds(at.load(SeqCst))) > REPLICA_LAG)
    }

    fn changed_at(&self, id: &LinkId) -> Option<&AtomicI64> {
        self.changed_at.get((FixedState::default().hash_one(id) as usize).checked_rem(self.changed_at.len())?)
    }

    fn note(&self, position: LogPosition, changed: &Changed) {
        let now = Time::now().seconds();
        match changed {
            Changed::Links(ids) => {
                ids.iter().filter_map(|id| self.changed_at(id)).for_each(|at| at.store(now, SeqCst))
            }
            Changed::Anything => self.changed_at.iter().for_each(|at| at.store(now, SeqCst)),
        }
        *self.seen.lock() = position;
    }
}

impl App {
    /// While the store is down nothing can be edited, and the cache goes on serving.
    pub async fn follow_changes(&self) {
        let memory = async {
            loop {
                self.see_changes().await;
                tokio::time::sleep(POLL).await;
            }
        };
        // Apart from the other, so that a shared cache that hangs delays no edit.
        let shared = async {
            while let Some(shared) = &self.links.shared {
                let _ = shared.catch_up(&self.links.follower.seen()).await;
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::join!(memory, shared);
    }

    /// Makes every change that is committed by now show on this gateway, if the store can be reached.
    pub async fn see_changes(&self) {
        self.see_changes_after(None).await;
    }

    async fn see_changes_after(&self, edited: Option<&LinkId>) {
        let follower = &self.links.follower;
        let begun_before = follower.polls_begun.load(SeqCst);
        let mut last_poll = follower.last_poll.lock().await;
        if *last_poll <= begun_before {
            let number = follower.polls_begun.fetch_add(1, SeqCst) + 1;
            match self.poll_changes().await {
                Ok(()) => {
                    *last_poll = number;
                    follower.unseen_edits.lock().clear();
                }
                Err(error) => {
                    tracing::debug!(%error, "could not read the change log");
                    follower.unseen_edits.lock().extend(edited.cloned());
                }
            }
        }
    }

    /// After an edit through this gateway, which must show even if the store has failed since.
    pub async fn see_change_to(&self, id: &LinkId) {
        self.see_changes_after(Some(id)).await;
        self.links.targets.remove(id);
    }

    async fn poll_changes(&self) -> Result<()> {
        let (position, directory_version) = self.db.changes().position().await?;
        self.directory.at_least(directory_version).await?;
        let changed = self.db.changes().between(&self.links.follower.seen(), &position).await?;
        // First, so that a fill which begins after the removal asks for a state that is new enough.
        self.links.follower.note(position, &changed);
        match changed {
            Changed::Links(ids) => ids.iter().for_each(|id| drop(self.links.targets.remove(id))),
            Changed::Anything => self.links.targets.clear(),
        }
        Ok(())
    }
}

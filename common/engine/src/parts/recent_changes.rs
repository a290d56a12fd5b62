//! Which links have changed in the last minute.
//!
//! A gateway can learn of a change before the changed link is readable: DynamoDB writes the items of a
//! commit one after another, and a replica lags. It would then keep the old link for ever. So it reads
//! such links serializably, and from the home region.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use foldhash::fast::FixedState;
use linkmill_model::LinkId;
use linkmill_store::repo::change_log::Changed;
use tokio::time::Instant;

/// Far longer than a commit takes, or a replica should lag.
const RECENT: Duration = Duration::from_mins(1);
const BUCKETS: usize = 1 << 16;

/// At first every link counts as changed, since any may have been just before this process started.
pub struct RecentChanges {
    started: Instant,
    /// When a link with this hash last changed, in seconds since `started`.
    changed_at: Vec<AtomicU32>,
}

impl Default for RecentChanges {
    fn default() -> Self {
        Self { started: Instant::now(), changed_at: (0..BUCKETS).map(|_| AtomicU32::new(0)).collect() }
    }
}

impl RecentChanges {
    pub fn note(&self, changed: &Changed) {
        let now = self.started.elapsed().as_secs() as u32;
        let note = |changed_at: &AtomicU32| changed_at.store(now, SeqCst);
        match changed {
            Changed::Links(ids) => ids.iter().map(|id| self.bucket(id)).for_each(note),
            Changed::Anything => self.changed_at.iter().for_each(note),
        }
    }

    pub fn may_include(&self, id: &LinkId) -> bool {
        self.started.elapsed() < Duration::from_secs(self.bucket(id).load(SeqCst).into()) + RECENT
    }

    fn bucket(&self, id: &LinkId) -> &AtomicU32 {
        &self.changed_at[FixedState::default().hash_one(id) as usize % BUCKETS]
    }
}

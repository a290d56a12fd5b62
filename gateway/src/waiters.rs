//! Requests that wait for a job to end.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use linkmill_model::job::{Job, JobId};
use linkmill_store::{Bus, Result};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use crate::app::App;

/// Announcements can be lost, so waiters also look for themselves.
const POLL: Duration = Duration::from_millis(500);

/// For each job, a semaphore without permits that is closed when it ends, and how many wait on it.
#[derive(Default)]
pub struct Waiters(Mutex<HashMap<JobId, (Arc<Semaphore>, usize)>>);

pub struct Waiter<'a> {
    app: &'a App,
    job: JobId,
    ended: Arc<Semaphore>,
}

impl Waiters {
    pub async fn listen(&self, bus: &Bus) {
        let mut endings = bus.endings();
        loop {
            let job = endings.next().await.job;
            self.0.lock().get(&job).inspect(|(ended, _)| ended.close());
        }
    }
}

impl App {
    /// Hears of the job's end from now on.
    pub fn waiter(&self, job: JobId) -> Waiter<'_> {
        let mut waiters = self.waiters.0.lock();
        let (ended, count) = waiters.entry(job).or_insert_with(|| (Arc::new(Semaphore::new(0)), 0));
        *count += 1;
        Waiter { app: self, job, ended: Arc::clone(ended) }
    }
}

impl Waiter<'_> {
    /// Itself, unless the job turned out to be another.
    pub fn for_job(self, job: JobId) -> Self {
        if job == self.job { self } else { self.app.waiter(job) }
    }

    /// The job once it has ended, or as it is when the time is up or the process stops.
    pub async fn until_ended(self, mut job: Job, longest: Duration) -> Result<Job> {
        let deadline = Instant::now() + longest;
        let mut has_heard = false;
        while !job.status.has_ended() && Instant::now() < deadline && !self.app.stopping.is_cancelled() {
            tokio::select! {
                _ = self.ended.acquire(), if !has_heard => has_heard = true,
                () = sleep_until(deadline.min(Instant::now() + POLL)) => {}
            }
            job = self.app.db.jobs().get(&job.workspace, self.job).await?;
        }
        Ok(job)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut entry) = self.app.waiters.0.lock().entry(self.job) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

//! Requests that wait for a job to end.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use foldhash::HashMap;
use linkmill_model::job::JobId;
use linkmill_store::Bus;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Waiters {
    by_job: Mutex<HashMap<JobId, Waiting>>,
    jobs_ended: AtomicU64,
}

#[derive(Default)]
struct Waiting {
    ended: CancellationToken,
    requests: usize,
}

/// Hears of one job's end, from when it is made.
pub struct Waiter<'a> {
    waiters: &'a Waiters,
    pub job: JobId,
    ended: CancellationToken,
}

impl Waiters {
    pub async fn listen(&self, bus: &Bus) {
        let mut endings = bus.endings();
        loop {
            let job = endings.next().await.job;
            self.jobs_ended.fetch_add(1, SeqCst);
            if let Some(waiting) = self.by_job.lock().get(&job) {
                waiting.ended.cancel();
            }
        }
    }

    pub fn jobs_ended(&self) -> u64 {
        self.jobs_ended.load(SeqCst)
    }

    pub fn register(&self, job: JobId) -> Waiter<'_> {
        let mut all = self.by_job.lock();
        let waiting = all.entry(job).or_default();
        waiting.requests += 1;
        Waiter { waiters: self, job, ended: waiting.ended.clone() }
    }
}

impl Waiter<'_> {
    pub async fn announced(&self) {
        self.ended.cancelled().await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut waiting) = self.waiters.by_job.lock().entry(self.job) {
            waiting.get_mut().requests -= 1;
            if waiting.get().requests == 0 {
                waiting.remove();
            }
        }
    }
}

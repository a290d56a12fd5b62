//! A single link whose request waits for it. Nothing has been promised until that is answered, so its job
//! need not be stored first. It travels in its message, and the worker's start mark is its first write.
//!
//! If no result comes in time, the gateway stores the job like any other before it answers 202. Whichever
//! of the two comes second finds the other's record.

use std::time::Duration;

use linkmill_model::job::Job;
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Result, keys};

use super::Jobs;

/// A message that is younger than this was sent by a gateway that is still waiting for it.
const SURELY_AWAITED: Duration = Duration::from_millis(500);

impl Jobs<'_> {
    /// Stores the job as started. `None` if it has been stored before, and must be started like any other.
    pub async fn start_new(self, new_job: &Job) -> Result<Option<(Job, u32)>> {
        let (mut job, now) = (new_job.clone(), self.0.clock.now());
        let is_awaited = (job.created_at..job.created_at + SURELY_AWAITED).contains(&now);
        if !is_awaited && self.0.db.get(&keys::stored_job(job.id)).await?.is_some() {
            return Ok(None);
        }
        let Some(starts) = job.start(0, now) else { return Ok(None) };
        Ok(jobs::insert(&self.0.db, &job).await?.then_some((job, starts)))
    }

    /// Makes sure that the job is stored, and that sweeps will find it if it has not ended. Gives it as it is.
    pub(super) async fn store_as_open(self, actor: &Actor, sent: &Job) -> Result<Job> {
        let store = self.0.db.transact(actor, async |tx| {
            let job = tx.get(&keys::job(&sent.workspace, sent.id)).await?.unwrap_or_else(|| sent.clone());
            if job.is_unmarked && !job.status.has_ended() {
                jobs::put_marked(&tx, &job);
            } else if tx.is_retry() {
                jobs::wait_for_marker(&tx, job.id).await?;
            }
            tx.put(&keys::stored_job(job.id), &());
            Ok(job)
        });
        store.await
    }
}

//! Erasing a job's input and results. First the job is replaced by a marker of orphan chunks, then
//! the chunks go, and then the marker. If the process dies in between, a sweep finds the marker.

use std::time::Duration;

use futures_util::future::try_join_all;
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{Code, Problem, Time, WorkspaceName};
use linkmill_store::records::OrphanChunks;
use linkmill_store::{Actor, Result, Scan, keys};
use tokio::time::{Instant, sleep};

use super::{Jobs, audited};
use crate::audit::Audit;
use crate::caller::Caller;

/// An upload that has had no heartbeat for this long has lost its gateway.
const UPLOAD_DEAD_AFTER: Duration = Duration::from_hours(1);
const WAIT_FOR_A_WORKER: Duration = Duration::from_secs(10);
const ERASURES_AT_ONCE: usize = 32;

impl Jobs<'_> {
    pub async fn erase(self, caller: &Caller, id: JobId) -> Result<()> {
        let job = self.find(&caller.workspace, id).await?;
        if !job.status.has_ended() {
            return Err(Code::JobNotEnded.because("the job has not ended: wait for it, or cancel it").into());
        }
        if !self.replayed_chunks(&job).await?.is_empty() {
            return self.have_a_worker_erase(caller, &job).await;
        }
        let existed = self.erase_now(Some(caller), &job).await?;
        if existed { Ok(()) } else { Err(Problem::not_found("job").into()) }
    }

    /// Only the job's rows lead to the links that it may have left out of the lists, and only a worker can follow them.
    async fn have_a_worker_erase(self, caller: &Caller, job: &Job) -> Result<()> {
        self.0.bus.ask_to_erase(job).await?;
        let (trail, values) = (Some(&job.workspace), Values::of_removed(audited(job)));
        Audit(self.0).note(caller, trail, Action::JobDeleted, &job.id.to_string(), values).await?;
        let deadline = Instant::now() + WAIT_FOR_A_WORKER;
        while self.0.db.get(&keys::job(&job.workspace, job.id)).await?.is_some() {
            if Instant::now() > deadline {
                return Err(Code::Unavailable
                    .because("the job will be erased as soon as a worker is free")
                    .into());
            }
            sleep(WAIT_FOR_A_WORKER / 200).await;
        }
        Ok(())
    }

    /// For an ended job whose links are all listed. False if it has been erased already.
    pub async fn erase_now(self, caller: Option<&Caller>, job: &Job) -> Result<bool> {
        let (workspace, id) = (&job.workspace, job.id);
        let auditor = caller.map(|caller| self.0.auditor(caller));
        let erased = self.0.db.transact(caller.map_or(&Actor::System, |caller| &caller.actor), async |tx| {
            let Some(job) = tx.get(&keys::job(workspace, id)).await? else { return Ok(None) };
            tx.delete(&keys::job(workspace, id));
            if let Some(auditor) = &auditor {
                auditor.put(&tx, Some(workspace), Action::JobDeleted, id, Values::of_removed(audited(&job)));
            }
            // Its message may come again, and has all that it takes to bring the job back. That is long over when its
            // retention ends, and a marker then would be one for every link.
            if job.is_unmarked && !self.is_past_retention(&job) {
                tx.put(&keys::stored_job(id), &());
            }
            if let Some(key) = &job.idempotency {
                tx.delete(&keys::idempotency(key));
            }
            let has_chunks = matches!(job.task, Task::Rows { .. });
            if has_chunks {
                tx.put(&keys::orphan(id), &OrphanChunks { job: id, chunks: job.chunks, uploading: None });
            }
            Ok(Some(has_chunks))
        });
        let Some(has_chunks) = erased.await? else { return Ok(false) };
        if has_chunks {
            self.erase_orphan_chunks(id, |_| true).await?;
        }
        Ok(true)
    }

    fn is_past_retention(self, job: &Job) -> bool {
        job.finished_at.is_some_and(|at| at < self.0.clock.now() - self.0.settings.retention)
    }

    /// Erases the chunks under a marker, if there is one and it `is_dead`.
    pub(super) async fn erase_orphan_chunks(
        self,
        id: JobId,
        is_dead: impl Fn(&OrphanChunks) -> bool,
    ) -> Result<()> {
        let (db, marker_key) = (&self.0.db, keys::orphan(id));
        let chunks = db.transact(&Actor::System, async |tx| {
            let Some(marker) = tx.get(&marker_key).await?.filter(&is_dead) else { return Ok(None) };
            // From here on, the upload can no longer become a job.
            tx.put(&marker_key, &OrphanChunks { uploading: None, ..marker });
            Ok(Some(marker.chunks))
        });
        let Some(chunks) = chunks.await? else { return Ok(()) };
        let parts = (0..chunks)
            .flat_map(|chunk| [keys::chunk_input(id, chunk).item, keys::chunk_results(id, chunk).item]);
        let parts: Vec<_> = parts.chain([keys::manifest(id).item]).collect();
        db.delete_all(&Actor::System, &parts).await?;
        db.delete_all(&Actor::System, &[marker_key.item]).await
    }

    /// Erases what dead uploads and interrupted erasures have left.
    pub async fn erase_orphans(self) -> Result<()> {
        let now = self.0.clock.now();
        let is_dead =
            |marker: &OrphanChunks| marker.uploading.is_none_or(|at| now.since(at) > UPLOAD_DEAD_AFTER);
        for marker in Scan::ascending(&self.0.db, keys::orphans()).skipping_newer().all().await? {
            self.erase_orphan_chunks(marker.job, is_dead).await?;
        }
        Ok(())
    }

    /// Erases the workspace's jobs that ended before `cutoff`. Other workers may be erasing them too.
    pub async fn erase_old(self, workspace: &WorkspaceName, cutoff: Time) -> Result<()> {
        let mut jobs = Scan::ascending(&self.0.db, keys::jobs(workspace, JobId::ALL_SHARDS)).skipping_newer();
        let (end, mut erasures) = (keys::time_prefix(cutoff), Vec::new());
        while let Some((_, job)) = jobs.next_before(Some(&end)).await? {
            // Its message and its gateway must both have been lost.
            if job.is_unmarked && !job.status.has_ended() {
                self.store_as_open(&Actor::System, &job).await?;
            }
            if job.finished_at.is_some_and(|at| at < cutoff) {
                erasures.push(async move { self.erase_now(None, &job).await });
            }
            if erasures.len() == ERASURES_AT_ONCE {
                try_join_all(std::mem::take(&mut erasures)).await?;
            }
        }
        try_join_all(erasures).await.map(drop)
    }
}

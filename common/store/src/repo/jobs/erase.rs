//! Erasing a job's input and results: first the job goes, leaving a scrap, and then its chunks.

use std::time::Duration;

use futures_util::future::try_join_all;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{Code, Time, WorkspaceName};

use super::{
    Scrap, all_shards, input_slot, key_use_slot, manifest_slot, partition, results_slot, scrap_slot, slot,
};
use crate::Result;
use crate::repo::{Jobs, not_found, time_key};
use crate::scan::Scan;

/// An upload that has shown no life for this long has lost its gateway.
const UPLOAD_DEAD_AFTER: Duration = Duration::from_hours(1);

impl Jobs<'_> {
    pub async fn erase(self, workspace: &WorkspaceName, id: JobId) -> Result<()> {
        let mut tx = self.0.transaction();
        loop {
            let job = tx.get(&slot(workspace, id)).await?.ok_or_else(|| not_found("job"))?;
            if !job.status.has_ended() {
                return Err(Code::JobNotEnded
                    .because("the job has not ended: wait for it, or cancel it")
                    .into());
            }
            tx.delete(&slot(workspace, id));
            job.idempotency.iter().for_each(|key| tx.delete(&key_use_slot(key)));
            let has_chunks = matches!(job.task, Task::Rows { .. });
            if has_chunks {
                tx.put(&scrap_slot(id), &Scrap { job: id, chunks: job.chunks, uploading: None });
            }
            if tx.commit().await? {
                return if has_chunks { self.erase_scrap(id, |_| true).await } else { Ok(()) };
            }
        }
    }

    /// Erases the chunks of a scrap, if there is one and it `is_dead`.
    pub(super) async fn erase_scrap(self, id: JobId, is_dead: impl Fn(&Scrap) -> bool) -> Result<()> {
        let mut tx = self.0.transaction();
        let chunks = loop {
            let Some(scrap) = tx.get(&scrap_slot(id)).await?.filter(&is_dead) else { return Ok(()) };
            // From here on, the upload can no longer be sealed.
            tx.put(&scrap_slot(id), &Scrap { uploading: None, ..scrap });
            if tx.commit().await? {
                break scrap.chunks;
            }
        };
        let keys = (0..chunks).flat_map(|chunk| [input_slot(id, chunk).key, results_slot(id, chunk).key]);
        self.0.delete_all(keys.chain([manifest_slot(id).key]).collect()).await?;
        self.0.delete_all(vec![scrap_slot(id).key]).await
    }

    /// Erases what dead uploads and interrupted erasures have left.
    pub async fn sweep_scraps(self, now: Time) -> Result<()> {
        let is_dead = |scrap: &Scrap| scrap.uploading.is_none_or(|at| now.since(at) > UPLOAD_DEAD_AFTER);
        for scrap in Scan::ascending(self.0, [scrap_slot(JobId::from_bytes([0; 16]))]).all().await? {
            self.erase_scrap(scrap.job, is_dead).await?;
        }
        Ok(())
    }

    /// Erases the workspace's jobs that ended before `cutoff`.
    pub async fn sweep_ended(self, workspace: &WorkspaceName, cutoff: Time) -> Result<()> {
        let mut jobs = Scan::<Job>::ascending(self.0, all_shards().map(|shard| partition(workspace, shard)));
        let mut erasures = Vec::new();
        while let Some(found) =
            jobs.next().await?.filter(|found| found.slot.key.sort() < &time_key(cutoff)[..])
        {
            if found.record.finished_at.is_some_and(|at| at < cutoff) {
                erasures.push(self.erase(workspace, found.record.id));
            }
            if erasures.len() == 32 {
                try_join_all(std::mem::take(&mut erasures)).await?;
            }
        }
        try_join_all(erasures).await.map(drop)
    }
}

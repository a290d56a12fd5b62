//! Backing up a store that cannot give its items as of one moment, while it is in use.
//!
//! The order makes up for much of that:
//!
//! 1. Jobs come first, each with its rows and results. All that such a job had done by then is in
//!    the dump, and an open one goes on from there after a restore. Later jobs are left out.
//! 2. Then the dump, with the links, their lists and their counts. The click logs follow, so that they
//!    have every click that was counted.
//! 3. What links refer to comes last: campaigns, domains, workspaces and counters. So none is missing,
//!    and a campaign that is still there had lost no link to its deletion.
//!
//! What can still disagree is mended at the restore: see `repair/`.

use futures_util::TryStreamExt;
use linkmill_backend::{Consistency, ItemKey, RecordKind};
use linkmill_model::WorkspaceName;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::visits::Segment;
use linkmill_store::records::OrphanChunks;
use linkmill_store::repo::jobs;
use linkmill_store::{Db, Record, RecordKey, Result, Scan, keys, with_retries};

use super::lease::Lease;

const JOBS_AT_A_TIME: usize = 500;
const PARTS_AT_A_TIME: usize = 32;

pub struct TableCopy<'a, W> {
    pub db: &'a Db,
    pub lease: Option<&'a mut Lease>,
    pub write: W,
}

/// Whether the item is copied apart from the dump, or not at all.
fn is_left_out_of_dump(key: &ItemKey) -> bool {
    use RecordKind::*;
    let is_about_a_job =
        matches!(key.kind(), Some(Jobs | OpenJobs | Inputs | Results | Orphans | Idempotency | Queue));
    let comes_last = matches!(key.kind(), Some(Campaigns | SiteConfig | Workspaces | LogHeads | LogSegments));
    is_about_a_job
        || comes_last
        || key.is_in(Sessions)
        || key.is_in(LastFolds)
        || (key.is_in(Meta) && last_counters().contains(key))
}

fn last_counters() -> [ItemKey; 2] {
    [keys::next_serial().item, keys::config_version().item]
}

impl<W: FnMut(&ItemKey, &[u8]) -> Result<()>> TableCopy<'_, W> {
    pub async fn run(mut self) -> Result<()> {
        for workspace in self.workspace_names().await? {
            with_retries(|| linkmill_clicks::wait_for_last_fold(self.db, &workspace)).await?;
            self.copy_jobs(&workspace).await?;
        }
        // An event is replaced by deliveries, so the dump could pass both places at the wrong time.
        self.copy_all(keys::events()).await?;

        let mut batches = self.db.store().dump().try_ready_chunks(1024).map_err(|error| error.1);
        while let Some(batch) = batches.try_next().await? {
            let mut items = batch.iter().filter(|(key, _)| !is_left_out_of_dump(key));
            items.try_for_each(|(key, value)| (self.write)(key, value))?;
            self.renew_lease_if_due().await?;
        }
        for workspace in self.workspace_names().await? {
            self.copy_click_log(&workspace).await?;
        }
        if let Some(lease) = &mut self.lease {
            lease.renew().await?;
        }

        for workspace in self.workspace_names().await? {
            self.copy_all(keys::campaigns(&workspace)).await?;
        }
        self.copy_all(keys::config_entries()).await?;
        self.copy_all(keys::workspaces()).await?;
        self.copy(&last_counters()).await.map(drop)
    }

    async fn renew_lease_if_due(&mut self) -> Result<()> {
        if let Some(lease) = &mut self.lease { lease.renew_if_due().await } else { Ok(()) }
    }

    async fn workspace_names(&self) -> Result<Vec<WorkspaceName>> {
        let all = with_retries(|| Scan::ascending(self.db, keys::workspaces()).all()).await?;
        Ok(all.into_iter().map(|workspace| workspace.name).collect())
    }

    async fn copy_all<T: Record>(
        &mut self,
        partitions: impl IntoIterator<Item = RecordKey<T>>,
    ) -> Result<()> {
        let mut scan = Scan::ascending(self.db, partitions).with_retries();
        while let Some((key, value)) = scan.next_item().await? {
            (self.write)(&key.item, &value)?;
        }
        Ok(())
    }

    /// False if any of them is missing.
    async fn copy(&mut self, keys: &[ItemKey]) -> Result<bool> {
        let values = with_retries(|| self.db.get_expected_bytes(keys)).await?;
        for (key, value) in keys.iter().zip(&values) {
            value.iter().try_for_each(|value| (self.write)(key, value))?;
        }
        self.renew_lease_if_due().await?;
        Ok(!values.contains(&None))
    }

    async fn copy_click_log(&mut self, workspace: &WorkspaceName) -> Result<()> {
        let key = keys::log_head(workspace);
        // The dump may have seen a tally of a commit whose head is not readable yet.
        let head = with_retries(|| self.db.get_with(&key, Consistency::Serializable)).await?;
        let Some(head) = head else { return Ok(()) };
        (self.write)(&key.item, &head.encode())?;
        let numbers = Vec::from_iter(Segment::numbers_of(&(head.start..head.end)));
        for numbers in numbers.chunks(PARTS_AT_A_TIME) {
            let segments: Vec<_> =
                numbers.iter().map(|number| keys::log_segment(workspace, *number).item).collect();
            // The head can be readable before the rest of its commit.
            let values =
                with_retries(async || Ok(self.db.store().get(&segments, Consistency::Serializable).await?));
            for (key, value) in segments.iter().zip(values.await?) {
                value.iter().try_for_each(|value| (self.write)(key, value))?;
            }
            self.renew_lease_if_due().await?;
        }
        Ok(())
    }

    async fn copy_jobs(&mut self, workspace: &WorkspaceName) -> Result<()> {
        let mut scan = Scan::ascending(self.db, keys::jobs(workspace, JobId::ALL_SHARDS)).with_retries();
        let mut idempotency_keys = Vec::new();
        while let Some((key, value)) = scan.next_item().await? {
            // One that cannot be read is kept as it is.
            if let Ok(job) = Job::decode(&value) {
                if !self.copy_parts(&job).await? {
                    continue;
                }
                idempotency_keys.extend(job.idempotency.map(|hash| keys::idempotency(&hash).item));
            }
            (self.write)(&key.item, &value)?;
            if idempotency_keys.len() == JOBS_AT_A_TIME {
                self.copy(&std::mem::take(&mut idempotency_keys)).await?;
            }
            self.renew_lease_if_due().await?;
        }
        self.copy(&idempotency_keys).await.map(drop)
    }

    /// False if the job has been erased meanwhile, and is to be left out.
    async fn copy_parts(&mut self, job: &Job) -> Result<bool> {
        if let Task::Rows { .. } = job.task {
            let mut parts = vec![keys::manifest(job.id).item];
            for chunk in 0..job.chunks {
                parts.push(keys::chunk_input(job.id, chunk).item);
                parts.extend(job.is_done(chunk).then(|| keys::chunk_results(job.id, chunk).item));
            }
            for parts in parts.chunks(PARTS_AT_A_TIME) {
                if !self.copy(parts).await? && self.is_erased(job).await? {
                    let marker = OrphanChunks { job: job.id, chunks: job.chunks, uploading: None };
                    return (self.write)(&keys::orphan(job.id).item, &marker.encode()).map(|()| false);
                }
            }
        }
        if !job.status.has_ended() && !job.is_unmarked {
            (self.write)(&keys::open_job(job.id).item, &jobs::marker_of(job).encode())?;
        }
        Ok(true)
    }

    async fn is_erased(&self, job: &Job) -> Result<bool> {
        let key = keys::job(&job.workspace, job.id);
        Ok(with_retries(|| self.db.get_with(&key, Consistency::Serializable)).await?.is_none())
    }
}

//! Jobs, with their input and their results.

mod delete_campaign;
mod erase;
mod progress;
mod seal;
mod upload;

use linkmill_model::job::{Job, JobId, Manifest, Outcome};
use linkmill_model::rows::Rows;
use linkmill_model::{Time, WorkspaceName};
use serde::{Deserialize, Serialize};

pub use seal::{Admission, Idempotency, Sealed};
pub use upload::Upload;

use super::{Jobs, not_found};
use crate::codec::{Record, records};
use crate::db::Slot;
use crate::scan::{Cursor, Page, Scan};
use crate::{Error, Result};
use linkmill_backend::{Order, RecordKind};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outcomes(pub Vec<Outcome>);

/// Says that a job has not ended.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Open(pub WorkspaceName, pub JobId);

/// Says that chunks may be stored that belong to no job: one that is being uploaded, or erased.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scrap {
    pub job: JobId,
    /// No chunk has this number or a higher one.
    pub chunks: u32,
    /// When its upload last showed life. `None` once it is being erased.
    pub uploading: Option<Time>,
}

/// What an `Idempotency-Key` was used for.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KeyUse {
    pub request: [u8; 32],
    pub job: JobId,
}

records! {
    Job: "job",
    Manifest: "manifest" compressed,
    Rows: "chunk" compressed,
    Outcomes: "chunk's results" compressed,
    Open: "open job",
    Scrap: "scrap",
    KeyUse: "idempotency key",
}

/// Ids sort by time, so the records are their own list.
pub(crate) fn slot(workspace: &WorkspaceName, id: JobId) -> Slot<Job> {
    partition(workspace, id.shard()).with_sort(id.as_bytes())
}

fn partition(workspace: &WorkspaceName, shard: u8) -> Slot<Job> {
    Slot::new(RecordKind::Jobs, &[&[shard], workspace.as_str().as_bytes()], &[])
}

pub(crate) fn manifest_slot(id: JobId) -> Slot<Manifest> {
    Slot::new(RecordKind::Inputs, &[id.as_bytes(), b"head"], &[])
}

pub(crate) fn input_slot(id: JobId, chunk: u32) -> Slot<Rows> {
    Slot::new(RecordKind::Inputs, &[id.as_bytes(), &chunk.to_be_bytes()], &[])
}

pub(crate) fn results_slot(id: JobId, chunk: u32) -> Slot<Outcomes> {
    Slot::new(RecordKind::Results, &[id.as_bytes(), &chunk.to_be_bytes()], &[])
}

pub(crate) fn open_slot(id: JobId) -> Slot<Open> {
    open_partition(id.shard()).with_sort(id.as_bytes())
}

fn open_partition(shard: u8) -> Slot<Open> {
    Slot::new(RecordKind::OpenJobs, &[&[shard]], &[])
}

pub(crate) fn scrap_slot(id: JobId) -> Slot<Scrap> {
    Slot::new(RecordKind::Orphans, &[], &[id.as_bytes()])
}

pub(crate) fn key_use_slot(key_hash: &[u8; 32]) -> Slot<KeyUse> {
    Slot::new(RecordKind::Idempotency, &[key_hash], &[])
}

fn all_shards() -> impl Iterator<Item = u8> {
    JobId::SHARDS.into_iter().flatten()
}

impl Jobs<'_> {
    pub async fn find(self, workspace: &WorkspaceName, id: JobId) -> Result<Option<Job>> {
        self.0.get(&slot(workspace, id)).await
    }

    pub async fn get(self, workspace: &WorkspaceName, id: JobId) -> Result<Job> {
        Ok(self.find(workspace, id).await?.ok_or_else(|| not_found("job"))?)
    }

    /// Newest first; `single` picks only the jobs of single links, or only the others.
    pub async fn list(
        self,
        workspace: &WorkspaceName,
        single: Option<bool>,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<Job>> {
        let is_wanted =
            |shard: &u8| single.is_none_or(|single| JobId::SHARDS[usize::from(single)].contains(shard));
        let partitions = all_shards().filter(is_wanted).map(|shard| partition(workspace, shard));
        Scan::new(self.0, partitions, Order::Descending, after).page(limit, |_| true).await
    }

    /// The oldest jobs that were submitted before `before` and have not ended.
    pub async fn open(self, before: Time, limit: usize) -> Result<Vec<Job>> {
        let open = Scan::ascending(self.0, all_shards().map(open_partition))
            .before(&super::time_key(before), limit)
            .await?;
        let slots = open.iter().map(|found| slot(&found.record.0, found.record.1)).collect();
        Ok(self
            .0
            .get_many(slots)
            .await?
            .into_iter()
            .flatten()
            .filter(|job| !job.status.has_ended())
            .collect())
    }

    pub async fn manifest(self, id: JobId) -> Result<Manifest> {
        self.0.get(&manifest_slot(id)).await?.ok_or(Error::Corrupt(Manifest::NAME))
    }

    pub async fn input(self, id: JobId, chunk: u32) -> Result<Rows> {
        self.0.get(&input_slot(id, chunk)).await?.ok_or(Error::Corrupt(Rows::NAME))
    }

    /// The results of a chunk that is done.
    pub async fn outcomes(self, id: JobId, chunk: u32) -> Result<Vec<Outcome>> {
        Ok(self.0.get(&results_slot(id, chunk)).await?.ok_or(Error::Corrupt(Outcomes::NAME))?.0)
    }
}

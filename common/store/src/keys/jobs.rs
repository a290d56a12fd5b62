use std::ops::Range;

use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::WorkspaceName;
use linkmill_model::job::{Job, JobId, Manifest};
use linkmill_model::rows::Rows;

use super::RecordKey;
use crate::records::{IdempotencyRecord, OpenJob, OrphanChunks, Outcomes, ReplayedChunks};

/// Stands where a chunk's number would. No job has that many chunks.
const MANIFEST: &[u8] = b"head";

fn job_partition(workspace: &WorkspaceName, shard: u8) -> RecordKey<Job> {
    RecordKey::new(RecordKind::Jobs, &[&[shard], workspace.as_str().as_bytes()], &[])
}

/// Ids sort by time, so the records are their own list.
pub fn job(workspace: &WorkspaceName, id: JobId) -> RecordKey<Job> {
    job_partition(workspace, id.shard()).with_sort(id.as_bytes())
}

pub fn jobs(workspace: &WorkspaceName, shards: Range<u8>) -> Vec<RecordKey<Job>> {
    shards.map(|shard| job_partition(workspace, shard)).collect()
}

pub fn manifest(id: JobId) -> RecordKey<Manifest> {
    RecordKey::new(RecordKind::Inputs, &[id.as_bytes(), MANIFEST], &[])
}

/// The id that [`manifest`] was given. `None` for any other key.
pub fn parse_manifest(key: &ItemKey) -> Option<JobId> {
    let id = key.own_partition().strip_suffix(MANIFEST).filter(|_| key.is_in(RecordKind::Inputs))?;
    Some(JobId::from_bytes(id.try_into().ok()?))
}

pub fn chunk_input(id: JobId, chunk: u32) -> RecordKey<Rows> {
    RecordKey::new(RecordKind::Inputs, &[id.as_bytes(), &chunk.to_be_bytes()], &[])
}

pub fn chunk_results(id: JobId, chunk: u32) -> RecordKey<Outcomes> {
    RecordKey::new(RecordKind::Results, &[id.as_bytes(), &chunk.to_be_bytes()], &[])
}

/// The job's chunks that were started more than once. It outlives the job.
pub fn replayed_chunks(id: JobId) -> RecordKey<ReplayedChunks> {
    RecordKey::new(RecordKind::Replays, &[id.as_bytes()], &[])
}

/// Says that a job that was sent in a message has been stored. It outlives the job, so that
/// the message cannot bring back one that has been erased.
pub fn stored_job(id: JobId) -> RecordKey<()> {
    RecordKey::new(RecordKind::StoredJobs, &[id.as_bytes()], &[])
}

pub fn open_job(id: JobId) -> RecordKey<OpenJob> {
    RecordKey::new(RecordKind::OpenJobs, &[&[id.narrow_shard()]], &[id.as_bytes()])
}

pub fn open_jobs(shards: Range<u8>) -> Vec<RecordKey<OpenJob>> {
    shards.map(|shard| RecordKey::new(RecordKind::OpenJobs, &[&[shard]], &[])).collect()
}

pub fn orphan(id: JobId) -> RecordKey<OrphanChunks> {
    RecordKey::new(RecordKind::Orphans, &[], &[id.as_bytes()])
}

pub fn orphans() -> [RecordKey<OrphanChunks>; 1] {
    [RecordKey::new(RecordKind::Orphans, &[], &[])]
}

pub fn idempotency(key_hash: &[u8; 32]) -> RecordKey<IdempotencyRecord> {
    RecordKey::new(RecordKind::Idempotency, &[key_hash], &[])
}

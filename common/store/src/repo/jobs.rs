//! Jobs, the markers of those that are open, and their chunks.

use std::ops::Range;

use linkmill_model::WorkspaceName;
use linkmill_model::job::{Job, JobId, Manifest, Outcome};
use linkmill_model::rows::Rows;

use crate::records::OpenJob;
use crate::{Db, Error, Record, RecordKey, Result, Scan, Transaction, keys};

/// Writes a job that does not exist yet, and marks it as open.
pub fn put_new(tx: &Transaction, job: &Job) {
    tx.expect_absent(&keys::job(&job.workspace, job.id));
    put_marked(tx, job);
}

/// Writes a job that has not ended, and marks it as open.
pub fn put_marked(tx: &Transaction, job: &Job) {
    let mut job = job.clone();
    job.is_unmarked = false;
    tx.put(&keys::job(&job.workspace, job.id), &job);
    tx.put(&keys::open_job(job.id), &marker_of(&job));
}

pub fn marker_of(job: &Job) -> OpenJob {
    OpenJob { workspace: job.workspace.clone(), job: job.id }
}

/// For whoever has found a job whose commit may be half done, and is about to say that it is accepted. A later
/// request, such as an erasure, finds the job only by its marker.
pub async fn wait_for_marker(tx: &Transaction, id: JobId) -> Result<()> {
    tx.get_serializable(&keys::open_job(id)).await.map(drop)
}

/// Writes a job that was open, and removes that mark if it has now ended.
pub fn put(tx: &Transaction, job: &Job) {
    tx.put(&keys::job(&job.workspace, job.id), job);
    if job.status.has_ended() && !job.is_unmarked {
        tx.delete(&keys::open_job(job.id));
    }
}

/// Writes a job without a marker, in the cheapest way. False if it is stored already.
pub async fn insert(db: &Db, job: &Job) -> Result<bool> {
    let item = (keys::job(&job.workspace, job.id).item, job.encode());
    Ok(db.store().insert(vec![item]).await?.iter().all(Option::is_none))
}

/// The markers of the oldest jobs in these shards that have not ended.
pub async fn open(db: &Db, shards: Range<u8>, limit: usize) -> Result<Vec<OpenJob>> {
    Ok(Scan::ascending(db, keys::open_jobs(shards)).skipping_newer().page(limit).await?.items)
}

/// The markers of a workspace's jobs that have not ended, among the oldest 10,000 of all workspaces.
pub async fn open_in(db: &Db, workspace: &WorkspaceName) -> Result<Vec<OpenJob>> {
    let mut markers = open(db, JobId::NARROW_SHARDS, 10_000).await?;
    markers.retain(|marker| marker.workspace == *workspace);
    Ok(markers)
}

/// Those that are still open. One that cannot be read is left out, so that it holds up no other.
pub async fn read_open(db: &Db, markers: &[OpenJob]) -> Result<Vec<Job>> {
    let job_keys: Vec<_> = markers.iter().map(|open| keys::job(&open.workspace, open.job).item).collect();
    let jobs =
        db.get_bytes(&job_keys).await?.into_iter().flatten().filter_map(|bytes| Job::decode(&bytes).ok());
    Ok(jobs.filter(|job| !job.status.has_ended()).collect())
}

pub async fn manifest(db: &Db, id: JobId) -> Result<Manifest> {
    require(db, &keys::manifest(id)).await
}

pub async fn input(db: &Db, id: JobId, chunk: u32) -> Result<Rows> {
    require(db, &keys::chunk_input(id, chunk)).await
}

/// The results of a chunk that is done.
pub async fn outcomes(db: &Db, id: JobId, chunk: u32) -> Result<Vec<Outcome>> {
    Ok(require(db, &keys::chunk_results(id, chunk)).await?.0)
}

/// A job is committed with its parts, so one that is missing means damage.
async fn require<T: Record>(db: &Db, key: &RecordKey<T>) -> Result<T> {
    db.get_expected(key).await?.ok_or(Error::Corrupt(T::NAME))
}

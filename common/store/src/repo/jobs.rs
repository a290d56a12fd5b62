//! Jobs, the markers of those that are open, and their chunks.

use linkmill_model::Time;
use linkmill_model::job::{Job, JobId, Manifest, Outcome};
use linkmill_model::rows::Rows;

use crate::records::OpenJob;
use crate::{Db, Error, Record, RecordKey, Result, Scan, Transaction, keys};

/// Writes a job that does not exist yet, and marks it as open.
pub fn put_new(tx: &Transaction, job: &Job) {
    tx.expect_absent(&keys::job(&job.workspace, job.id));
    tx.put(&keys::job(&job.workspace, job.id), job);
    tx.put(&keys::open_job(job.id), &OpenJob { workspace: job.workspace.clone(), job: job.id });
}

/// Writes a job that was open, and removes that mark if it has now ended.
pub fn put(tx: &Transaction, job: &Job) {
    tx.put(&keys::job(&job.workspace, job.id), job);
    if job.status.has_ended() {
        tx.delete(&keys::open_job(job.id));
    }
}

/// The oldest jobs that were submitted before `before` and have not ended. One that cannot be read
/// is given as its error, so that it need not hold up the others.
pub async fn open(db: &Db, before: Time, limit: usize) -> Result<Vec<Result<Job>>> {
    let markers = Scan::ascending(db, keys::open_jobs()).before(&keys::time_prefix(before), limit).await?;
    let job_keys: Vec<_> =
        markers.iter().map(|(_, open)| keys::job(&open.workspace, open.job).item).collect();
    let jobs = db.get_bytes(&job_keys).await?.into_iter().flatten().map(|bytes| Job::decode(&bytes));
    Ok(jobs.filter(|job| !job.as_ref().is_ok_and(|job| job.status.has_ended())).collect())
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
    db.get(key).await?.ok_or(Error::Corrupt(T::NAME))
}

//! The commit that makes a job exist. Single links and files both come in through it.

use std::time::Duration;

use linkmill_backend::{Consistency, Lane};
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{Job, JobStatus, Manifest, Mode};
use linkmill_model::{Code, Problem, Secret, WorkspaceName};
use linkmill_store::records::IdempotencyRecord;
use linkmill_store::repo::{jobs, site_config};
use linkmill_store::{Error, Result, Transaction, keys};
use sha2::{Digest, Sha256};

use super::quota::{Quota, corrected_for_clock};
use super::upload::Upload;
use super::{Jobs, audited};
use crate::audit::Auditor;
use crate::caller::Caller;

const IDEMPOTENCY_KEY_BYTES: usize = 255;

#[derive(Debug, thiserror::Error)]
pub enum SubmitError {
    #[error("{problem}")]
    OverQuota { problem: Problem, retry_after: Duration },
    #[error(transparent)]
    Other(#[from] Error),
}

impl From<Problem> for SubmitError {
    fn from(problem: Problem) -> Self {
        Self::Other(problem.into())
    }
}

/// An `Idempotency-Key`, and a running hash of the request that it came with.
pub struct Fingerprint {
    /// The header's value, as it was sent.
    header: Vec<u8>,
    request: Sha256,
}

impl Fingerprint {
    /// `head` is all of the request that matters, apart from its body.
    pub fn new(header: &[u8], head: &str) -> Result<Self, Problem> {
        if !(1..=IDEMPOTENCY_KEY_BYTES).contains(&unquoted(header).len()) {
            let message = format!("Idempotency-Key must have 1 to {IDEMPOTENCY_KEY_BYTES} bytes");
            return Err(Code::InvalidField.because(message).with_field("Idempotency-Key"));
        }
        Ok(Self { header: header.to_vec(), request: Sha256::new_with_prefix(head).chain_update([0]) })
    }

    pub fn add(&mut self, body: &[u8]) {
        self.request.update(body);
    }

    /// Both hashes are keyed, since the body can hold a password.
    fn finish(self, secret: &Secret, workspace: &WorkspaceName) -> Hashes {
        let hash = |key: &[u8]| {
            secret.digest("idempotency key", &[workspace.as_str().as_bytes(), &[0], key].concat())
        };
        let key = unquoted(&self.header);
        Hashes {
            key: hash(&key),
            key_in_format_1: (key != self.header).then(|| hash(&self.header)),
            request: secret.digest("request", &self.request.finalize()),
        }
    }
}

/// The standard has the key in quotes, as a string of RFC 8941. Most clients send it bare.
fn unquoted(header: &[u8]) -> Vec<u8> {
    let [b'"', inner @ .., b'"'] = header else { return header.to_vec() };
    let (mut key, mut is_escaped) = (Vec::new(), false);
    for &byte in inner {
        is_escaped = byte == b'\\' && !is_escaped;
        if !is_escaped {
            key.push(byte);
        }
    }
    key
}

#[derive(Clone, Copy)]
struct Hashes {
    key: [u8; 32],
    /// Format 1 stored a quoted key with its quotes, and a repeat of such a request must still find it.
    key_in_format_1: Option<[u8; 32]>,
    request: [u8; 32],
}

/// A job, and all that is committed with it.
struct Submission<'a> {
    caller: &'a Caller,
    job: &'a Job,
    file: Option<(&'a Upload, &'a Manifest)>,
    hashes: Option<Hashes>,
    quota: Option<Quota>,
}

enum Verdict {
    Accepted,
    /// The same request has made this job already.
    Repeated(Box<Job>),
    OverQuota(SubmitError),
}

impl Jobs<'_> {
    /// Refuses a job that could not be stored, or would join too long a queue in these lanes.
    pub(super) async fn check_capacity(self, lanes: &[Lane]) -> Result<()> {
        if self.0.backlog.in_lanes(&self.0.bus, lanes).await? >= self.0.settings.max_backlog {
            return Err(Code::Overloaded
                .because("the queue is full: try again when workers have caught up")
                .into());
        }
        Ok(self.0.db.store().check_room()?)
    }

    /// For [`Job::config_version`]. Whoever has seen that a campaign is gone gets the version of its deletion.
    pub(super) async fn config_version(self) -> Result<u64> {
        Ok(site_config::version(&self.0.db, Consistency::Serializable).await?.number)
    }

    pub(super) fn checked_callback(self, url: Option<&str>) -> Result<Option<String>, Problem> {
        let checked = url.map(|url| self.0.settings.webhook_addresses.check_url(url)).transpose();
        checked.map(|url| url.map(String::from)).map_err(|problem| problem.with_field("callbackUrl"))
    }

    /// Makes the job durable and queues it. Gives the earlier job instead, if this request has made one.
    pub(super) async fn submit(
        self,
        caller: &Caller,
        mut job: Job,
        file: Option<(&Upload, &Manifest)>,
        fingerprint: Option<Fingerprint>,
    ) -> Result<Job, SubmitError> {
        let hashes =
            fingerprint.map(|fingerprint| fingerprint.finish(&self.0.credentials.secret, &caller.workspace));
        job.idempotency = hashes.map(|hashes| hashes.key);
        let makes_links = file.is_none_or(|(_, manifest)| manifest.mode != Mode::Update);
        let quota = caller.key().and_then(Quota::of).filter(|_| makes_links);
        let submission = Submission { caller, job: &job, file, hashes, quota };
        match self.0.db.transact(&caller.actor, async |tx| submission.write(&tx).await).await? {
            Verdict::Accepted => {
                self.publish(&job).await;
                Ok(job)
            }
            Verdict::Repeated(earlier) => {
                // The first request may have been dropped between its commit and its message, when its client hung up.
                if earlier.id.is_single() && earlier.status == JobStatus::Queued {
                    self.publish(&earlier).await;
                }
                Ok(*earlier)
            }
            Verdict::OverQuota(refusal) => Err(refusal),
        }
    }

    /// For a single link whose job is not stored by [`Self::submit`].
    pub(super) async fn take_from_quota(self, caller: &Caller, job: &Job) -> Result<(), SubmitError> {
        let Some(quota) = caller.key().and_then(Quota::of) else { return Ok(()) };
        let take = self.0.db.transact(&caller.actor, async |tx| {
            tx.lock(&quota.key()).await;
            take_links(&tx, &quota, 1, job).await
        });
        take.await?
    }

    /// The job is safe in the store whether or not this works: a sweep publishes what is missing.
    pub(crate) async fn publish(self, job: &Job) {
        if let Err(error) = self.0.bus.publish_chunks(job, 0..job.chunks).await {
            tracing::warn!(%error, job = %job.id, "a job is stored, and waits for the queue");
        }
    }
}

async fn take_links(
    tx: &Transaction,
    quota: &Quota,
    links: u32,
    job: &Job,
) -> Result<Result<(), SubmitError>> {
    let stored = tx.get(&quota.key()).await?;
    let corrected = stored.and_then(|used| corrected_for_clock(used, job.created_at));
    // A correction is committed even if the job is refused, so that the quota refills from now.
    if let Some(corrected) = &corrected {
        tx.put(&quota.key(), corrected);
    }
    let taken = quota.take(corrected.or(stored), links, job.created_at);
    Ok(taken.map(|used| tx.put(&quota.key(), &used)).map_err(|wait| {
        let (problem, retry_after) = quota.refusal(links, wait);
        SubmitError::OverQuota { problem, retry_after }
    }))
}

impl Submission<'_> {
    async fn write(&self, tx: &Transaction) -> Result<Verdict> {
        let job = self.job;
        if let Some(quota) = &self.quota {
            tx.lock(&quota.key()).await;
        }
        if tx.is_retry() && tx.get_serializable(&keys::job(&job.workspace, job.id)).await?.is_some() {
            jobs::wait_for_marker(tx, job.id).await?;
            return Ok(Verdict::Accepted);
        }
        if let Some(earlier) = self.earlier_job(tx).await? {
            jobs::wait_for_marker(tx, earlier.id).await?;
            return Ok(Verdict::Repeated(Box::new(earlier)));
        }
        let links = job.total * self.file.map_or(1, |(_, manifest)| manifest.layout.links_in_a_row() as u32);
        if let Some(quota) = &self.quota
            && let Err(refusal) = take_links(tx, quota, links, job).await?
        {
            return Ok(Verdict::OverQuota(refusal));
        }
        if let Some(Hashes { key, request, .. }) = self.hashes {
            tx.put(&keys::idempotency(&key), &IdempotencyRecord { request, job: job.id });
        }
        if let Some((upload, manifest)) = self.file {
            upload.complete(tx).await?;
            tx.put(&keys::manifest(job.id), manifest);
            let mut after = audited(job);
            after["campaign"] = manifest.defaults.campaign.as_ref().map(ToString::to_string).into();
            let auditor = Auditor::of_job(&self.caller.actor, job);
            auditor.put(tx, Some(&job.workspace), Action::JobSubmitted, job.id, Values::of_new(after));
        }
        jobs::put_new(tx, job);
        Ok(Verdict::Accepted)
    }

    async fn earlier_job(&self, tx: &Transaction) -> Result<Option<Job>> {
        let Some(hashes) = self.hashes else { return Ok(None) };
        let mut key = keys::idempotency(&hashes.key);
        if let (None, Some(hash)) = (tx.get(&key).await?, &hashes.key_in_format_1) {
            key = keys::idempotency(hash);
        }
        let Some(earlier) = tx.get(&key).await? else { return Ok(None) };
        if earlier.request != hashes.request {
            let message = "this Idempotency-Key came with another route, other options or another body";
            return Err(Code::IdempotencyKeyReused.because(message).with_field("Idempotency-Key").into());
        }
        // The two records are written together and erased together, and either commit may be half done.
        let job = tx.get_serializable(&keys::job(&self.job.workspace, earlier.job)).await?;
        if job.is_none() && tx.get_serializable(&key).await?.is_some_and(|now| now != earlier) {
            return Err(Error::unavailable("another request has just taken this Idempotency-Key"));
        }
        Ok(job)
    }
}

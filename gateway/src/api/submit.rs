//! What single links and bulk jobs have in common on their way in.

use std::time::Duration;

use http::HeaderMap;
use linkmill_model::job::{Job, Manifest};
use linkmill_model::{Code, Problem};
use linkmill_store::{Admission, Idempotency, Sealed, Upload};
use sha2::{Digest, Sha256};

use super::Answer;
use super::caller::Caller;
use super::error::ApiError;
use crate::app::App;

const KEY_BYTES: usize = 255;

/// An `Idempotency-Key`, and a running hash of the request that it came with.
pub struct Fingerprint {
    key: [u8; 32],
    request: Sha256,
}

impl Fingerprint {
    /// `None` without the header. `head` is all of the request that matters, apart from its body.
    pub fn begin(
        app: &App,
        caller: &Caller,
        headers: &HeaderMap,
        head: impl FnOnce() -> String,
    ) -> Result<Option<Self>, Problem> {
        let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
        if !(1..=KEY_BYTES).contains(&key.len()) {
            return Err(
                Code::InvalidField.because(format!("Idempotency-Key must have 1 to {KEY_BYTES} bytes"))
            );
        }
        let key = app.credentials.secret.digest(
            "idempotency key",
            &[caller.workspace.as_str().as_bytes(), &[0], key.as_bytes()].concat(),
        );
        Ok(Some(Self { key, request: Sha256::new_with_prefix(head()).chain_update([0]) }))
    }

    pub fn add(&mut self, body: &[u8]) {
        self.request.update(body);
    }

    /// Keyed, since the body can hold a password.
    fn finish(self, app: &App) -> Idempotency {
        Idempotency {
            key: self.key,
            request: app.credentials.secret.digest("request", &self.request.finalize()),
        }
    }
}

pub fn checked_callback(app: &App, url: Option<&str>) -> Result<Option<String>, Problem> {
    url.map(|url| app.settings.webhook_addresses.check_url(url).map(String::from)).transpose()
}

/// Makes the job durable and queues it. Gives the earlier job instead, if this request has made one.
pub async fn submit(
    app: &App,
    caller: &Caller,
    job: Job,
    input: Option<(&Upload, &Manifest)>,
    fingerprint: Option<Fingerprint>,
) -> Answer<Job> {
    let (rows, makes_links) =
        (job.total, input.is_none_or(|(_, manifest)| manifest.mode != linkmill_model::job::Mode::Update));
    let quota = caller.quota().filter(|_| makes_links);
    let admission = Admission { idempotency: fingerprint.map(|fingerprint| fingerprint.finish(app)), quota };
    match app.db.jobs().seal(job, input, admission).await? {
        Sealed::New(job) => {
            publish(app, &job).await;
            Ok(job)
        }
        Sealed::Earlier(job) => Ok(job),
        Sealed::OverQuota(wait) => {
            let per_day = quota.map_or(0, |quota| quota.links_per_day.get());
            let why = if wait == Duration::MAX { "can never fit" } else { "do not fit what is left of" };
            let problem = Code::QuotaExceeded
                .because(format!("{rows} rows {why} this key's quota of {per_day} links a day"));
            Err(ApiError::retry_after(problem, wait.min(Duration::from_hours(24))))
        }
    }
}

/// The job is safe in the store whether or not this works: a sweep publishes what is missing.
pub async fn publish(app: &App, job: &Job) {
    if let Err(error) = app.bus.publish_chunks(job, 0..job.chunks).await {
        tracing::warn!(%error, job = %job.id, "a job is stored, and waits for the queue");
    }
}

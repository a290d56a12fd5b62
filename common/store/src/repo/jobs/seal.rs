//! The commit that makes a job exist.

use std::time::Duration;

use linkmill_model::Code;
use linkmill_model::job::{Job, Manifest};

use super::{KeyUse, Open, Upload, key_use_slot, manifest_slot, open_slot, slot};
use crate::Result;
use crate::repo::{Jobs, Quota};
use crate::transaction::Transaction;

/// Keyed hashes of an `Idempotency-Key` with its workspace, and of the request that it came with.
#[derive(Clone, Copy)]
pub struct Idempotency {
    pub key: [u8; 32],
    pub request: [u8; 32],
}

/// What a job has to pass.
#[derive(Clone, Copy, Default)]
pub struct Admission {
    pub idempotency: Option<Idempotency>,
    pub quota: Option<Quota>,
}

pub enum Sealed {
    New(Job),
    /// The same request has made this job already.
    Earlier(Job),
    /// The job would fit after this long; `Duration::MAX` if never.
    OverQuota(Duration),
}

pub(super) fn put_new(tx: &mut Transaction<'_>, job: &Job) {
    tx.put(&slot(&job.workspace, job.id), job);
    tx.put(&open_slot(job.id), &Open(job.workspace.clone(), job.id));
}

impl Jobs<'_> {
    pub async fn seal(
        self,
        mut job: Job,
        input: Option<(&Upload, &Manifest)>,
        admission: Admission,
    ) -> Result<Sealed> {
        job.idempotency = admission.idempotency.map(|idempotency| idempotency.key);
        let _turn = match &admission.quota {
            Some(quota) => Some(self.0.turn(&quota.slot()).await),
            None => None,
        };
        let mut tx = self.0.transaction();
        loop {
            if let Some(Idempotency { key, request }) = admission.idempotency {
                match tx.get(&key_use_slot(&key)).await? {
                    None => tx.put(&key_use_slot(&key), &KeyUse { request, job: job.id }),
                    Some(earlier) if earlier.request == request => {
                        return Ok(Sealed::Earlier(self.get(&job.workspace, earlier.job).await?));
                    }
                    Some(_) => {
                        let message =
                            "this Idempotency-Key came with another route, other options or another body";
                        return Err(Code::IdempotencyKeyReused.because(message).into());
                    }
                }
            }
            if let Some(quota) = &admission.quota
                && let Some(wait) = quota.take(&mut tx, job.total, job.created_at).await?
            {
                return Ok(Sealed::OverQuota(wait));
            }
            if let Some((upload, manifest)) = input {
                upload.complete(&mut tx).await?;
                tx.put(&manifest_slot(job.id), manifest);
            }
            tx.expect_absent(&slot(&job.workspace, job.id));
            put_new(&mut tx, &job);
            // An adapter that sends a commit twice finds the first one in its way.
            if tx.commit().await? || self.find(&job.workspace, job.id).await?.is_some() {
                return Ok(Sealed::New(job));
            }
        }
    }
}

//! Making one link: a job of one row, which the request waits for.

use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_model::api::{JobView, LinkView, NewLink};
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::{Code, Defaults, Draft, LinkId, SiteConfig, Time};
use linkmill_store::Result;

use super::Jobs;
use super::submit::{Fingerprint, SubmitError};
use crate::caller::Caller;
use crate::links::Links;
use crate::parts::waiters::Waiter;
use crate::passwords;

const WAIT: Duration = Duration::from_secs(5);

pub enum SingleLink {
    Created(LinkView),
    Existing(LinkView),
    /// The job is safe, and its result is not known yet.
    Pending(Box<JobView>),
}

impl Jobs<'_> {
    /// Queues the link, and waits a few seconds for it if `wait` says so.
    pub async fn submit_link(
        self,
        caller: &Caller,
        new: NewLink,
        fingerprint: Option<Fingerprint>,
        wait: bool,
    ) -> Result<SingleLink, SubmitError> {
        let callback_url = self.checked_callback(new.callback_url.as_deref())?;
        let (mut draft, now) = (Draft::new(new.values, &Defaults::default())?, self.0.clock.now());
        // The repeat of a request that once passed must get its first answer, whatever has changed since.
        if fingerprint.is_none() {
            self.check_early(caller, &mut draft, now).await?;
        }
        self.check_capacity(&[Lane::Instant]).await?;
        if let Some(password) = new.password {
            draft.password_hash = Some(passwords::hash(&self.0.permits, &password).await?);
        }

        let config_version = if draft.campaign.is_some() { self.config_version().await? } else { 0 };
        let config = self.0.config.peek().clone();
        let (mut key_prefixes, own) =
            (config.key_prefixes(&caller.workspace), config.site.stored_form(draft.domain.clone()));
        key_prefixes.retain(|(domain, _)| *domain == own);
        let task = Task::Link { draft: Box::new(draft), outcome: None };
        let mut job = Job::new(JobId::single(&self.0.clock), caller.workspace.clone(), task, 1, 1, now);
        (job.callback_url, job.config_version) = (callback_url, config_version);
        (job.key_prefixes, job.submitted_by) = (key_prefixes, Some(caller.actor.to_string()));
        // Before the job is published, since a worker can finish it at once.
        let mut waiter = self.0.waiters.register(job.id);
        if wait && fingerprint.is_none() {
            return self.send_in_message(caller, job, &waiter).await;
        }
        let mut job = self.submit(caller, job, None, fingerprint).await?;
        if !wait {
            return Ok(SingleLink::Pending(Box::new(self.view_of_new(&job))));
        }
        if job.id != waiter.job {
            // An earlier request with the same `Idempotency-Key` has made the job.
            waiter = self.0.waiters.register(job.id);
        }
        // The job is safe by now, so a store that fails is no reason for the client to send it again.
        if let Ok(later) = self.until_ended(&waiter, job.clone(), WAIT).await {
            job = later;
        }
        Ok(self.result_of(caller, &job).await?)
    }

    /// See `in_message.rs`.
    async fn send_in_message(
        self,
        caller: &Caller,
        mut job: Job,
        waiter: &Waiter<'_>,
    ) -> Result<SingleLink, SubmitError> {
        self.take_from_quota(caller, &job).await?;
        job.is_unmarked = true;
        // After an error the message may still have gone out, so the job is stored then too.
        if self.0.bus.publish_job(&job).await.is_ok()
            && let Ok(later) = self.until_ended(waiter, job.clone(), WAIT).await
        {
            job = later;
        }
        let result = self.result_of(caller, &job).await?;
        if !matches!(result, SingleLink::Pending(_)) {
            return Ok(result);
        }
        Ok(self.result_of(caller, &self.store_as_open(&caller.actor, &job).await?).await?)
    }

    /// Spares the caller a job that is bound to fail. The worker decides for good.
    async fn check_early(self, caller: &Caller, draft: &mut Draft, now: Time) -> Result<()> {
        let mut check = |config: &SiteConfig| {
            config.place(&caller.workspace, draft)?;
            config.admit(&caller.workspace, draft, now)
        };
        // This gateway's copy may lack a domain that was added a moment ago.
        if check(&self.0.config.peek()).is_err() {
            check(&*self.0.config.fresh().await?)?;
        }
        Ok(())
    }

    async fn result_of(self, caller: &Caller, job: &Job) -> Result<SingleLink> {
        let read = async |id: &LinkId| {
            let link = Links(self.0).find_by_id(caller, id).await?;
            Links(self.0).view(id.clone(), link, false).await
        };
        let result = match &job.task {
            Task::Link { outcome: Some(outcome), .. } => match (outcome, outcome.links()) {
                (Outcome::Failed(problem), _) => return Err(problem.clone().into()),
                (Outcome::Created(id), _) => read(id).await.ok().map(SingleLink::Created),
                (_, [id, ..]) => read(id).await.ok().map(SingleLink::Existing),
                (_, []) => return Err(Code::Conflict.because("the link's job was canceled").into()),
            },
            _ => None,
        };
        Ok(result.unwrap_or_else(|| SingleLink::Pending(Box::new(self.view_of_new(job)))))
    }
}

//! Jobs, from their submission to their erasure.

mod earlier;
mod erase;
mod file;
mod in_message;
mod listing;
mod options;
mod progress;
mod quota;
mod replays;
mod result_parts;
mod results;
mod single_link;
mod stalled;
mod submit;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::Order;
use linkmill_model::api::{CallbackView, JobSize, JobView};
use linkmill_model::job::{Job, JobId, JobKind};
use linkmill_model::webhook::{Delivery, DeliveryId, EndpointId};
use linkmill_model::{Problem, WorkspaceName};
use linkmill_store::{Page, PageRequest, Result, Scan, keys};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

pub use self::earlier::KeptLinks;
pub use self::file::FileUpload;
pub use self::results::JobResults;
pub use self::single_link::SingleLink;
pub use self::stalled::StallWatch;
pub use self::submit::{Fingerprint, SubmitError};
use crate::caller::Caller;
use crate::context::Context;
use crate::parts::waiters::Waiter;

const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Announcements can be lost, so those who wait also look for themselves.
const POLL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Jobs<'a>(pub(crate) &'a Arc<Context>);

/// Nothing of its rows, which an erasure would have to find.
fn audited(job: &Job) -> Value {
    json!({"kind": job.summary().kind, "name": job.name, "rows": job.total})
}

impl Jobs<'_> {
    /// Newest first.
    pub async fn list(
        self,
        caller: &Caller,
        only: Option<JobSize>,
        page: PageRequest,
    ) -> Result<Page<JobView>> {
        let shards = match only {
            None => JobId::ALL_SHARDS,
            Some(JobSize::Bulk) => JobId::BULK_SHARDS,
            Some(JobSize::Single) => JobId::SINGLE_SHARDS,
        };
        let all = Scan::new(&self.0.db, keys::jobs(&caller.workspace, shards), Order::Descending, page.after);
        let Page { items, next } = all.page(page.limit).await?;
        Ok(Page { items: self.views(&items).await?, next })
    }

    /// The job once it has ended, or as it is after `wait`.
    pub async fn get(self, caller: &Caller, id: JobId, wait: Duration) -> Result<JobView> {
        let waiter = self.0.waiters.register(id);
        let job = self.find(&caller.workspace, id).await?;
        self.answer_with(self.until_ended(&waiter, job, wait.min(LONGEST_WAIT)).await?).await
    }

    async fn find(self, workspace: &WorkspaceName, id: JobId) -> Result<Job> {
        Ok(self.0.db.get(&keys::job(workspace, id)).await?.ok_or_else(|| Problem::not_found("job"))?)
    }

    /// It also returns when the time is up, or the process is told to stop.
    async fn until_ended(self, waiter: &Waiter<'_>, mut job: Job, longest: Duration) -> Result<Job> {
        let deadline = Instant::now() + longest;
        let mut has_heard = false;
        while !job.status.has_ended() && Instant::now() < deadline && !self.0.stopping.is_cancelled() {
            tokio::select! {
                biased;
                () = waiter.announced(), if !has_heard => has_heard = true,
                () = sleep_until(deadline.min(Instant::now() + POLL)) => {}
            }
            match self.0.db.get(&keys::job(&job.workspace, job.id)).await? {
                Some(stored) => job = stored,
                // It is still in its message.
                None if job.is_unmarked => {}
                None => return Err(Problem::not_found("job").into()),
            }
        }
        Ok(job)
    }

    async fn answer_with(self, job: Job) -> Result<JobView> {
        let view = self.views(&[job]).await?.swap_remove(0);
        // Whoever learns here that links have changed must find them changed on this gateway.
        if view.status.has_ended() && !matches!(view.kind, JobKind::Single | JobKind::Create) {
            self.0.changes.catch_up().await;
        }
        Ok(view)
    }

    /// With the state of their callbacks.
    async fn views(self, jobs: &[Job]) -> Result<Vec<JobView>> {
        let called_back = jobs.iter().filter(|job| job.callback_url.is_some() && job.status.has_ended());
        let key = |job: &Job| {
            keys::delivery(&job.workspace, DeliveryId { job: job.id, endpoint: EndpointId::CALLBACK })
        };
        let deliveries = self.0.db.get_many(called_back.map(key).collect()).await?;
        let delivery_of = |job: &Job| deliveries.iter().flatten().find(|delivery| delivery.id.job == job.id);
        Ok(jobs.iter().map(|job| self.view(job, delivery_of(job))).collect())
    }

    /// For the answer to a submission, which does not look for the callback's delivery.
    pub(crate) fn view_of_new(self, job: &Job) -> JobView {
        self.view(job, None)
    }

    fn view(self, job: &Job, delivery: Option<&Delivery>) -> JobView {
        let callback = job.callback_url.clone().map(|url| CallbackView::new(url, delivery));
        JobView { callback, ..JobView::new(job.summary(), &self.0.config.peek().site) }
    }
}

//! The job that erases a recipient. Every step can be repeated. The links go last, since the other steps
//! know some records only by them.

use std::time::Duration;

use linkmill_model::api::JobView;
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{Link, LinkId, Problem, RefDigest, WorkspaceName};
use linkmill_store::records::AuditedLink;
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Error, Result, keys};

use super::rows::Traces;
use super::{Recipients, checked};
use crate::audit::{Audit, Auditor};
use crate::caller::Caller;
use crate::conversions::Conversions;
use crate::jobs::Jobs;
use crate::links::Links;
use crate::parts::chunk_steps::put_with_event;
use crate::webhooks::Deliveries;

const LOOK_AT_EARLIER_JOBS_EVERY: Duration = Duration::from_millis(250);
/// A wrongly chosen column can give one ref to millions of links, which would not fit in memory together.
const LINKS_IN_A_ROUND: usize = 10_000;

impl Recipients<'_> {
    pub async fn begin_erasure(self, caller: &Caller, reference: &str) -> Result<JobView> {
        let recipient = Some(RefDigest::of(checked(reference)?));
        let open = jobs::read_open(&self.0.db, &jobs::open_in(&self.0.db, &caller.workspace).await?).await?;
        let earlier_jobs = open.iter().filter(|job| !job.task.is_removal()).map(|job| job.id).collect();
        let task = Task::EraseRecipient { recipient, earlier_jobs };
        let job =
            Job::new(JobId::bulk(&self.0.clock), caller.workspace.clone(), task, 1, 1, self.0.clock.now());
        let store = self.0.db.transact(&caller.actor, async |tx| {
            if !tx.is_retry() || tx.get_serializable(&keys::job(&job.workspace, job.id)).await?.is_none() {
                jobs::put_new(&tx, &job);
                let auditor = Auditor::of_job(&caller.actor, &job);
                auditor.put(&tx, Some(&job.workspace), Action::RecipientErased, job.id, Values::NONE);
            }
            Ok(())
        });
        store.await?;
        Jobs(self.0).publish(&job).await;
        Ok(Jobs(self.0).view_of_new(&job))
    }

    /// True once the jobs that were accepted before the erasure have ended. Until then, it waits a moment.
    pub async fn wait_for_earlier_jobs(self, job: &Job) -> Result<bool> {
        let Task::EraseRecipient { earlier_jobs, .. } = &job.task else { return Ok(true) };
        let keys = earlier_jobs.iter().map(|id| keys::job(&job.workspace, *id)).collect();
        let have_ended = self.0.db.get_many(keys).await?.iter().flatten().all(|job| job.status.has_ended());
        if !have_ended {
            tokio::time::sleep(LOOK_AT_EARLIER_JOBS_EVERY).await;
        }
        Ok(have_ended)
    }

    /// Does the erasure's work, and ends its job.
    pub async fn erase(self, job: &Job) -> Result<()> {
        let Task::EraseRecipient { recipient: Some(recipient), .. } = &job.task else { return Ok(()) };
        let (workspace, config) = (&job.workspace, self.0.config.peek().clone());
        let (mut all, mut erased) = (Links(self.0).with_ref(workspace, *recipient), 0);
        loop {
            let (mut traces, mut links) = (Traces::new(*recipient), Vec::new());
            while links.len() < LINKS_IN_A_ROUND
                && let Some(found) = all.next().await?
            {
                for (id, link) in found {
                    traces.add(link.all_ids(&id), &config.site);
                    // A job may have given it the ref after its entries were written.
                    if link.history.is_some() || link.origin.job.is_single() {
                        Audit(self.0).forget_link(workspace, AuditedLink::of(&link)).await?;
                    }
                    links.push(id);
                }
            }
            self.erase_round(workspace, *recipient, &traces, &links).await?;
            erased += links.len();
            if links.len() < LINKS_IN_A_ROUND {
                // This comes after the links are deleted, since until then an edit could write another entry.
                Audit(self.0).forget_ref(workspace, *recipient).await?;
                return self.end(job, erased as u32).await;
            }
        }
    }

    async fn erase_round(
        self,
        workspace: &WorkspaceName,
        recipient: RefDigest,
        traces: &Traces,
        links: &[LinkId],
    ) -> Result<()> {
        self.blank_rows(workspace, traces).await?;
        Deliveries(self.0).blank_results(workspace, |result| traces.are_in_result(result)).await?;
        Conversions(self.0).forget(workspace, recipient).await?;
        let is_still_theirs = |link: &Link| {
            if recipient.is_of(link.reference.as_deref()) { Ok(()) } else { Err(Problem::not_found("link")) }
        };
        for id in links {
            match Links(self.0).delete_if(&Actor::System, None, id, is_still_theirs).await {
                Ok(()) | Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn end(self, job: &Job, links: u32) -> Result<()> {
        let ended = self.0.db.transact(&Actor::System, async |tx| {
            let stored = tx.get(&keys::job(&job.workspace, job.id)).await?;
            let Some(mut job) = stored.filter(|job| !job.status.has_ended()) else { return Ok(None) };
            job.task = Task::EraseRecipient { recipient: None, earlier_jobs: Vec::new() };
            (job.total, job.counts.updated) = (links, links);
            job.finish(0, &[], self.0.clock.now());
            tx.put(&keys::unpurged_erasures(), &(tx.get(&keys::unpurged_erasures()).await?.unwrap_or(0) + 1));
            put_with_event(&tx, &job).await
        });
        Jobs(self.0).announce(ended.await?);
        Ok(())
    }

    /// Has the store rewrite its files if anyone has been erased since it last did. True if it did.
    pub async fn purge_if_needed(self) -> Result<bool> {
        let (db, key) = (&self.0.db, keys::unpurged_erasures());
        let Some(erasures) = db.get(&key).await? else { return Ok(false) };
        db.store().purge().await?;
        let note = db.transact(&Actor::System, async |tx| {
            if tx.get(&key).await? == Some(erasures) {
                tx.delete(&key);
            }
            Ok(true)
        });
        note.await
    }
}

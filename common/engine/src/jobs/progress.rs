//! A job's steps, each a conditional change of its record.

use std::sync::Arc;

use linkmill_model::api::JobView;
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{ChunkMessage, Job, JobId, Task};
use linkmill_model::{Code, Time, WorkspaceName};
use linkmill_store::records::{JobEnded, Outcomes};
use linkmill_store::{Actor, Record, Result, Transaction, keys};

use super::{Jobs, audited, listing};
use crate::audit::entries_of_single_link;
use crate::caller::Caller;
use crate::parts::chunk_steps::{ChunkStep, StepDone, StepKind, put_with_event};
use crate::parts::created_links::CreatedLink;
use crate::parts::shared_commits::SharedChange;

impl Jobs<'_> {
    /// Marks a chunk started, and tells how often it now has been. `None` if nothing is left to do for it.
    pub async fn start_chunk(self, chunk: &ChunkMessage) -> Result<Option<(Job, u32)>> {
        Ok(self.step(chunk, StepKind::Start).await?.started)
    }

    /// The same, but `None` also if another worker has started it.
    pub async fn start_chunk_if_unstarted(self, chunk: &ChunkMessage) -> Result<Option<(Job, u32)>> {
        Ok(self.step(chunk, StepKind::StartIfUnstarted).await?.started)
    }

    async fn step(self, chunk: &ChunkMessage, kind: StepKind) -> Result<StepDone> {
        let step = ChunkStep { chunk: chunk.clone(), now: self.0.clock.now(), kind };
        self.0.chunk_steps.commit(&self.0.db, &keys::job(&chunk.workspace, chunk.job), step).await
    }

    pub async fn needs_chunk(self, chunk: &ChunkMessage) -> Result<bool> {
        Ok(self
            .0
            .db
            .get(&keys::job(&chunk.workspace, chunk.job))
            .await?
            .is_some_and(|job| job.needs(chunk.chunk)))
    }

    /// Leaves a started chunk to another worker, without counting that against it.
    pub async fn release_chunk(self, chunk: &ChunkMessage) -> Result<()> {
        let release = |_: &Transaction, job: &mut Job, _| job.release(chunk.chunk).then_some(());
        self.advance(&Actor::System, &chunk.workspace, chunk.job, release).await.map(drop)
    }

    /// Commits a chunk's results with the job's progress, unless it has results already. True if that ended the job.
    pub async fn finish_chunk(
        self,
        job: &Job,
        chunk: &ChunkMessage,
        outcomes: &Arc<Outcomes>,
        created: &[CreatedLink],
    ) -> Result<bool> {
        let record = matches!(job.task, Task::Rows { .. }).then(|| outcomes.encode());
        let kind = StepKind::Finish { outcomes: Arc::clone(outcomes), record };
        if !chunk.job.is_single() {
            return Ok(self.announce(self.step(chunk, kind).await?.ended));
        }
        // A single link's job has no other steps to share a commit with, and is as this worker has left it.
        let step = [Arc::new(ChunkStep { chunk: chunk.clone(), now: self.0.clock.now(), kind })];
        let config = self.0.config.peek().clone();
        let mut entries =
            Vec::from_iter(created.iter().flat_map(|link| entries_of_single_link(job, link, &config)));
        // DynamoDB bills every item of a commit double, so there they are written before the job's end.
        if !self.0.db.store().is_local() && !entries.is_empty() {
            self.0.db.store().insert(std::mem::take(&mut entries)).await?;
        }
        let finish = self.0.db.transact(&Actor::System, async |tx| {
            for entry in &entries {
                tx.insert(entry).await?;
            }
            if self.lists_with_results(chunk, created) {
                listing::add_as_new_page(&tx, chunk, created).await?;
            }
            tx.guess(&keys::job(&chunk.workspace, chunk.job), Some(job));
            ChunkStep::apply(&tx, &step).await
        });
        Ok(self.announce(finish.await?.pop().and_then(|done| done.ended)))
    }

    /// A job that has ended stays as it is.
    pub async fn cancel(self, caller: &Caller, id: JobId) -> Result<JobView> {
        let job = self.find(&caller.workspace, id).await?;
        if job.task.is_removal() && !job.status.has_ended() {
            return Err(Code::Conflict
                .because("the deletion of a campaign, or the erasure of a recipient, cannot be canceled")
                .into());
        }
        let auditor = self.0.auditor(caller);
        let cancel = |tx: &Transaction, job: &mut Job, now| {
            if !job.is_being_canceled() {
                let values = Values::of_removed(audited(job));
                auditor.put(tx, Some(&caller.workspace), Action::JobCanceled, id, values);
            }
            job.cancel(now);
            Some(())
        };
        let job = match self.advance(&caller.actor, &caller.workspace, id, cancel).await? {
            Some((job, ())) => job,
            None => self.find(&caller.workspace, id).await?,
        };
        self.answer_with(job).await
    }

    /// Ends a job of which nothing more can be processed.
    pub async fn fail(self, workspace: &WorkspaceName, id: JobId) -> Result<()> {
        let fail = |_: &Transaction, job: &mut Job, now| {
            job.fail(now);
            Some(())
        };
        self.advance(&Actor::System, workspace, id, fail).await.map(drop)
    }

    /// Changes a job and announces it if that ends it. `None` if it had ended, or `change` gives `None`.
    pub(super) async fn advance<T>(
        self,
        actor: &Actor,
        workspace: &WorkspaceName,
        id: JobId,
        change: impl Fn(&Transaction, &mut Job, Time) -> Option<T>,
    ) -> Result<Option<(Job, T)>> {
        let advanced = self.0.db.transact(actor, async |tx| {
            let job = tx.get(&keys::job(workspace, id)).await?;
            let Some(mut job) = job.filter(|job| !job.status.has_ended()) else { return Ok(None) };
            let Some(answer) = change(&tx, &mut job, self.0.clock.now()) else { return Ok(None) };
            let ended = put_with_event(&tx, &job).await?;
            Ok(Some((job, answer, ended)))
        });
        let Some((job, answer, ended)) = advanced.await? else { return Ok(None) };
        self.announce(ended);
        Ok(Some((job, answer)))
    }

    /// True if there was an end to announce.
    pub(crate) fn announce(self, ended: Option<JobEnded>) -> bool {
        ended.inspect(|ended| self.0.bus.announce(ended)).is_some()
    }
}

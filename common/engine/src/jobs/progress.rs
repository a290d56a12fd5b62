//! A job's steps, each one conditional commit of its record.

use linkmill_model::api::JobView;
use linkmill_model::job::{ChunkMessage, Job, JobId, Outcome, Task};
use linkmill_model::webhook::Event;
use linkmill_model::{Code, LinkGroup, Time, WorkspaceName};
use linkmill_store::records::{JobEnded, ListPage, Outcomes};
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Record, Result, Transaction, keys};

use super::Jobs;
use crate::caller::Caller;
use crate::parts::created_links::CreatedLink;

/// Writes a job that was open. If it has now ended, the event for its webhooks is committed with it.
pub async fn put_with_event(tx: &Transaction, job: &Job) -> Result<Option<JobEnded>> {
    jobs::put(tx, job);
    if !job.status.has_ended() {
        return Ok(None);
    }
    let workspace = job.workspace.clone();
    let has_event = job.callback_url.is_some()
        || tx.get(&keys::workspace(&workspace)).await?.is_some_and(|workspace| workspace.endpoints > 0);
    if has_event {
        let event = Event {
            workspace: workspace.clone(),
            job: job.summary(),
            callback_url: job.callback_url.clone(),
        };
        tx.put(&keys::event(job.id), &event);
    }
    Ok(Some(JobEnded { workspace, job: job.id, has_event }))
}

impl Jobs<'_> {
    /// Marks a chunk started, and tells how often it now has been. `None` if nothing is left to do for it.
    pub async fn start_chunk(self, chunk: &ChunkMessage) -> Result<Option<(Job, u32)>> {
        self.advance(&Actor::System, &chunk.workspace, chunk.job, |job, now| job.start(chunk.chunk, now))
            .await
    }

    /// Leaves a started chunk to another worker, without counting that against it.
    pub async fn release_chunk(self, chunk: &ChunkMessage) -> Result<()> {
        let release = |job: &mut Job, _| job.release(chunk.chunk).then_some(());
        self.advance(&Actor::System, &chunk.workspace, chunk.job, release).await.map(drop)
    }

    /// Commits a chunk's results with the job's progress and the workspace's list, unless it has
    /// results already. True if that ended the job.
    pub async fn finish_chunk(
        self,
        chunk: &ChunkMessage,
        outcomes: &[Outcome],
        created: &[CreatedLink],
    ) -> Result<bool> {
        let results = Outcomes(outcomes.to_vec()).encode();
        let page = ListPage(created.iter().map(|link| link.id.clone()).collect()).encode();
        let workspace = LinkGroup::of_workspace(&chunk.workspace);
        let ended = self.0.db.transact(&Actor::System, async |tx| {
            let Some(mut job) = tx.get(&keys::job(&chunk.workspace, chunk.job)).await? else {
                return Ok(None);
            };
            if !job.finish(chunk.chunk, outcomes, self.0.clock.now()) {
                return Ok(None);
            }
            if let Task::Rows { .. } = job.task {
                tx.put_encoded(&keys::chunk_results(job.id, chunk.chunk), results.clone());
            }
            if !created.is_empty() {
                tx.put_encoded(&keys::list_page(&workspace, job.id, chunk.chunk), page.clone());
                let imported = created.iter().map(CreatedLink::imported_clicks).sum();
                linkmill_clicks::add_imported(&tx, &workspace, imported).await?;
            }
            put_with_event(&tx, &job).await
        });
        Ok(self.announce(ended.await?))
    }

    /// A job that has ended stays as it is.
    pub async fn cancel(self, caller: &Caller, id: JobId) -> Result<JobView> {
        let job = self.find(&caller.workspace, id).await?;
        if matches!(job.task, Task::DeleteCampaign(_)) && !job.status.has_ended() {
            return Err(Code::Conflict.because("the deletion of a campaign cannot be canceled").into());
        }
        let cancel = |job: &mut Job, now| {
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
        let fail = |job: &mut Job, now| {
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
        change: impl Fn(&mut Job, Time) -> Option<T>,
    ) -> Result<Option<(Job, T)>> {
        let advanced = self.0.db.transact(actor, async |tx| {
            let job = tx.get(&keys::job(workspace, id)).await?;
            let Some(mut job) = job.filter(|job| !job.status.has_ended()) else { return Ok(None) };
            let Some(answer) = change(&mut job, self.0.clock.now()) else { return Ok(None) };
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

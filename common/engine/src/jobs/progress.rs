//! A job's steps, each a conditional change of its record.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use linkmill_backend::Consistency;
use linkmill_model::api::JobView;
use linkmill_model::job::{ChunkMessage, Job, JobId, Task};
use linkmill_model::{Code, Link, LinkGroup, LinkState, Time, WorkspaceName};
use linkmill_store::records::{JobEnded, ListPage, Outcomes};
use linkmill_store::repo::link_lists;
use linkmill_store::{Actor, Record, RecordKey, Result, Transaction, keys, with_retries};

use super::Jobs;
use crate::caller::Caller;
use crate::parts::chunk_steps::{ChunkStep, StepDone, StepKind, put_with_event};
use crate::parts::created_links::CreatedLink;
use crate::parts::shared_commits::SharedChange;

fn workspace_page(chunk: &ChunkMessage) -> RecordKey<ListPage> {
    keys::list_page(&LinkGroup::of_workspace(&chunk.workspace), chunk.job, chunk.chunk)
}

async fn add_to_workspace(tx: &Transaction, chunk: &ChunkMessage, created: &[CreatedLink]) -> Result<()> {
    if created.is_empty() {
        return Ok(());
    }
    let live = created.iter().filter(|link| !link.facts.is_deleted);
    let added = link_lists::add(tx, &workspace_page(chunk), live, CreatedLink::entry).await?;
    let imported = added.iter().map(|link| link.imported_clicks()).sum();
    linkmill_clicks::add_imported(tx, &LinkGroup::of_workspace(&chunk.workspace), imported).await
}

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
        let release = |job: &mut Job, _| job.release(chunk.chunk).then_some(());
        self.advance(&Actor::System, &chunk.workspace, chunk.job, release).await.map(drop)
    }

    /// Whoever sees that a job has ended must find all its links in an export. A remote store could show the page
    /// later than the job in one commit, and DynamoDB would bill both double. So few links are listed with their results.
    fn lists_with_results(self, chunk: &ChunkMessage, created: &[CreatedLink]) -> bool {
        let has_campaign = created.iter().any(|link| link.facts.campaign.is_some());
        chunk.job.is_single() && self.0.db.store().is_local() && !has_campaign
    }

    /// This comes before the campaigns' lists, so that a campaign's deletion which finds the links there can mark them here.
    ///
    /// A page goes once all its links are deleted. If an earlier attempt, or another worker, may have listed
    /// these links, they are read again, so that such a page does not come back.
    pub async fn list_in_workspace(self, chunk: &ChunkMessage, created: &[CreatedLink]) -> Result<()> {
        if created.is_empty() || self.lists_with_results(chunk, created) {
            return Ok(());
        }
        let (db, was_tried) = (&self.0.db, AtomicBool::new(false));
        let list = async |tx: Transaction| {
            let replayed = db.get(&keys::replayed_chunks(chunk.job)).await?;
            if !was_tried.swap(true, Relaxed) && replayed.is_none_or(|it| !it.0.contains(&chunk.chunk)) {
                tx.guess(&workspace_page(chunk), None);
                return add_to_workspace(&tx, chunk, created).await;
            }
            // A worker that died may have left a commit whose page is readable before its filter.
            if let Some(filter) = keys::list_filter(&workspace_page(chunk)) {
                tx.get_serializable(&filter).await?;
            }
            // The page is read before the links. If it has gone, then the deletions that took it can be seen.
            tx.get(&workspace_page(chunk)).await?;
            let keys = Vec::from_iter(created.iter().map(|link| keys::link(&link.id).item));
            let mut live = Vec::new();
            for (link, stored) in created.iter().zip(db.store().get(&keys, Consistency::Serializable).await?)
            {
                let stored = stored.as_deref().map(Link::decode).transpose()?;
                live.extend(stored.filter(|it| it.state != LinkState::Deleted).map(|_| link.clone()));
            }
            add_to_workspace(&tx, chunk, &live).await
        };
        with_retries(|| db.transact(&Actor::System, &list)).await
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
        let finish = self.0.db.transact(&Actor::System, async |tx| {
            if self.lists_with_results(chunk, created) {
                tx.guess(&workspace_page(chunk), None);
                add_to_workspace(&tx, chunk, created).await?;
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

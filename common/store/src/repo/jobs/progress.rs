//! A job's steps, each one conditional commit of its record.

use linkmill_model::job::{ChunkMessage, Job, JobId, Outcome, Task};
use linkmill_model::webhook::Event;
use linkmill_model::{Code, Scope, Time, WorkspaceName};

use super::{Outcomes, open_slot, results_slot, slot};
use crate::codec::Record;
use crate::repo::clicks::{self, Imports};
use crate::repo::lists::{self, ListPage, Made};
use crate::repo::{Jobs, deliveries, not_found, workspaces};
use crate::transaction::Transaction;
use crate::{JobEnded, Result};

/// Writes a job that had not ended. If it now has, that is committed together with its notification.
pub(super) async fn put(tx: &mut Transaction<'_>, job: &Job) -> Result<Option<JobEnded>> {
    tx.put(&slot(&job.workspace, job.id), job);
    if !job.status.has_ended() {
        return Ok(None);
    }
    tx.delete(&open_slot(job.id));
    let workspace = job.workspace.clone();
    let has_event = job.callback_url.is_some()
        || tx.get(&workspaces::slot(&workspace)).await?.is_some_and(|workspace| workspace.endpoints > 0);
    if has_event {
        let event = Event {
            workspace: workspace.clone(),
            job: job.summary(),
            callback_url: job.callback_url.clone(),
        };
        tx.put(&deliveries::event_slot(job.id), &event);
    }
    Ok(Some(JobEnded { workspace, job: job.id, has_event }))
}

impl Jobs<'_> {
    /// Changes a job, unless it has ended or `change` gives `None`.
    async fn advance<T>(
        self,
        workspace: &WorkspaceName,
        id: JobId,
        change: impl Fn(&mut Job) -> Option<T>,
    ) -> Result<Option<(Job, T, Option<JobEnded>)>> {
        let mut tx = self.0.transaction();
        loop {
            let job = tx.get(&slot(workspace, id)).await?.filter(|job| !job.status.has_ended());
            let Some(mut job) = job else { return Ok(None) };
            let Some(answer) = change(&mut job) else { return Ok(None) };
            let ended = put(&mut tx, &job).await?;
            if tx.commit().await? {
                return Ok(Some((job, answer, ended)));
            }
        }
    }

    /// Marks a chunk started, and tells how often it now has been. `None` if nothing is left to do for it.
    pub async fn start(self, chunk: &ChunkMessage) -> Result<Option<(Job, u32)>> {
        let started =
            self.advance(&chunk.workspace, chunk.job, |job| job.start(chunk.chunk, Time::now())).await?;
        Ok(started.map(|(job, starts, _)| (job, starts)))
    }

    /// Commits a chunk's results with the job's progress and the workspace's list, unless it has results.
    pub async fn finish(
        self,
        chunk: &ChunkMessage,
        outcomes: &[Outcome],
        made: &[Made],
    ) -> Result<Option<JobEnded>> {
        let (results, page) = (
            Outcomes(outcomes.to_vec()).encode(),
            ListPage(made.iter().map(|link| link.id.clone()).collect()).encode(),
        );
        let mut tx = self.0.transaction();
        loop {
            let Some(mut job) = tx.get(&slot(&chunk.workspace, chunk.job)).await? else { return Ok(None) };
            if !job.finish(chunk.chunk, outcomes, Time::now()) {
                return Ok(None);
            }
            if let Task::Rows { .. } = job.task {
                tx.put_encoded(&results_slot(job.id, chunk.chunk), results.clone());
            }
            if !made.is_empty() {
                tx.put_encoded(&lists::workspace_slot(chunk), page.clone());
                let scope = Scope { workspace: job.workspace.clone(), campaign: None };
                clicks::add_imports(&mut tx, &scope, made.iter().map(Imports::of).sum()).await?;
            }
            let ended = put(&mut tx, &job).await?;
            if tx.commit().await? {
                return Ok(ended);
            }
        }
    }

    pub async fn cancel(self, workspace: &WorkspaceName, id: JobId) -> Result<(Job, Option<JobEnded>)> {
        let job = self.get(workspace, id).await?;
        if matches!(job.task, Task::DeleteCampaign(_)) && !job.status.has_ended() {
            return Err(Code::Conflict.because("the deletion of a campaign cannot be canceled").into());
        }
        let cancel = |job: &mut Job| {
            job.cancel(Time::now());
            Some(())
        };
        match self.advance(workspace, id, cancel).await? {
            Some((job, (), ended)) => Ok((job, ended)),
            None => Ok((self.find(workspace, id).await?.ok_or_else(|| not_found("job"))?, None)),
        }
    }

    pub async fn fail(self, workspace: &WorkspaceName, id: JobId) -> Result<Option<JobEnded>> {
        let fail = |job: &mut Job| {
            job.fail(Time::now());
            Some(())
        };
        Ok(self.advance(workspace, id, fail).await?.and_then(|(_, (), ended)| ended))
    }

    /// Wins the right to publish a stalled job again. False if it has moved since it was read.
    pub async fn touch(self, stalled: &Job) -> Result<bool> {
        let touch = |job: &mut Job| (job == stalled).then(|| job.touched_at = Time::now());
        Ok(self.advance(&stalled.workspace, stalled.id, touch).await?.is_some())
    }
}

//! A chunk's start and its end, as changes to its job's record.

use std::sync::Arc;

use bytes::Bytes;
use linkmill_backend::limits;
use linkmill_model::Time;
use linkmill_model::job::{ChunkMessage, Job};
use linkmill_model::webhook::Event;
use linkmill_store::records::{JobEnded, Outcomes};
use linkmill_store::repo::jobs;
use linkmill_store::{Result, Transaction, keys};

use super::shared_commits::SharedChange;

const STEPS_IN_A_COMMIT: usize = 64;
/// Leaves room for the job, its earlier state and its event.
const RESULT_BYTES_IN_A_COMMIT: usize = limits::COMMIT_BYTES - 3 * limits::VALUE_BYTES;

pub struct ChunkStep {
    pub chunk: ChunkMessage,
    pub now: Time,
    pub kind: StepKind,
}

pub enum StepKind {
    Start,
    StartIfUnstarted,
    /// A single link has no record of results, since its job holds its outcome.
    Finish {
        outcomes: Arc<Outcomes>,
        record: Option<Bytes>,
    },
}

#[derive(Default)]
pub struct StepDone {
    /// The job, and how often the chunk now has been started.
    pub started: Option<(Job, u32)>,
    /// Set for the one step that has ended the job.
    pub ended: Option<JobEnded>,
}

/// Writes a job that was open. If it has now ended, the event for its webhooks is committed with it.
pub async fn put_with_event(tx: &Transaction, job: &Job) -> Result<Option<JobEnded>> {
    jobs::put(tx, job);
    if !job.status.has_ended() {
        return Ok(None);
    }
    let workspace = job.workspace.clone();
    let has_event = job.callback_url.is_some()
        || tx
            .db()
            .get_shared(&keys::workspace(&workspace))
            .await?
            .is_some_and(|workspace| workspace.endpoints > 0);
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

impl ChunkStep {
    fn result_bytes(&self) -> usize {
        if let StepKind::Finish { record: Some(record), .. } = &self.kind { record.len() } else { 0 }
    }

    /// `None` if it changes nothing.
    fn take(&self, tx: &Transaction, job: &mut Job) -> Option<StepDone> {
        let chunk = self.chunk.chunk;
        match &self.kind {
            StepKind::StartIfUnstarted if job.is_running(chunk) => None,
            StepKind::Start | StepKind::StartIfUnstarted => {
                let starts = job.start(chunk, self.now)?;
                Some(StepDone { started: Some((job.clone(), starts)), ended: None })
            }
            StepKind::Finish { outcomes, record } => job.finish(chunk, &outcomes.0, self.now).then(|| {
                record
                    .iter()
                    .for_each(|record| tx.put_encoded(&keys::chunk_results(job.id, chunk), record.clone()));
                StepDone::default()
            }),
        }
    }
}

impl SharedChange for ChunkStep {
    type Answer = StepDone;

    fn fits_beside(&self, others: &[Arc<Self>]) -> bool {
        let bytes = self.result_bytes() + others.iter().map(|other| other.result_bytes()).sum::<usize>();
        others.len() < STEPS_IN_A_COMMIT && bytes <= RESULT_BYTES_IN_A_COMMIT
    }

    async fn apply(tx: &Transaction, steps: &[Arc<Self>]) -> Result<Vec<StepDone>> {
        let ChunkMessage { workspace, job, .. } = &steps[0].chunk;
        let mut job = tx.get(&keys::job(workspace, *job)).await?;
        let mut done: Vec<_> = steps.iter().map(|step| step.take(tx, job.as_mut()?)).collect();
        if let (Some(job), Some(last)) = (&job, done.iter_mut().flatten().last()) {
            last.ended = put_with_event(tx, job).await?;
        }
        Ok(done.into_iter().map(Option::unwrap_or_default).collect())
    }
}

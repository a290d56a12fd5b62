//! A job and the steps from its submission to its end.

mod chunk_set;
mod id;
mod manifest;
mod mode;
mod outcome;
mod report;
mod summary;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use chunk_set::ChunkSet;
pub use id::JobId;
pub use manifest::Manifest;
pub use mode::Mode;
pub use outcome::{Counts, Outcome, RowStatus};
pub use report::FileReport;
pub use summary::{JobKind, Summary};

use crate::rows::Field;
use crate::{CampaignName, Domain, Draft, RefDigest, Time, WorkspaceName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    Queued,
    Running,
    Completed,
    Canceled,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// One link, whose input and result sit in the job's own record.
    Link {
        draft: Box<Draft>,
        outcome: Option<Outcome>,
    },
    /// Rows in chunks, described by a [`Manifest`].
    Rows {
        mode: Mode,
        columns: Vec<(Field, String)>,
    },
    DeleteCampaign(CampaignName),
    EraseRecipient {
        /// `None` once the job has ended.
        recipient: Option<RefDigest>,
        /// The jobs that were open at its submission. It waits for them, since they may make more links.
        earlier_jobs: Vec<JobId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub workspace: WorkspaceName,
    pub task: Task,
    pub name: Option<String>,
    pub callback_url: Option<String>,
    /// The hash of its `Idempotency-Key`.
    pub idempotency: Option<[u8; 32]>,
    pub total: u32,
    pub chunks: u32,
    pub created_at: Time,
    /// When a chunk last started or finished, or the job was last published again.
    pub touched_at: Time,
    pub finished_at: Option<Time>,
    pub status: JobStatus,
    pub counts: Counts,
    /// Started chunks, with how often each was started.
    running: Vec<(u32, u32)>,
    done: ChunkSet,
    /// Chunks that could not be processed at all.
    abandoned: u32,
    cancel_requested: bool,
    /// The version of the site's configuration at its submission. Unlike a time, it surely tells
    /// whether a campaign was deleted before or after. It is 0 if the job can name no campaign.
    /// A deletion has its campaign's generation here.
    #[serde(default)]
    pub config_version: u64,
    pub report: Option<Box<FileReport>>,
    /// A single link's job that came in its message is not marked as open. That message alone keeps it going.
    #[serde(default)]
    pub is_unmarked: bool,
    /// Those that its domains had at its submission.
    #[serde(default)]
    pub key_prefixes: Vec<(Domain, String)>,
    /// For a single link, whose entry in the audit trail is written by its worker.
    pub submitted_by: Option<String>,
}

/// One chunk to work on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkMessage {
    pub workspace: WorkspaceName,
    pub job: JobId,
    pub chunk: u32,
}

impl Task {
    /// Whether it deletes or erases, and so has no rows and cannot be canceled.
    pub fn is_removal(&self) -> bool {
        matches!(self, Self::DeleteCampaign(_) | Self::EraseRecipient { .. })
    }
}

impl JobStatus {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl Job {
    /// The `touched_at` of a job in a backup. No message of it is in the new queue, nor is any worker at it.
    pub const RESTORED: Time = Time::from_millis(0);

    pub fn new(id: JobId, workspace: WorkspaceName, task: Task, total: u32, chunks: u32, now: Time) -> Self {
        Self {
            id,
            workspace,
            task,
            name: None,
            callback_url: None,
            idempotency: None,
            total,
            chunks,
            created_at: now,
            touched_at: now,
            finished_at: None,
            status: JobStatus::Queued,
            counts: Counts::default(),
            running: Vec::new(),
            done: ChunkSet::default(),
            abandoned: 0,
            cancel_requested: false,
            config_version: 0,
            key_prefixes: Vec::new(),
            submitted_by: None,
            report: None,
            is_unmarked: false,
        }
    }

    pub fn of_rows(id: JobId, workspace: WorkspaceName, manifest: &Manifest, now: Time) -> Self {
        let task = Task::Rows { mode: manifest.mode, columns: manifest.layout.used_columns() };
        let total = manifest.chunk_rows.iter().map(|&rows| u32::from(rows)).sum();
        Self::new(id, workspace, task, total, manifest.chunk_rows.len() as u32, now)
    }

    pub fn is_being_canceled(&self) -> bool {
        self.cancel_requested
    }

    pub fn is_done(&self, chunk: u32) -> bool {
        self.done.contains(chunk)
    }

    pub fn is_running(&self, chunk: u32) -> bool {
        self.running.iter().any(|&(running, _)| running == chunk)
    }

    /// A started chunk may have made links, so it finishes even after a cancel.
    pub fn needs(&self, chunk: u32) -> bool {
        let may_start = chunk < self.chunks && !self.cancel_requested && !self.is_done(chunk);
        !self.status.has_ended() && (may_start || self.is_running(chunk))
    }

    /// The chunks that it needs and nobody has started, in order.
    pub fn unstarted_chunks(&self) -> impl Iterator<Item = u32> {
        (0..self.chunks).filter(|&chunk| self.needs(chunk) && !self.is_running(chunk))
    }

    /// Marks the chunk started, and tells how often it now has been. `None` if it is not needed.
    pub fn start(&mut self, chunk: u32, now: Time) -> Option<u32> {
        if !self.needs(chunk) {
            return None;
        }
        if !self.is_running(chunk) {
            self.running.push((chunk, 0));
        }
        self.status = JobStatus::Running;
        self.touched_at = now;
        let (_, starts) = self.running.iter_mut().find(|(running, _)| *running == chunk)?;
        *starts += 1;
        Some(*starts)
    }

    /// Takes back a start that did not fail, so that it does not count towards giving the chunk up.
    /// The first start always counts, since it tells a later one that links may exist already.
    pub fn release(&mut self, chunk: u32) -> bool {
        let repeated = self.running.iter_mut().find(|(running, starts)| *running == chunk && *starts > 1);
        repeated.map(|(_, starts)| *starts -= 1).is_some()
    }

    /// Adds a running chunk's outcomes. False, with nothing changed, if it has some already.
    pub fn finish(&mut self, chunk: u32, outcomes: &[Outcome], now: Time) -> bool {
        if self.status.has_ended() || !self.is_running(chunk) {
            return false;
        }
        self.running.retain(|&(running, _)| running != chunk);
        self.done.insert(chunk);
        self.counts.add(outcomes);
        for warning in outcomes.iter().filter_map(Outcome::warning) {
            self.report.get_or_insert_default().count_row_warning(warning.code);
        }
        self.abandoned += u32::from(outcomes.first().is_some_and(Outcome::is_abandoned));
        if let Task::Link { outcome, .. } = &mut self.task {
            *outcome = outcomes.first().cloned();
        }
        self.touched_at = now;
        self.end_if_finished(now);
        true
    }

    pub fn cancel(&mut self, now: Time) {
        if !self.status.has_ended() {
            self.cancel_requested = true;
            self.end_if_finished(now);
        }
    }

    /// Ends a job whose manifest cannot be read. Every row without a result counts as failed.
    pub fn fail(&mut self, now: Time) {
        if !self.status.has_ended() {
            self.counts.failed += self.rows_left();
            self.end(JobStatus::Failed, now);
        }
    }

    fn end_if_finished(&mut self, now: Time) {
        if self.done.len() == self.chunks {
            let nothing_worked = self.abandoned == self.chunks;
            self.end(if nothing_worked { JobStatus::Failed } else { JobStatus::Completed }, now);
        } else if self.cancel_requested && self.running.is_empty() {
            self.counts.canceled = self.rows_left();
            if let Task::Link { outcome, .. } = &mut self.task {
                *outcome = Some(Outcome::Canceled);
            }
            self.end(JobStatus::Canceled, now);
        }
    }

    fn end(&mut self, status: JobStatus, now: Time) {
        self.status = status;
        self.finished_at = Some(now);
    }

    fn rows_left(&self) -> u32 {
        self.total.saturating_sub(self.counts.sum())
    }

    pub fn message(&self, chunk: u32) -> ChunkMessage {
        ChunkMessage { workspace: self.workspace.clone(), job: self.id, chunk }
    }
}

#[cfg(test)]
mod tests;

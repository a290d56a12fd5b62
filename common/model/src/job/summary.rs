use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, FileReport, Job, JobId, JobStatus, Mode, Outcome, Task};
use crate::rows::Field;
use crate::{LongUrl, Time};

/// A job without its input: what its owner is told about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub id: JobId,
    pub kind: JobKind,
    pub name: Option<String>,
    pub status: JobStatus,
    pub total: u32,
    pub counts: Counts,
    pub columns: Vec<(Field, String)>,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    /// A single link's destination, ref and outcome.
    pub result: Option<(LongUrl, Option<String>, Outcome)>,
    pub report: Option<Box<FileReport>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum JobKind {
    Single,
    Create,
    Update,
    Import,
    DeleteCampaign,
    EraseRecipient,
}

impl Job {
    pub fn summary(&self) -> Summary {
        let (kind, columns, result) = match &self.task {
            Task::Link { draft, outcome } => {
                let result = |outcome| (draft.long_url.clone(), draft.reference.clone(), outcome);
                (JobKind::Single, Vec::new(), outcome.clone().map(result))
            }
            Task::Rows { mode: Mode::Create, columns } => (JobKind::Create, columns.clone(), None),
            Task::Rows { mode: Mode::Update, columns } => (JobKind::Update, columns.clone(), None),
            Task::Rows { mode: Mode::Import, columns } => (JobKind::Import, columns.clone(), None),
            Task::DeleteCampaign(_) => (JobKind::DeleteCampaign, Vec::new(), None),
            Task::EraseRecipient { .. } => (JobKind::EraseRecipient, Vec::new(), None),
        };
        Summary {
            id: self.id,
            kind,
            name: self.name.clone(),
            status: self.status,
            total: self.total,
            counts: self.counts,
            columns,
            created_at: self.created_at,
            finished_at: self.finished_at,
            result,
            report: self.report.clone(),
        }
    }
}

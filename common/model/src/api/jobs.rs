use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ClickFields;
use crate::job::{Counts, JobId, JobKind, JobStatus, Outcome, Summary};
use crate::rows::Field;
use crate::webhook::{Delivery, DeliveryState};
use crate::{Problem, Site, Time};

/// A job.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Job)]
pub struct JobView {
    pub id: JobId,
    /// `completed` even when rows failed. An end is final.
    pub status: JobStatus,
    pub kind: JobKind,
    pub name: Option<String>,
    #[schema(example = 1000)]
    pub total: u32,
    #[schema(example = 998)]
    pub created: u32,
    pub existing: u32,
    /// Links that an update changed, or that went with their campaign.
    pub updated: u32,
    #[schema(example = 2)]
    pub failed: u32,
    pub canceled: u32,
    /// The column that each field was read from.
    #[schema(value_type = BTreeMap<String, String>, example = json!({"longUrl": "URL", "ref": "Customer ID"}))]
    pub columns: BTreeMap<Field, String>,
    pub results_url: String,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    /// A single link's result, once it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<RowResult>,
    /// How the delivery to `callbackUrl` stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback: Option<CallbackView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Callback)]
pub struct CallbackView {
    pub url: String,
    pub state: DeliveryState,
    pub attempts: usize,
    pub last_error: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RowStatus {
    Created,
    Existing,
    Updated,
    Failed,
    Canceled,
}

/// What became of one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RowResult {
    /// Counts data rows from 1.
    #[schema(example = 1)]
    pub row: u32,
    pub status: RowStatus,
    /// As it is stored; for a row that is no URL, as it was sent.
    #[schema(example = "https://example.com/")]
    pub long_url: Option<String>,
    #[schema(example = "https://go.example.com/KkYE3m9")]
    pub short_url: Option<String>,
    pub key: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub error: Option<Problem>,
    #[serde(flatten)]
    pub clicks: ClickFields,
}

impl RowStatus {
    pub fn of(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Created(_) => Self::Created,
            Outcome::Existing(_) => Self::Existing,
            Outcome::Updated(_) => Self::Updated,
            Outcome::Failed(_) => Self::Failed,
            Outcome::Canceled => Self::Canceled,
        }
    }

    pub fn count_in(self, counts: &Counts) -> u32 {
        match self {
            Self::Created => counts.created,
            Self::Existing => counts.existing,
            Self::Updated => counts.updated,
            Self::Failed => counts.failed,
            Self::Canceled => counts.canceled,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl RowResult {
    pub fn new(
        site: &Site,
        row: u32,
        long_url: Option<String>,
        reference: Option<String>,
        outcome: &Outcome,
    ) -> Self {
        Self {
            row,
            status: RowStatus::of(outcome),
            long_url,
            short_url: outcome.link().map(|link| site.short_url(link)),
            key: outcome.link().map(|link| link.key.as_str().to_owned()),
            reference,
            error: outcome.problem().cloned(),
            clicks: ClickFields::default(),
        }
    }
}

impl JobView {
    pub fn new(job: Summary, site: &Site) -> Self {
        Self {
            id: job.id,
            status: job.status,
            kind: job.kind,
            name: job.name,
            total: job.total,
            created: job.counts.created,
            existing: job.counts.existing,
            updated: job.counts.updated,
            failed: job.counts.failed,
            canceled: job.counts.canceled,
            columns: job.columns.into_iter().collect(),
            results_url: site.results_url(job.id),
            created_at: job.created_at,
            finished_at: job.finished_at,
            result: job.result.map(|(url, reference, outcome)| {
                RowResult::new(site, 1, Some(url.into()), reference, &outcome)
            }),
            callback: None,
        }
    }

    /// Rows that have their result.
    pub fn done(&self) -> u32 {
        self.created + self.existing + self.updated + self.failed + self.canceled
    }
}

impl CallbackView {
    /// There is no delivery until the job has ended.
    pub fn new(url: String, delivery: Option<&Delivery>) -> Self {
        let attempts = delivery.map_or(&[][..], |delivery| &delivery.attempts);
        Self {
            url,
            state: delivery.map_or(DeliveryState::Pending, |delivery| delivery.state),
            attempts: attempts.len(),
            last_error: attempts.last().and_then(|attempt| attempt.error.clone()),
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OutputFormat {
    #[default]
    Jsonl,
    Csv,
    Xlsx,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ResultsQuery {
    /// `jsonl` unless given. `csv` and `xlsx` have your own columns.
    #[param(inline)]
    pub format: Option<OutputFormat>,
    /// Only the rows with this status.
    #[param(inline)]
    pub status: Option<RowStatus>,
    /// Add each row's clicks, and the times of the first and the last.
    pub clicks: Option<bool>,
    /// Stop after this many rows.
    #[param(minimum = 1)]
    pub limit: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitQuery {
    /// Hold the answer until the job ends, or this many seconds pass (300 at most).
    pub wait: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobSize {
    Bulk,
    Single,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobsQuery {
    /// Only bulk jobs, or only those of single links.
    #[param(inline)]
    pub only: Option<JobSize>,
}

/// How the start of a file would be read.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The columns' names.
    pub header: Vec<String>,
    /// The cells of the first rows.
    pub rows: Vec<Vec<String>>,
    /// The column, counted from 0, that each field would be read from.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub fields: BTreeMap<Field, u32>,
    /// Why the file would be refused with these options.
    pub problem: Option<Problem>,
}

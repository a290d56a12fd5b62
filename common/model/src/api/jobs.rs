use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{JobOptions, RowResult};
use crate::job::{JobId, JobKind, JobStatus, Summary};
use crate::rows::Field;
use crate::webhook::{Delivery, DeliveryState};
use crate::{Site, Time, Warning};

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
    /// Rows that changed their links; for a campaign's deletion or a recipient's erasure, the links that went.
    pub updated: u32,
    /// Rows of an update that left their links as they were.
    pub unchanged: u32,
    #[schema(example = 2)]
    pub failed: u32,
    pub canceled: u32,
    /// The column that each field was read from, and those that `to`, `message` and `tagColumn` read.
    #[schema(value_type = BTreeMap<String, String>, example = json!({"longUrl": "URL", "ref": "Customer ID"}))]
    pub columns: BTreeMap<Field, String>,
    /// The workbook's sheet that was read.
    pub sheet: Option<String>,
    /// The options that a file was sent with, those that `like` gave it included.
    #[serde(serialize_with = "JobOptions::serialize_given")]
    pub options: Option<JobOptions>,
    /// More can come until the job has ended.
    pub warnings: Vec<Warning>,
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

impl JobView {
    pub fn new(job: Summary, site: &Site) -> Self {
        let report = job.report.unwrap_or_default();
        Self {
            id: job.id,
            status: job.status,
            kind: job.kind,
            name: job.name,
            total: job.total,
            created: job.counts.created,
            existing: job.counts.existing,
            updated: job.counts.updated,
            unchanged: job.counts.unchanged,
            failed: job.counts.failed,
            canceled: job.counts.canceled,
            columns: job.columns.into_iter().collect(),
            options: JobOptions::of_report(&report),
            warnings: report.all_warnings(),
            sheet: report.sheet,
            results_url: site.results_url(job.id),
            created_at: job.created_at,
            finished_at: job.finished_at,
            result: job.result.map(|(url, reference, outcome)| RowResult {
                long_url: Some(url.into()),
                reference,
                ..RowResult::new(site, 1, &outcome)
            }),
            callback: None,
        }
    }

    /// Rows that have their result.
    pub fn done(&self) -> u32 {
        self.created + self.existing + self.updated + self.unchanged + self.failed + self.canceled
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

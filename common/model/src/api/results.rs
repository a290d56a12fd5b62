use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ClickFields;
use crate::job::{Outcome, RowStatus};
use crate::sms::{SmsEncoding, SmsSize};
use crate::{Problem, Site, Warning};

/// What became of one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RowResult {
    /// Counts data rows from 1.
    #[schema(example = 1)]
    pub row: u32,
    /// For a row with an error or a warning: its number in the file, as a spreadsheet shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_row: Option<u32>,
    pub status: RowStatus,
    /// As it is stored; for a row that is no URL, as it was sent. This and the next two are null if the links have labels.
    #[schema(example = "https://example.com/")]
    pub long_url: Option<String>,
    #[schema(example = "https://go.example.com/KkYE3m9")]
    pub short_url: Option<String>,
    pub key: Option<String>,
    /// The row's links by their labels, if they have any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<BTreeMap<String, ResultLink>>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[serde(flatten)]
    pub message: MessageFields,
    pub error: Option<Problem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<Warning>,
    /// Of all the row's links together.
    #[serde(flatten)]
    pub clicks: ClickFields,
}

/// One of a row's labelled links.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultLink {
    pub short_url: Option<String>,
    pub key: Option<String>,
    pub long_url: Option<String>,
    #[serde(flatten)]
    pub clicks: ClickFields,
}

/// Present if the job has a `message`, and the row has its links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sms_encoding: Option<SmsEncoding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sms_segments: Option<u64>,
}

impl From<String> for MessageFields {
    fn from(message: String) -> Self {
        let SmsSize { encoding, segments, .. } = SmsSize::of(&message);
        Self { message: Some(message), sms_encoding: Some(encoding), sms_segments: Some(segments as u64) }
    }
}

impl RowResult {
    /// With all that the outcome of a row of one link tells.
    pub fn new(site: &Site, row: u32, outcome: &Outcome) -> Self {
        let link = outcome.links().first();
        Self {
            row,
            file_row: None,
            status: outcome.status(),
            long_url: None,
            short_url: link.map(|link| site.short_url(link)),
            key: link.map(|link| link.key.as_str().to_owned()),
            links: None,
            reference: None,
            message: MessageFields::default(),
            error: outcome.problem().cloned(),
            warning: outcome.warning().cloned(),
            clicks: ClickFields::default(),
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
pub enum CsvDialect {
    #[default]
    Plain,
    Input,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ResultsQuery {
    /// `jsonl` unless given. `csv` and `xlsx` have your own columns.
    #[param(inline)]
    pub format: Option<OutputFormat>,
    /// For `csv`: `input` has your file's delimiter and a byte-order mark, which Excel needs. `plain` unless given.
    #[param(inline)]
    pub dialect: Option<CsvDialect>,
    /// Only the rows with this status.
    #[param(inline)]
    pub status: Option<RowStatus>,
    /// `true` gives only the rows with a link that a person has clicked, and `false` only the other rows that have links.
    pub clicked: Option<bool>,
    /// Add each row's clicks, and the times of the first and the last.
    pub clicks: Option<bool>,
    /// Stop after this many rows.
    #[param(minimum = 1)]
    pub limit: Option<u32>,
}

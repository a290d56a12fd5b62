use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::MessageFields;
use crate::rows::Field;
use crate::{Problem, Warning};

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PreviewQuery {
    /// The body is the whole file, and all of it is to be checked. Otherwise its first 1,000 rows are.
    pub whole: Option<bool>,
}

/// How a file would be read, and how its first rows would come out.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The columns' names.
    pub header: Vec<String>,
    /// The cells of the first rows.
    pub rows: Vec<Vec<String>>,
    /// The column, counted from 0, that each field would be read from.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub fields: BTreeMap<Field, u32>,
    /// As the job would report them.
    #[schema(value_type = BTreeMap<String, String>)]
    pub columns: BTreeMap<Field, String>,
    /// The workbook's sheet that would be read.
    pub sheet: Option<String>,
    /// All of the workbook's visible sheets.
    pub sheets: Vec<String>,
    /// Whether the file is a job's results. An update reads those in that job's time zone, unless it is given one.
    pub is_results: bool,
    /// One for each of `rows`. Empty if the file's columns cannot be understood.
    pub results: Vec<PreviewRow>,
    /// How many rows were checked.
    pub checked: u32,
    /// How many of those would fail. More can, for a key that is taken or a link that exists and has ended.
    pub failing: u32,
    /// The first ten of them.
    pub failures: Vec<PreviewRow>,
    pub warnings: Vec<Warning>,
    /// Why the file would be refused with these options.
    pub problem: Option<Problem>,
}

/// A row as it would come out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreviewRow {
    /// Its number in the file, as a spreadsheet shows it.
    pub file_row: u32,
    /// Empty if the row would fail.
    pub links: Vec<PreviewLink>,
    #[serde(flatten)]
    pub message: MessageFields,
    pub error: Option<Problem>,
    pub warning: Option<Warning>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreviewLink {
    /// A key that is still to be generated is shown as `xxxxxxx`.
    pub short_url: String,
    /// What the row gives the link, such as `longUrl`, `label`, `ref` and `tags`, as a link has them. In an update, only what would change.
    #[schema(value_type = Object, example = json!({"longUrl": "https://example.com/offer?c=17", "ref": "17"}))]
    pub fields: serde_json::Map<String, serde_json::Value>,
}

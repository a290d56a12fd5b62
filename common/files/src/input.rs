//! What is known of an upload before its first byte.

use linkmill_model::api::JobOptions;
use linkmill_model::job::Mode;
use linkmill_model::rows::Field;

pub(crate) const XLSX_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    Json,
    JsonLines,
    Csv,
    Text,
    Xlsx,
}

impl InputFormat {
    /// Parameters, such as `; charset=utf-8`, are ignored.
    pub fn of_media_type(content_type: &str) -> Option<Self> {
        match content_type.split(';').next()?.trim().to_ascii_lowercase().as_str() {
            "application/json" | "text/json" => Some(Self::Json),
            "application/x-ndjson"
            | "application/ndjson"
            | "application/jsonl"
            | "application/x-jsonl"
            | "application/jsonlines"
            | "application/x-jsonlines" => Some(Self::JsonLines),
            "text/csv"
            | "text/x-csv"
            | "application/csv"
            | "text/comma-separated-values"
            | "text/tab-separated-values" => Some(Self::Csv),
            // Browsers on Windows send this for a .csv file.
            "application/vnd.ms-excel" => Some(Self::Csv),
            "text/plain" => Some(Self::Text),
            XLSX_MEDIA_TYPE => Some(Self::Xlsx),
            _ => None,
        }
    }

    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "csv" | "tsv" | "tab" => Some(Self::Csv),
            "txt" | "text" => Some(Self::Text),
            "xlsx" | "xlsm" => Some(Self::Xlsx),
            _ => None,
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::JsonLines => "application/x-ndjson",
            Self::Csv => "text/csv",
            Self::Text => "text/plain",
            Self::Xlsx => XLSX_MEDIA_TYPE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct InputLimits {
    pub rows: u32,
    /// The file's size after unpacking.
    pub bytes: u64,
    /// [`linkmill_model::rows::Rows::MAX_ROWS`], unless a simulation wants many chunks of few rows.
    pub chunk_rows: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub format: InputFormat,
    pub gzip: bool,
    pub options: &'a JobOptions,
    pub limits: InputLimits,
}

impl<'a> Input<'a> {
    pub(crate) fn mode(&self) -> Mode {
        self.options.mode.unwrap_or_default()
    }

    /// The `...Column` options that are given.
    pub(crate) fn chosen_columns(&self) -> impl Iterator<Item = (Field, &'a str)> + use<'a> {
        let options = self.options;
        let all = [
            (Field::LongUrl, &options.url_column),
            (Field::Ref, &options.ref_column),
            (Field::Key, &options.key_column),
            (Field::ExpiresAt, &options.expires_column),
        ];
        let given = all.into_iter().filter_map(|(field, column)| Some((field, column.as_deref()?.trim())));
        given.filter(|(_, column)| !column.is_empty())
    }
}

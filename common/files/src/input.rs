//! What is known of an upload before its first byte.

use std::any::Any;

use linkmill_model::api::JobOptions;
use linkmill_model::job::Mode;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Problem, SiteConfig};

use crate::templates::{ToOption, cell_names};

pub(crate) const XLSX_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const WORKBOOK_BYTES: u64 = 128 << 20;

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

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub format: InputFormat,
    pub gzip: bool,
    pub options: &'a JobOptions,
    pub limits: InputLimits,
    /// It tells which short URLs are ours.
    pub config: &'a SiteConfig,
    pub reserve: ReserveMemory<'a>,
}

/// Asks for so many bytes, which a reader then has until it drops the answer.
pub type ReserveMemory<'a> = &'a dyn Fn(u64) -> Result<Box<dyn Any>, Problem>;

impl InputLimits {
    /// Packed bytes can unpack to nothing for ever, so they have a limit too, with room for gzip's framing.
    pub(crate) fn bytes_as_sent(self, gzip: bool) -> u64 {
        self.bytes.saturating_add(if gzip { self.bytes / 64 + 1024 } else { 0 })
    }

    /// For the length that a request announces, so that too large a file need not be sent at all.
    pub fn check_length(self, format: InputFormat, gzip: bool, length: u64) -> Result<(), Problem> {
        if length > self.bytes_as_sent(gzip) {
            let message = format!("a job has {} bytes at most: split the file", self.bytes);
            return Err(Code::BodyTooLarge.because(message));
        }
        if format == InputFormat::Xlsx { check_workbook_length(length) } else { Ok(()) }
    }
}

pub(crate) fn check_workbook_length(length: u64) -> Result<(), Problem> {
    if length > WORKBOOK_BYTES { Err(workbook_over(WORKBOOK_BYTES, "a file")) } else { Ok(()) }
}

pub(crate) fn workbook_over(limit: u64, what: &str) -> Problem {
    Code::BodyTooLarge
        .because(format!("xlsx is limited to {} MiB {what}: save the sheet as CSV", limit >> 20))
}

impl<'a> Input<'a> {
    pub(crate) fn mode(&self) -> Mode {
        self.options.mode.unwrap_or_default()
    }

    /// The options that give one column one meaning. `urlColumn` is such, unless a row has several links.
    pub(crate) fn chosen_columns(&self) -> impl Iterator<Item = (Field, &'a str)> + use<'a> {
        let options = self.options;
        let url_column = filled(&options.url_column).next().filter(|_| !self.lists_links());
        let all = [
            (Field::LongUrl, url_column),
            (Field::Ref, filled(&options.ref_column).next()),
            (Field::Key, filled(&options.key_column).next()),
            (Field::ExpiresAt, filled(&options.expires_column).next()),
            (Field::Campaign, filled(&options.campaign_column).next()),
        ];
        all.into_iter().filter_map(|(field, column)| Some((field, column?)))
    }

    pub(crate) fn has_to(&self) -> bool {
        filled(&self.options.to).next().is_some()
    }

    /// Whether the options say which links a row has, so that no column is taken for the destination unasked.
    pub(crate) fn lists_links(&self) -> bool {
        self.has_to() || filled(&self.options.url_column).count() > 1
    }

    pub(crate) fn message(&self) -> Option<&'a str> {
        self.options.message.as_deref().filter(|text| !text.trim().is_empty())
    }

    /// The columns whose cells go into destinations, messages and tags.
    pub(crate) fn columns_in_templates(&self) -> Vec<String> {
        let destinations = filled(&self.options.to).filter_map(|text| ToOption::parse(text).ok());
        let mut names: Vec<_> = destinations.flat_map(|to| cell_names(to.template)).collect();
        names.extend(self.message().into_iter().flat_map(cell_names));
        names.extend(filled(&self.options.tag_column).map(str::to_owned));
        names
    }

    /// Every column that an option names, as the option spells it.
    pub(crate) fn named_columns(&self) -> Vec<String> {
        let listed = filled(&self.options.url_column).chain(filled(&self.options.ignore_column));
        let picked = listed.chain(self.chosen_columns().map(|(_, name)| name));
        picked.map(str::to_owned).chain(self.columns_in_templates()).collect()
    }
}

/// An option's values, trimmed. A blank one counts as not given.
pub(crate) fn filled<'a>(values: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    values.into_iter().map(|value| value.trim()).filter(|value| !value.is_empty())
}

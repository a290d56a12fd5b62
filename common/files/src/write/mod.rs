//! Writing results and exports.

mod export;
mod output;
mod results;

use linkmill_model::api::{ClickFields, OutputFormat};

pub use self::export::ExportWriter;
pub use self::results::ResultWriter;
use crate::input::XLSX_MEDIA_TYPE;
use crate::values::text;

pub fn output_media_type(format: OutputFormat) -> &'static str {
    match format {
        OutputFormat::Jsonl => "application/x-ndjson",
        OutputFormat::Csv => "text/csv; charset=utf-8",
        OutputFormat::Xlsx => XLSX_MEDIA_TYPE,
    }
}

pub fn output_extension(format: OutputFormat) -> &'static str {
    match format {
        OutputFormat::Jsonl => "jsonl",
        OutputFormat::Csv => "csv",
        OutputFormat::Xlsx => "xlsx",
    }
}

/// In the order of [`crate::result_columns::CLICKS`].
fn click_cells(clicks: &ClickFields) -> [String; 4] {
    [text(clicks.clicks), text(clicks.bot_clicks), text(clicks.first_click_at), text(clicks.last_click_at)]
}

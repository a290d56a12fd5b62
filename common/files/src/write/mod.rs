//! Writing results and exports.

mod clicks;
mod export;
mod output;
mod qr;
mod results;
mod utf16;

use linkmill_model::api::{ClickFields, OutputFormat};
use linkmill_model::fields::FieldValue;

pub use self::clicks::clicks_as_text;
pub use self::export::ExportWriter;
pub use self::qr::{QrNames, QrZipWriter, USUAL_QR_PIXELS, qr_image};
pub use self::results::{ResultRow, ResultWriter, ResultsShape};
use crate::input::XLSX_MEDIA_TYPE;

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
fn click_cells(clicks: &ClickFields) -> [FieldValue<'static>; 4] {
    [
        clicks.clicks.into(),
        clicks.bot_clicks.into(),
        clicks.first_click_at.into(),
        clicks.last_click_at.into(),
    ]
}

//! Clicks going out.

use linkmill_model::Problem;
use linkmill_model::api::{ClickView, OutputFormat};

use super::output::{RowWriter, TableShape, write_line};

const HEADER: [&str; 16] = [
    "id",
    "time",
    "short_url",
    "key",
    "domain",
    "campaign",
    "ref",
    "label",
    "variant",
    "outcome",
    "bot",
    "country",
    "device",
    "browser",
    "os",
    "referrer",
];

pub fn clicks_as_text(
    clicks: &[ClickView],
    format: OutputFormat,
    with_header: bool,
) -> Result<Vec<u8>, Problem> {
    let mut text = Vec::with_capacity(clicks.len() * 200);
    let shape = TableShape { header: &HEADER, is_continued: !with_header, ..TableShape::default() };
    let mut writer = RowWriter::new(&mut text, format, &shape)?;
    for click in clicks {
        let table = match &mut writer {
            RowWriter::Lines(out) => {
                write_line(out, click)?;
                continue;
            }
            RowWriter::Table(table) => table,
        };
        let ClickView { campaign, reference, label, variant, country, device, browser, os, referrer, .. } =
            click;
        table.values([click.id.as_str().into(), Some(click.time).into()])?;
        table.cells([&*click.short_url, &click.key, &click.domain])?;
        table.cells([campaign, reference, label, variant].map(|cell| cell.as_deref().unwrap_or("")))?;
        table.cells([click.outcome.into(), if click.bot { "true" } else { "false" }])?;
        table.cells([country, device, browser, os, referrer].map(|cell| cell.as_deref().unwrap_or("")))?;
        table.end_row()?;
    }
    writer.finish().map(|()| text)
}

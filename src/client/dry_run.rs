//! `--dry-run`: a file's first rows as they would come out.

use anyhow::Result;
use indicatif::HumanCount;
use linkmill_model::api::{Preview, PreviewRow};
use serde_json::{Value, json};

use super::api::{ApiClient, Refused};
use super::jobs::SomeRowsFailed;
use super::{print, report};

/// It ends as the job would: with an error if the file would be refused, or if rows would fail.
pub fn show(api: &ApiClient, preview: Preview) -> Result<()> {
    if api.as_json {
        api.print(&json!(preview))?;
    } else if preview.problem.is_none() {
        preview.results.iter().try_for_each(|row| print::line(describe(row)))?;
    }
    report::reading(&preview.columns, preview.sheet.as_deref(), &preview.warnings);
    if let Some(problem) = preview.problem {
        return Err(Refused { explanation: print::plain(&problem.message), problem: problem.into() }.into());
    }
    eprintln!(
        "Dry run: {} rows checked, and nothing was made or changed.",
        HumanCount(preview.checked.into())
    );
    for row in &preview.failures {
        row.error.iter().for_each(|problem| report::failed_row(row.file_row, problem));
    }
    if preview.failing > 0 {
        Err(SomeRowsFailed(format!("{} of {} rows would fail", preview.failing, preview.checked)).into())
    } else {
        Ok(())
    }
}

fn describe(row: &PreviewRow) -> String {
    let mut parts = vec![format!("Row {}", row.file_row)];
    for link in &row.links {
        let short_url = ("shortUrl".to_owned(), Value::from(link.short_url.as_str()));
        parts.push(print::fields(&Value::Object(
            [short_url].into_iter().chain(link.fields.clone()).collect(),
        )));
    }
    if let (Some(text), Some(encoding), Some(segments)) =
        (&row.message.message, row.message.sms_encoding, row.message.sms_segments)
    {
        let plural = if segments == 1 { "" } else { "s" };
        parts.push(format!("message ({}, {segments} segment{plural}):", encoding.name()));
        parts.extend(text.lines().map(|line| format!("  {}", print::plain(line))));
    }
    parts.extend(row.warning.iter().map(|warning| format!("warning: {}", print::plain(&warning.message))));
    parts.extend(row.error.iter().map(|problem| format!("would fail: {}", print::plain(&problem.message))));
    parts.join("\n").replace('\n', "\n  ")
}

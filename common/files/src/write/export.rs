//! Links going out, with everything that an import needs to bring them back.

use std::borrow::Cow;
use std::io::Write;

use linkmill_model::api::{LinkView, OutputFormat};
use linkmill_model::{Problem, Standing};

use super::click_cells;
use super::output::{Output, write_line};
use crate::result_columns::CLICKS;
use crate::values::{join_rules, join_tags, text};

type Column = (&'static str, fn(&LinkView) -> Cow<'_, str>);

const COLUMNS: [Column; 26] = [
    ("short_url", |link| link.short_url.as_str().into()),
    ("key", |link| link.key.as_str().into()),
    ("domain", |link| link.domain.as_str().into()),
    ("long_url", |link| link.long_url.as_str().into()),
    ("status", |link| status(link.status).into()),
    ("campaign", |link| optional(&link.campaign)),
    ("ref", |link| optional(&link.reference)),
    ("title", |link| optional(&link.title)),
    ("tags", |link| join_tags(&link.tags).into()),
    ("created_at", |link| link.created_at.to_string().into()),
    ("paused", |link| flag(link.paused)),
    ("protected", |link| flag(link.protected)),
    ("expires_at", |link| text(link.expires_at).into()),
    ("not_before", |link| text(link.not_before).into()),
    ("max_clicks", |link| text(link.max_clicks).into()),
    ("clicks_left", |link| text(link.clicks_left).into()),
    ("forward_query", |link| flag(link.forward_query)),
    ("redirect_status", |link| link.redirect_status.to_string().into()),
    ("cache_seconds", |link| link.cache_seconds.to_string().into()),
    ("fallback_url", |link| optional(&link.fallback_url)),
    ("rules", |link| join_rules(&link.rules).into()),
    ("utm_source", |link| optional(&link.utm_source)),
    ("utm_medium", |link| optional(&link.utm_medium)),
    ("utm_campaign", |link| optional(&link.utm_campaign)),
    ("utm_term", |link| optional(&link.utm_term)),
    ("utm_content", |link| optional(&link.utm_content)),
];

fn optional(text: &Option<String>) -> Cow<'_, str> {
    text.as_deref().unwrap_or("").into()
}

fn flag(is_set: bool) -> Cow<'static, str> {
    if is_set { "true" } else { "false" }.into()
}

fn status(standing: Standing) -> String {
    text(serde_json::json!(standing).as_str())
}

pub struct ExportWriter<W: Write + Send>(Output<W>);

impl<W: Write + Send> ExportWriter<W> {
    /// A sheet reaches `out` only in [`Self::finish`].
    pub fn new(out: W, format: OutputFormat) -> Result<Self, Problem> {
        let header: Vec<_> = COLUMNS.iter().map(|&(name, _)| name).chain(CLICKS).collect();
        Output::new(out, format, &header, 0).map(Self)
    }

    pub fn write(&mut self, link: &LinkView) -> Result<(), Problem> {
        match &mut self.0 {
            Output::Lines(out) => write_line(out, link),
            Output::Table(table) => {
                table.cells(COLUMNS.iter().map(|(_, cell)| cell(link)))?;
                table.cells(click_cells(&link.clicks))?;
                table.end_row()
            }
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.0.finish()
    }
}

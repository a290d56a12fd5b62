//! A job's results: the caller's own rows, each with its outcome.

use std::io::Write;
use std::iter::repeat;

use linkmill_model::Problem;
use linkmill_model::api::{OutputFormat, RowResult};
use linkmill_model::rows::{Layout, Row};

use super::click_cells;
use super::output::{RowWriter, write_line};
use crate::result_columns;

pub struct ResultWriter<W: Write + Send> {
    output: RowWriter<W>,
    width: usize,
    with_clicks: bool,
}

impl<W: Write + Send> ResultWriter<W> {
    /// Refuses a sheet that `rows` rows cannot fit. A sheet reaches `out` only in [`Self::finish`].
    pub fn new(
        out: W,
        format: OutputFormat,
        layout: &Layout,
        with_clicks: bool,
        rows: u64,
    ) -> Result<Self, Problem> {
        let ours = result_columns::names(&layout.columns, with_clicks);
        let header: Vec<_> = layout.columns.iter().chain(&ours).map(String::as_str).collect();
        Ok(Self {
            output: RowWriter::new(out, format, &header, rows)?,
            width: layout.columns.len(),
            with_clicks,
        })
    }

    /// Whether a result's `long_url` and `reference` are written.
    pub fn needs_url_and_ref(&self) -> bool {
        matches!(self.output, RowWriter::Lines(_))
    }

    pub fn write(&mut self, row: Row, result: &RowResult) -> Result<(), Problem> {
        let table = match &mut self.output {
            RowWriter::Lines(out) => return write_line(out, result),
            RowWriter::Table(table) => table,
        };
        table.cells(row.cells().chain(repeat("")).take(self.width))?;
        let error = result.error.as_ref().map(result_columns::error_cell).unwrap_or_default();
        table.cells([result.short_url.as_deref().unwrap_or(""), result.status.name(), &error])?;
        if self.with_clicks {
            table.cells(click_cells(&result.clicks))?;
        }
        table.end_row()
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.output.finish()
    }
}

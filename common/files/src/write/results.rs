//! A job's results: the caller's own rows, each with its outcome.

use std::io::Write;
use std::iter::repeat;

use linkmill_model::api::{ClickFields, CsvDialect, MessageFields, OutputFormat, ResultLink, RowResult};
use linkmill_model::job::Outcome;
use linkmill_model::rows::{Field, Layout, Row, RowLink};
use linkmill_model::tally::Totals;
use linkmill_model::{LongUrl, Problem, Site};

use super::click_cells;
use super::output::{RowWriter, TableShape, TableWriter, write_line};
use crate::interpret::Cells;
use crate::{result_columns, templates};

#[derive(Clone, Copy, Default)]
pub struct ResultsShape {
    pub format: OutputFormat,
    pub dialect: CsvDialect,
    pub with_warnings: bool,
    pub with_clicks: bool,
    /// How many rows are known to come.
    pub rows: u64,
    /// Whether the text goes on from that of another writer, and so has no header.
    pub is_continued: bool,
}

#[derive(Clone, Copy)]
pub struct ResultRow<'a> {
    /// Among the job's rows, from 1.
    pub number: u32,
    pub row: Row<'a>,
    pub outcome: &'a Outcome,
    /// One for each of the outcome's links, or none if clicks have not been read.
    pub clicks: &'a [Totals],
}

pub struct ResultWriter<'a, W: Write + Send> {
    output: RowWriter<W>,
    job: JobFacts<'a>,
}

struct JobFacts<'a> {
    layout: &'a Layout,
    site: &'a Site,
    shape: ResultsShape,
}

impl<'a, W: Write + Send> ResultWriter<'a, W> {
    /// Refuses a sheet that the rows cannot fit. A sheet reaches `out` only in [`Self::finish`].
    pub fn new(out: W, layout: &'a Layout, site: &'a Site, shape: ResultsShape) -> Result<Self, Problem> {
        let ours = result_columns::names(layout, shape.with_warnings, shape.with_clicks);
        let header: Vec<_> = layout.columns.iter().chain(&ours).map(String::as_str).collect();
        let dialect = (shape.dialect == CsvDialect::Input).then_some(layout.dialect);
        let table = TableShape {
            header: &header,
            rows: shape.rows,
            is_continued: shape.is_continued,
            dialect,
            sheet_name: layout.sheet.as_deref(),
        };
        Ok(Self { output: RowWriter::new(out, shape.format, &table)?, job: JobFacts { layout, site, shape } })
    }

    pub fn write(&mut self, result: ResultRow) -> Result<(), Problem> {
        match &mut self.output {
            RowWriter::Lines(out) => write_line(out, &self.job.as_object(result)),
            RowWriter::Table(table) => self.job.write_cells(table, result),
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.output.finish()
    }
}

impl JobFacts<'_> {
    fn write_cells(&self, table: &mut TableWriter<impl Write>, result: ResultRow) -> Result<(), Problem> {
        let (ResultRow { row, outcome, .. }, layout) = (result, self.layout);
        table.cells(row.cells().chain(repeat("")).take(layout.columns.len()))?;
        let short_urls = self.short_urls(outcome);
        // A row that fails keeps the short URLs that it came with, so that sending it again gives it no others.
        let shown =
            row.earlier.filter(|_| short_urls.is_empty()).map_or(&short_urls, |earlier| &earlier.short_urls);
        table.cells(shown.iter().map(String::as_str).chain(repeat("")).take(layout.links_in_a_row()))?;
        if layout.message.is_some() {
            let MessageFields { message, sms_encoding, sms_segments } = self.message(row, &short_urls);
            let encoding = sms_encoding.map(|encoding| encoding.name());
            table.values([message.as_deref().into(), encoding.into(), sms_segments.into()])?;
        }
        table.cells([
            outcome.status().name(),
            &outcome.problem().map(result_columns::error_cell).unwrap_or_default(),
        ])?;
        if self.shape.with_warnings {
            let cell =
                outcome.warning().map(|warning| format!("{}: {}", warning.code.name(), warning.message));
            table.cells([cell.unwrap_or_default()])?;
        }
        if self.shape.with_clicks {
            table.values(click_cells(&self.click_fields(result.clicks)))?;
        }
        table.end_row()
    }

    fn as_object(&self, ResultRow { number, row, outcome, clicks }: ResultRow) -> RowResult {
        let cells = Cells::new(self.layout, row);
        let stored = |text: &str| LongUrl::parse(text).map_or_else(|_| text.to_owned(), String::from);
        let destination = |link: &RowLink| {
            cells.destination(link).ok().filter(|url| !url.is_empty()).map(|url| stored(&url))
        };
        let mut result = RowResult {
            file_row: row.number.filter(|_| outcome.problem().is_some() || outcome.warning().is_some()),
            long_url: cells
                .get(Field::LongUrl)
                .map(stored)
                .or_else(|| destination(self.layout.links.first()?)),
            reference: cells.get(Field::Ref).map(str::to_owned),
            clicks: self.click_fields(clicks),
            ..RowResult::new(self.site, number, outcome)
        };
        if self.layout.message.is_some() {
            result.message = self.message(row, &self.short_urls(outcome));
        }
        if self.layout.labels().next().is_none() {
            return result;
        }
        let labelled = |(index, link): (usize, &RowLink)| {
            let id = outcome.links().get(index);
            let shown = ResultLink {
                short_url: id.map(|id| self.site.short_url(id)),
                key: id.map(|id| id.key.to_string()),
                long_url: destination(link),
                clicks: self.click_fields(clicks.get(index..=index).unwrap_or_default()),
            };
            Some((link.label.as_ref()?.to_string(), shown))
        };
        let links = Some(self.layout.links.iter().enumerate().filter_map(labelled).collect());
        RowResult { long_url: None, short_url: None, key: None, links, ..result }
    }

    fn short_urls(&self, outcome: &Outcome) -> Vec<String> {
        outcome.links().iter().map(|link| self.site.short_url(link)).collect()
    }

    fn message(&self, row: Row, short_urls: &[String]) -> MessageFields {
        let template = self.layout.message.as_ref().filter(|_| !short_urls.is_empty());
        let draft = template.and_then(|template| templates::message(template, self.layout, row).ok());
        draft.map(|draft| draft.with_urls(short_urls).into()).unwrap_or_default()
    }

    fn click_fields(&self, of_links: &[Totals]) -> ClickFields {
        if !self.shape.with_clicks || of_links.is_empty() {
            return ClickFields::default();
        }
        let mut sum = Totals::default();
        of_links.iter().for_each(|totals| sum.add(*totals));
        sum.into()
    }
}

//! From a table's records to a job's rows, for delimited text and sheets alike.

use std::ops::Range;

use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, Layout};
use linkmill_model::{Code, Problem};

use super::columns::{Column, Columns};
use super::raw_row::RawRow;
use super::resent::still_failing;
use super::sample::Sample;
use super::sink::Sink;
use crate::formula::unguard;
use crate::names::column_name;
use crate::{Input, result_columns};

pub const MAX_COLUMNS: usize = 2000;
/// What is stored in place of a password.
const WITHHELD: &str = "(withheld)";

pub struct TableReader {
    /// `None` for a sheet, whose cells cannot be split in the wrong place.
    delimiter: Option<u8>,
    width: usize,
    /// Up to this width, blank cells beyond the header are only padding.
    padded_width: usize,
    /// The columns that an earlier job's results added.
    dropped: Range<usize>,
    earlier_error: Option<usize>,
    ends_with_url: bool,
    is_guarded: bool,
    passwords: Vec<usize>,
}

impl TableReader {
    /// Sets the sink's layout.
    pub fn new(
        sample: &Sample,
        delimiter: Option<u8>,
        input: &Input,
        sink: &mut Sink,
    ) -> Result<Self, Problem> {
        let rows = &sample.records[sample.data_start()..];
        let mut names: Vec<String> = match sample.header_row() {
            Some(header) => header.cells().map(str::to_owned).collect(),
            None => vec![String::new(); sample.width()],
        };
        if delimiter.is_none() {
            names.resize(rows.iter().map(RawRow::width).fold(names.len(), usize::max), String::new());
        }
        check_width(names.len())?;
        let ours = result_columns::find(&names);
        let is_guarded = ours.is_some() || input.mode() == Mode::Import;
        let earlier_error = ours.as_ref().map(|ours| ours.start + result_columns::ERROR);
        let mut dropped = ours.unwrap_or_default();
        let column = |index: usize| {
            let name = if is_guarded { unguard(&names[index]) } else { &names[index] };
            Column::new(name, rows.iter().map(|row| row.cell(index)).collect())
        };
        let mut columns = Columns((0..names.len()).map(column).collect());
        let mut by_key = true;
        if input.mode() == Mode::Update && !dropped.is_empty() {
            // A row that failed has no short URL, and its key may be another link's.
            by_key = columns.0[dropped.start].cells.iter().all(|cell| cell.is_empty());
            let matched = short_url_column(&columns.0, dropped.start);
            columns.0[matched].fields.push(Field::ShortUrl);
            dropped.start = dropped.start.max(matched + 1);
        }
        columns.0.drain(dropped.clone());
        let assigned = columns.assign(input, by_key);
        sink.layout = layout(&columns.0, sample.header.is_some());
        match assigned {
            // A file without rows is refused later, with a clearer message than that of a missing column.
            Err(problem) if problem.code == Code::ColumnMissing && rows.is_empty() => {}
            assigned => assigned.or_else(|problem| sink.refuse(problem))?,
        }
        let ends_with_url = columns.0.last().is_some_and(|column| column.fields.contains(&Field::LongUrl));
        let is_secret = |index: &usize| columns.0[*index].holds_passwords(input.mode());
        Ok(Self {
            delimiter,
            width: names.len(),
            // If the URL is not the last column, an extra blank cell may mean that a delimiter inside the URL
            // has pushed the later cells along.
            padded_width: match rows.len() {
                _ if ends_with_url => usize::MAX,
                0 | 1 => 0,
                _ => rows.iter().map(RawRow::width).min().unwrap_or(0),
            },
            dropped,
            earlier_error,
            ends_with_url,
            is_guarded,
            passwords: (0..columns.0.len()).filter(is_secret).collect(),
        })
    }

    pub fn push(&self, record: &mut RawRow, sink: &mut Sink) -> Result<(), Problem> {
        let width = self.fit(record, &mut sink.layout)?;
        let mut problem = record.flaw.take();
        if let Some(problem) = problem.as_mut().filter(|_| !self.passwords.is_empty()) {
            // In a broken row, the password could be in any cell, and so in the message.
            problem.message =
                problem.code.title().to_lowercase() + "; it may hold a password, so its cells are left out";
            record.clear();
        }
        let earlier =
            self.earlier_error.and_then(|column| result_columns::read_error_cell(record.cell(column)));
        let problem = problem.or_else(|| still_failing(&earlier?, self.ends_with_url));
        let callers =
            record.cells().take(width).enumerate().filter(|(index, _)| !self.dropped.contains(index));
        let cells = callers.enumerate().map(|(column, (_, cell))| match cell {
            _ if self.passwords.contains(&column) && !says_no_password(cell) => WITHHELD,
            _ if self.is_guarded => unguard(cell),
            _ => cell,
        });
        sink.push(cells, problem)
    }

    /// Deals with cells beyond the header, and says how many cells count.
    fn fit(&self, record: &mut RawRow, layout: &mut Layout) -> Result<usize, Problem> {
        let (cells, width) = (record.width(), self.width);
        if cells <= width {
            return Ok(cells);
        }
        let Some(delimiter) = self.delimiter.map(char::from) else {
            check_width(cells)?;
            layout.columns.resize(layout.columns.len().max(cells - self.dropped.len()), String::new());
            return Ok(cells);
        };
        if cells > self.padded_width || record.cells().skip(width).any(|cell| !cell.trim().is_empty()) {
            record.flaw.get_or_insert_with(|| {
                Code::RowExtraCells.because(format!(
                    "the row has {cells} cells, and the header {width}: put quotes around the cell that holds a {delimiter:?}"
                ))
            });
            record.fold(width, &delimiter.to_string());
        }
        Ok(width)
    }
}

fn says_no_password(cell: &str) -> bool {
    ["", "false", "null"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
}

fn check_width(columns: usize) -> Result<(), Problem> {
    if columns > MAX_COLUMNS {
        return Err(Code::FileInvalid
            .because(format!("the file has {columns} columns, and the limit is {MAX_COLUMNS}")));
    }
    Ok(())
}

/// The column of short URLs that an update matches by. It is usually the one that our results added.
/// In the results of an earlier update it is the caller's own, since ours is empty in failed rows.
fn short_url_column(columns: &[Column], ours: usize) -> usize {
    let is_repeated = |column: &Column| {
        let agrees =
            |(own, ours): (&&str, &&str)| ours.is_empty() || (!own.is_empty() && ours.ends_with(own));
        result_columns::is_named(column.name, "short_url")
            && column.cells.iter().zip(&columns[ours].cells).all(agrees)
    };
    columns[..ours].iter().rposition(is_repeated).unwrap_or(ours)
}

/// A table without a header gets names that keep its meanings when its results are sent again.
fn layout(columns: &[Column], has_header: bool) -> Layout {
    let name = |(column, number): (&Column, u32)| match column.fields.first() {
        _ if has_header => column.name.to_owned(),
        Some(Field::LongUrl) => "url".to_owned(),
        Some(&field) => column_name(field),
        None => format!("column_{number}"),
    };
    Layout {
        columns: columns.iter().zip(1..).map(name).collect(),
        fields: columns
            .iter()
            .zip(0..)
            .flat_map(|(column, index)| column.fields.iter().map(move |&field| (field, index)))
            .collect(),
    }
}

//! Rows going out in one of the three formats.

use std::io::{self, Write};

use linkmill_model::api::OutputFormat;
use linkmill_model::{Code, Problem};
use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};
use serde::Serialize;

use crate::formula::needs_guard;
use crate::pieces::Pieces;

/// The most rows that a sheet can hold below its header.
const SHEET_ROWS: u64 = (1 << 20) - 1;
const SHEET_COLUMNS: usize = 1 << 14;

pub enum RowWriter<W: Write> {
    Lines(Pieces<W>),
    Table(TableWriter<W>),
}

pub enum TableWriter<W: Write> {
    Csv(Box<csv::Writer<Pieces<W>>>),
    /// The rows wait in a temporary file until all are known to fit.
    Sheet {
        out: Pieces<W>,
        sheet: Box<Worksheet>,
        row: u32,
        column: u16,
    },
}

impl<W: Write + Send> RowWriter<W> {
    /// `rows` is how many are known to come.
    pub fn new(out: W, format: OutputFormat, header: &[&str], rows: u64) -> Result<Self, Problem> {
        let out = Pieces::new(out);
        let mut table = match format {
            OutputFormat::Jsonl => return Ok(Self::Lines(out)),
            OutputFormat::Csv => TableWriter::Csv(Box::new(csv::Writer::from_writer(out))),
            OutputFormat::Xlsx if rows > SHEET_ROWS || header.len() > SHEET_COLUMNS => {
                return Err(too_many_cells());
            }
            OutputFormat::Xlsx => {
                let sheet = Workbook::new().new_worksheet_with_constant_memory().map_err(sheet_problem)?;
                TableWriter::Sheet { out, sheet: Box::new(sheet), row: 0, column: 0 }
            }
        };
        table.cells(header)?;
        table.end_row()?;
        Ok(Self::Table(table))
    }

    pub fn finish(self) -> Result<(), Problem> {
        let out = match self {
            Self::Lines(out) => out,
            Self::Table(TableWriter::Csv(writer)) => {
                writer.into_inner().map_err(|error| write_problem(error.into_error()))?
            }
            Self::Table(TableWriter::Sheet { mut out, sheet, .. }) => {
                let mut workbook = Workbook::new();
                workbook.push_worksheet(*sheet);
                workbook.save_to_writer(&mut out).map_err(sheet_problem)?;
                out
            }
        };
        out.finish().map_err(write_problem)
    }
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<(), Problem> {
    let written = serde_json::to_writer(&mut *out, value).map_err(io::Error::from);
    written.and_then(|()| out.write_all(b"\n")).map_err(write_problem)
}

impl<W: Write> TableWriter<W> {
    pub fn cells(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Problem> {
        cells.into_iter().try_for_each(|cell| self.cell(cell.as_ref()))
    }

    fn cell(&mut self, text: &str) -> Result<(), Problem> {
        // A sheet never runs a text cell, so it needs no guard. But text that begins with `'` gets one, since
        // the reader takes the first `'` off again.
        let is_guarded = needs_guard(text) && (matches!(self, Self::Csv(_)) || text.starts_with('\''));
        let text = if is_guarded { &format!("'{text}") } else { text };
        match self {
            Self::Csv(writer) => writer.write_field(text).map_err(csv_problem),
            Self::Sheet { sheet, row, column, .. } => {
                sheet.write_string(*row, *column, text).map_err(sheet_problem)?;
                *column += 1;
                Ok(())
            }
        }
    }

    pub fn end_row(&mut self) -> Result<(), Problem> {
        match self {
            Self::Csv(writer) => writer.write_record(None::<&[u8]>).map_err(csv_problem),
            Self::Sheet { row, column, .. } => {
                (*row, *column) = (*row + 1, 0);
                Ok(())
            }
        }
    }
}

fn too_many_cells() -> Problem {
    Code::SheetTooLarge
        .because(format!("a sheet holds {SHEET_ROWS} rows of {SHEET_COLUMNS} columns: use format=csv"))
}

fn write_problem(error: io::Error) -> Problem {
    error
        .downcast()
        .unwrap_or_else(|error| Code::Internal.because(format!("the output cannot be written: {error}")))
}

fn csv_problem(error: csv::Error) -> Problem {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => write_problem(error),
        other => write_problem(io::Error::other(format!("{other:?}"))),
    }
}

fn sheet_problem(error: XlsxError) -> Problem {
    match error {
        XlsxError::RowColumnLimitError => too_many_cells(),
        XlsxError::MaxStringLengthExceeded => Code::SheetTooLarge
            .because("a cell has more than the 32,767 characters that a sheet allows: use format=csv"),
        XlsxError::IoError(error) => write_problem(error),
        other => write_problem(io::Error::other(other.to_string())),
    }
}

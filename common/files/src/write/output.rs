//! Rows going out in one of the three formats.

use std::io::{self, Write};

use linkmill_model::api::OutputFormat;
use linkmill_model::fields::FieldValue;
use linkmill_model::rows::Dialect;
use linkmill_model::{Code, Problem};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use serde::Serialize;

use super::utf16::MaybeUtf16;
use crate::formula::needs_guard;
use crate::pieces::Pieces;
use crate::values::{SHEET_TIME_FORMAT, cell_text};

/// The most rows that a sheet can hold below its header.
const SHEET_ROWS: u64 = (1 << 20) - 1;
const SHEET_COLUMNS: usize = 1 << 14;
/// A sheet keeps 15 digits of a number.
const SHEET_NUMBERS: u64 = 10_u64.pow(15);
/// A sheet's time is a number of days since the end of 1899.
const DAYS_BEFORE_1970: f64 = 25_569.0;

pub enum RowWriter<W: Write> {
    Lines(Pieces<W>),
    Table(TableWriter<W>),
}

pub enum TableWriter<W: Write> {
    Csv(Box<csv::Writer<MaybeUtf16<Pieces<W>>>>),
    Sheet(Box<SheetWriter<W>>),
}

/// The rows wait in a temporary file until all are known to fit.
pub struct SheetWriter<W> {
    out: Pieces<W>,
    workbook: Workbook,
    sheet: Worksheet,
    time_format: Format,
    row: u32,
    column: u16,
}

#[derive(Default)]
pub struct TableShape<'a> {
    pub header: &'a [&'a str],
    /// How many rows are known to come.
    pub rows: u64,
    /// Whether another writer has written the header.
    pub is_continued: bool,
    /// Set if CSV is meant for Excel.
    pub dialect: Option<Dialect>,
    pub sheet_name: Option<&'a str>,
}

impl<W: Write + Send> RowWriter<W> {
    pub fn new(out: W, format: OutputFormat, shape: &TableShape) -> Result<Self, Problem> {
        let out = Pieces::new(out);
        let mut table = match format {
            OutputFormat::Jsonl => return Ok(Self::Lines(out)),
            OutputFormat::Csv => TableWriter::Csv(Box::new(csv_writer(out, shape)?)),
            OutputFormat::Xlsx => TableWriter::Sheet(Box::new(SheetWriter::new(out, shape)?)),
        };
        if !shape.is_continued {
            table.cells(shape.header)?;
            table.end_row()?;
        }
        Ok(Self::Table(table))
    }

    pub fn finish(self) -> Result<(), Problem> {
        let out = match self {
            Self::Lines(out) => out,
            Self::Table(TableWriter::Csv(writer)) => {
                writer.into_inner().map_err(|error| write_problem(error.into_error()))?.out
            }
            Self::Table(TableWriter::Sheet(writer)) => {
                let SheetWriter { mut out, mut workbook, sheet, .. } = *writer;
                workbook.push_worksheet(sheet);
                workbook.save_to_writer(&mut out).map_err(sheet_problem)?;
                out
            }
        };
        out.finish().map_err(write_problem)
    }
}

fn csv_writer<W: Write>(out: W, shape: &TableShape) -> Result<csv::Writer<MaybeUtf16<W>>, Problem> {
    let Some(Dialect { delimiter, is_utf16 }) = shape.dialect else {
        return Ok(csv::Writer::from_writer(MaybeUtf16::new(out, false)));
    };
    let mut out = MaybeUtf16::new(out, is_utf16);
    if !shape.is_continued {
        // Without the mark, Excel reads the file in the computer's own old charset.
        out.write_all("\u{feff}".as_bytes()).map_err(write_problem)?;
    }
    Ok(csv::WriterBuilder::new().delimiter(delimiter).terminator(csv::Terminator::CRLF).from_writer(out))
}

impl<W> SheetWriter<W> {
    fn new(out: Pieces<W>, shape: &TableShape) -> Result<Self, Problem> {
        if shape.rows > SHEET_ROWS || shape.header.len() > SHEET_COLUMNS {
            return Err(too_many_cells());
        }
        let mut workbook = Workbook::new();
        let mut sheet = workbook.new_worksheet_with_constant_memory().map_err(sheet_problem)?;
        // Other programs allow names that Excel does not. Such a sheet keeps the default name.
        let _ = shape.sheet_name.map(|name| sheet.set_name(name).map(drop));
        // A time that does not fit its column is shown as `####`.
        let last_column = shape.header.len().saturating_sub(1) as u16;
        sheet.set_column_range_width(0, last_column, 24).map_err(sheet_problem)?;
        let time_format = Format::new().set_num_format(SHEET_TIME_FORMAT);
        Ok(Self { out, workbook, sheet, time_format, row: 0, column: 0 })
    }

    fn write(&mut self, value: FieldValue) -> Result<(), Problem> {
        let Self { sheet, time_format, row, column, .. } = self;
        let written = match value {
            FieldValue::Number(number @ ..SHEET_NUMBERS) => sheet.write_number(*row, *column, number as f64),
            FieldValue::Time(time) => {
                let days = time.millis() as f64 / 86_400_000.0 + DAYS_BEFORE_1970;
                sheet.write_number_with_format(*row, *column, days, time_format)
            }
            other => {
                // A sheet never runs a text cell, so it needs no guard. But text that begins with `'` gets one,
                // since the reader takes the first `'` off again.
                let text = cell_text(other);
                let guard = if text.starts_with('\'') && needs_guard(&text) { "'" } else { "" };
                sheet.write_string(*row, *column, [guard, &text].concat())
            }
        };
        *column += 1;
        written.map(drop).map_err(sheet_problem)
    }
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<(), Problem> {
    let written = serde_json::to_writer(&mut *out, value).map_err(io::Error::from);
    written.and_then(|()| out.write_all(b"\n")).map_err(write_problem)
}

impl<W: Write> TableWriter<W> {
    pub fn cells(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Problem> {
        cells.into_iter().try_for_each(|cell| self.value(cell.as_ref().into()))
    }

    /// In a sheet, numbers and times are not text.
    pub fn values<'a>(&mut self, values: impl IntoIterator<Item = FieldValue<'a>>) -> Result<(), Problem> {
        values.into_iter().try_for_each(|value| self.value(value))
    }

    fn value(&mut self, value: FieldValue) -> Result<(), Problem> {
        match self {
            Self::Csv(writer) => {
                let text = cell_text(value);
                let text = if needs_guard(&text) { format!("'{text}").into() } else { text };
                writer.write_field(text.as_bytes()).map_err(csv_problem)
            }
            Self::Sheet(writer) => writer.write(value),
        }
    }

    pub fn end_row(&mut self) -> Result<(), Problem> {
        match self {
            Self::Csv(writer) => writer.write_record(None::<&[u8]>).map_err(csv_problem),
            Self::Sheet(writer) => {
                (writer.row, writer.column) = (writer.row + 1, 0);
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

//! A workbook's sheet as a table of text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};

use calamine::{Cell, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, XlsxCellReader};
use linkmill_model::{Code, Problem, quote};

use super::raw_row::RawRow;
use super::sample::Sample;
use super::sink::Sink;
use super::source::too_large;
use super::table::{MAX_COLUMNS, TableReader};
use super::workbook::{self, Workbook, unreadable};
use crate::Input;

/// There is a limit because the start of every sheet is read, to find the one with URLs.
const MAX_SHEETS: usize = 100;

pub fn read(source: impl Read, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let mut workbook = workbook::open(source, input.limits.bytes)?;
    let Some(name) = choose(&mut workbook, input, sink)? else { return Ok(()) };
    let mut sheet = Sheet::open(&mut workbook, &name, input)?;
    let mut sample = Sample::take(input, |record| sheet.next_row(record))?;
    let table = TableReader::new(&sample, None, input, sink)?;
    let data_start = sample.data_start();
    sample.records[data_start..].iter_mut().try_for_each(|record| table.push(record, sink))?;
    let mut record = RawRow::default();
    while sheet.next_row(&mut record)? {
        if !record.is_blank() {
            table.push(&mut record, sink)?;
        }
    }
    Ok(())
}

/// The sheet that the caller named, or the visible one with URLs, or else the first with anything.
fn choose(workbook: &mut Workbook, input: &Input, sink: &mut Sink) -> Result<Option<String>, Problem> {
    let list =
        |names: &[String]| names.iter().take(12).map(|name| quote(name)).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = &input.options.sheet {
        let names = workbook.sheet_names();
        let found = names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let missing = || format!("there is no sheet {}; the workbook has {}", quote(wanted), list(&names));
        return found
            .cloned()
            .map(Some)
            .ok_or_else(|| Code::InvalidField.because(missing()).with_field("sheet"));
    }
    let sheets = workbook.sheets_metadata().iter();
    let visible =
        sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let visible: Vec<_> = visible.map(|sheet| sheet.name.clone()).collect();
    if visible.len() > MAX_SHEETS {
        return Err(Code::FileInvalid
            .because(format!("the workbook has over {MAX_SHEETS} sheets: give sheet"))
            .with_field("sheet"));
    }
    let (mut with_urls, mut first_filled) = (Vec::new(), None);
    for name in visible {
        let mut sheet = Sheet::open(workbook, &name, input)?;
        let sample = Sample::take(input, |record| sheet.next_row(record))?;
        if sample.has_urls() {
            with_urls.push(name);
        } else if !sample.records.is_empty() {
            first_filled.get_or_insert(name);
        }
    }
    if with_urls.len() > 1 {
        let message =
            format!("the sheets {} all hold URLs: give sheet with the name of one", list(&with_urls));
        sink.refuse(Code::ColumnAmbiguous.because(message).with_field("sheet"))?;
    }
    Ok(with_urls.into_iter().next().or(first_filled))
}

struct Sheet<'a> {
    cells: XlsxCellReader<'a, BufReader<File>>,
    /// The first cell of the next row, with its style.
    ahead: Option<(Cell<DataRef<'a>>, usize)>,
    next_row: u32,
    /// One shared string can stand in any number of cells, so the cells have the limit too.
    bytes: u64,
    max_bytes: u64,
}

impl<'a> Sheet<'a> {
    fn open(workbook: &'a mut Workbook, name: &str, input: &Input) -> Result<Self, Problem> {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
        let ahead = cells.next_cell_with_style_id().map_err(unreadable)?;
        Ok(Self { cells, ahead, next_row: 0, bytes: 0, max_bytes: input.limits.bytes })
    }

    /// Rows that the file leaves out come as one blank row.
    fn next_row(&mut self, record: &mut RawRow) -> Result<bool, Problem> {
        record.clear();
        let Some((row, _)) = self.ahead.as_ref().map(|(cell, _)| cell.get_position()) else {
            return Ok(false);
        };
        if row > self.next_row {
            self.next_row = row;
            return Ok(true);
        }
        self.next_row = row.saturating_add(1);
        while let Some((cell, style)) = self.ahead.take_if(|(cell, _)| cell.get_position().0 == row) {
            let text = text_of(cell.get_value(), self.cells.styles().get(style));
            if !text.is_empty() {
                // One past the limit is enough for the table to refuse.
                let column = (cell.get_position().1 as usize).min(MAX_COLUMNS);
                self.bytes += (text.len() + column.saturating_sub(record.width())) as u64;
                (record.width()..column).for_each(|_| record.push(""));
                record.push(&text);
            }
            if self.bytes > self.max_bytes {
                return Err(too_large(self.max_bytes));
            }
            self.ahead = self.cells.next_cell_with_style_id().map_err(unreadable)?;
        }
        Ok(true)
    }
}

fn text_of<'a>(value: &'a DataRef, style: Option<&Style>) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DurationIso(text) => text.into(),
        DataRef::DateTimeIso(text) => text.strip_suffix("T00:00:00").unwrap_or(text).into(),
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
        DataRef::Int(number) => format!("{number:0width$}", width = least_digits(style)).into(),
        DataRef::Float(number) => format!("{number:0width$}", width = least_digits(style)).into(),
        DataRef::DateTime(moment) => moment_text(moment).into(),
        DataRef::Error(error) => error.to_string().into(),
    }
}

/// The number format `00000` is how a sheet keeps the leading zeros of an id or a postcode.
fn least_digits(style: Option<&Style>) -> usize {
    let code = style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
    if code.len() <= 255 && code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
}

fn moment_text(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

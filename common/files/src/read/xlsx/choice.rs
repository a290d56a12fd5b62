//! Which of a workbook's sheets has the rows.

use calamine::{Reader, SheetType, SheetVisible};
use linkmill_model::{Code, Problem, WarningCode, quote};

use super::sheet::Sheet;
use super::workbook::Workbook;
use crate::Input;
use crate::input::filled;
use crate::names::{URL_COLUMNS, normal};
use crate::read::sample::{Sample, names_in_options};
use crate::read::sink::Sink;

/// There is a limit because the start of every sheet is read.
const MAX_SHEETS: usize = 100;

/// What the start of a sheet shows.
struct Survey {
    name: String,
    rows: usize,
    rows_with_urls: usize,
    /// Notes usually fill one column.
    is_table: bool,
    has_url_column: bool,
    /// Whether options name columns, and it has them all.
    has_named_columns: bool,
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().take(12).map(|name| quote(name)).collect::<Vec<_>>().join(", ")
}

/// `None` if no sheet has anything.
pub fn choose(workbook: &mut Workbook, input: &Input, sink: &mut Sink) -> Result<Option<String>, Problem> {
    let sheets = workbook.file.sheets_metadata().iter();
    let visible =
        sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    sink.sheets = visible.map(|sheet| sheet.name.clone()).take(MAX_SHEETS + 1).collect();
    if let Some(wanted) = filled(&input.options.sheet).next() {
        let names = workbook.file.sheet_names();
        let found = names.iter().find(|name| name.trim().to_lowercase() == wanted.to_lowercase());
        let missing = || format!("there is no sheet {}; the workbook has {}", quote(wanted), list(&names));
        return found
            .cloned()
            .map(Some)
            .ok_or_else(|| Code::InvalidField.because(missing()).with_field("sheet"));
    }
    match sink.sheets.len() {
        ..=1 => return Ok(sink.sheets.first().cloned()),
        2..=MAX_SHEETS => {}
        _ => {
            let message = format!("the workbook has over {MAX_SHEETS} sheets: give sheet");
            return Err(Code::FileInvalid.because(message).with_field("sheet"));
        }
    }
    let surveys =
        sink.sheets.iter().map(|name| survey(workbook, name, input)).collect::<Result<Vec<_>, _>>()?;
    let likely = likely_sheets(&surveys, input);
    if likely.len() > 1 {
        let names = list(likely.iter().map(|sheet| &sheet.name));
        let message = format!("the sheets {names} could each hold the rows: give sheet with the name of one");
        sink.refuse(Code::ColumnAmbiguous.because(message).with_field("sheet"))?;
    }
    // If none is likely, the longest gives the most useful message.
    let longest = || surveys.iter().rev().max_by_key(|sheet| sheet.rows);
    let Some(chosen) = likely.first().copied().or_else(longest) else { return Ok(None) };
    if let Some(longer) = surveys.iter().find(|sheet| sheet.is_table && sheet.rows > chosen.rows) {
        let (chosen, longer) = (quote(&chosen.name), quote(&longer.name));
        sink.warn(WarningCode::SheetSkipped.because(format!(
            "the sheet {chosen} was read, although {longer} has more rows: to read that, give sheet"
        )));
    }
    Ok(Some(chosen.name.clone()))
}

fn survey(workbook: &mut Workbook, name: &str, input: &Input) -> Result<Survey, Problem> {
    let mut sheet = Sheet::open(workbook, name, input)?;
    let sample = Sample::take(input, |record| sheet.next_row(record))?;
    let header: Vec<_> = sample.header_row().iter().flat_map(|header| header.cells()).map(normal).collect();
    let named = names_in_options(input);
    Ok(Survey {
        name: name.to_owned(),
        rows: sample.records.len() - sample.data_start(),
        rows_with_urls: sample.url_rows().len(),
        is_table: sample.width() > 1,
        has_url_column: header.iter().any(|name| URL_COLUMNS[..2].contains(&name.as_str())),
        has_named_columns: !named.is_empty() && named.iter().all(|name| header.contains(name)),
    })
}

fn likely_sheets<'a>(surveys: &'a [Survey], input: &Input) -> Vec<&'a Survey> {
    let those = |test: &dyn Fn(&Survey) -> bool| {
        Vec::from_iter(surveys.iter().filter(|sheet| sheet.rows > 0 && test(sheet)))
    };
    let has_destinations =
        |sheet: &Survey| input.has_to() || sheet.rows_with_urls > 0 || sheet.has_url_column;
    let with_named_columns = those(&|sheet| sheet.has_named_columns && has_destinations(sheet));
    let is_only_a_note = |sheet: &Survey, other: &Survey| {
        !sheet.has_url_column && other.is_table && other.rows > sheet.rows_with_urls
    };
    match those(&has_destinations)[..] {
        _ if !with_named_columns.is_empty() => with_named_columns,
        _ if surveys.iter().any(|sheet| sheet.has_named_columns) => those(&|sheet| sheet.has_named_columns),
        _ if input.has_to() && !names_in_options(input).is_empty() => Vec::new(),
        // A sheet of notes may mention a page, while the sheet of recipients has no URL at all.
        [only] if !input.has_to() => those(&|other| other.name == only.name || is_only_a_note(only, other)),
        ref several => several.to_vec(),
    }
}

//! CSV, its relatives and plain lists: finding the delimiter, then reading with it.

use std::convert::Infallible;

use linkmill_model::{Code, Problem};

use super::raw_row::{RawRow, row_too_large};
use super::sample::Sample;
use super::sink::Sink;
use super::split::{UNSPLIT, split};
use super::table::TableReader;
use super::text::{Text, Window, line_end};
use crate::{Input, InputFormat};

/// If two fit a file equally well, the later one in this list is taken.
pub const DELIMITERS: [u8; 4] = *b"|,;\t";

pub fn read(mut text: Text, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let declared = declared_delimiter(text.window()?.text);
    if declared.is_some() {
        text.skip_space()?;
        text.skip_line()?;
    }
    let window = text.window()?;
    refuse_sql(window.text)?;
    let Trial { delimiter, sample } = match declared {
        Some(delimiter) => Trial::new(window, delimiter, input),
        None => detect(window, input, sink)?,
    };
    let table = TableReader::new(&sample, Some(delimiter), input, sink)?;
    let mut above_data = sample.data_start();
    let mut record = RawRow::default();
    loop {
        let window = text.window()?;
        if window.text.is_empty() {
            return Ok(());
        }
        let (length, window_bytes) = (split(window, delimiter, &mut record), window.text.len());
        record.number = record.number.saturating_add(1);
        text.advance(length.unwrap_or(window_bytes));
        if length.is_none() {
            record.flaw = Some(row_too_large());
            text.skip_line()?;
        }
        match above_data {
            _ if record.is_blank() => {}
            0 => table.push(&mut record, sink)?,
            _ => above_data -= 1,
        }
    }
}

fn refuse_sql(text: &str) -> Result<(), Problem> {
    const STATEMENTS: [&str; 4] = ["INSERT INTO ", "CREATE TABLE ", "LOCK TABLES ", "DROP TABLE "];
    if !text.lines().take(100).any(|line| STATEMENTS.iter().any(|start| line.starts_with(start))) {
        return Ok(());
    }
    Err(Code::FileInvalid.because(
        "the file is an SQL dump: export the table of links (in YOURLS, yourls_url) as CSV with its column names, \
         as phpMyAdmin's Export tab can, and import that",
    ))
}

/// Excel's `sep=;` line. Excel does not show it, so it does not count as a row.
pub fn declared_delimiter(text: &str) -> Option<u8> {
    let end = text.len() - text.trim_ascii_start().len() + line_end(text.trim_ascii_start())?;
    let (name, rest) = text[..end].trim_ascii_start().trim_matches('"').split_at_checked(4)?;
    let delimiter = rest.bytes().next().filter(|&byte| byte.is_ascii() && byte != b'"')?;
    let is_alone = rest.trim_end_matches([' ', ',', ';', '\t']).len() <= 1;
    (name.eq_ignore_ascii_case("sep=") && is_alone).then_some(delimiter)
}

/// The start of the text, as one delimiter would split it.
struct Trial {
    delimiter: u8,
    sample: Sample,
}

impl Trial {
    fn new(mut window: Window, delimiter: u8, input: &Input) -> Self {
        let Ok(sample) = Sample::take(input, |record| {
            let length = split(window, delimiter, record).filter(|&length| length > 0);
            window.text = &window.text[length.unwrap_or(0)..];
            Ok::<_, Infallible>(length.is_some())
        });
        Self { delimiter, sample }
    }

    fn header_width(&self) -> usize {
        self.sample.header_row().map_or(0, RawRow::width)
    }

    fn has_sure_header(&self) -> bool {
        self.sample.header.is_some_and(|header| header.is_sure)
    }

    fn fit(&self) -> impl Ord + use<> {
        let width = self.sample.width();
        (
            self.has_sure_header() && self.header_width() > 1,
            self.sample.has_urls() && width > 1,
            width > 1,
            self.header_width() == width,
            self.sample.records.iter().filter(|record| record.width() == width).count(),
        )
    }
}

fn detect(window: Window, input: &Input, sink: &mut Sink) -> Result<Trial, Problem> {
    let list = Trial::new(window, UNSPLIT, input);
    let in_use = DELIMITERS.into_iter().filter(|delimiter| window.text.as_bytes().contains(delimiter));
    let Some(table) = in_use.map(|delimiter| Trial::new(window, delimiter, input)).max_by_key(Trial::fit)
    else {
        return Ok(list);
    };
    let Some(is_table) = is_table(&table, &list, input) else {
        sink.refuse(Code::ColumnAmbiguous.because(format!(
            "there is no header, and the {:?} in each line may be part of its URL or start another column: \
             give urlColumn=1 to split the lines, or put the line \"url\" above them to keep them whole",
            char::from(table.delimiter)
        )).with_field("urlColumn"))?;
        return Ok(table);
    };
    Ok(if is_table { table } else { list })
}

/// `None` if it cannot be told.
fn is_table(table: &Trial, list: &Trial, input: &Input) -> Option<bool> {
    let (sample, width) = (&table.sample, table.sample.width());
    let is_csv = input.format == InputFormat::Csv || input.has_to();
    if table.has_sure_header() && table.header_width() > 1 {
        return Some(true);
    }
    if list.has_sure_header() || width == 1 {
        return Some(false);
    }
    if !sample.has_urls() {
        return Some(is_csv && !list.sample.has_urls());
    }
    let rows = sample.url_rows();
    let most =
        |test: fn(&RawRow) -> bool| 2 * rows.clone().filter(|record| test(record)).count() >= rows.len();
    if table.delimiter == b'\t'
        || table.header_width() >= width
        || !input.named_columns().is_empty()
        || most(|record| record.url_position() != Some(0))
    {
        return Some(true);
    }
    // Each line starts with a URL, and URLs may hold commas, semicolons and bars.
    let all_split = 10 * rows.clone().filter(|record| record.width() > 1).count() >= 9 * rows.len();
    let looks_like_cells = list.sample.url_rows().len() < rows.len()
        || most(|record| record.cells().skip(1).any(|cell| cell.is_empty() || cell.contains([' ', '@'])));
    match (is_csv && all_split, looks_like_cells) {
        (true, true) => Some(true),
        (false, false) => Some(false),
        _ => None,
    }
}

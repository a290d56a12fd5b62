//! A table of conversions, as a shop or a spreadsheet saves it.

use std::collections::HashMap;
use std::io::Read;

use linkmill_model::api::NewConversion;
use linkmill_model::conversion::{Conversion, moment};
use linkmill_model::dates::DateStyle;
use linkmill_model::{Code, Problem, Time, quote};

use super::delimited::{DELIMITERS, declared_delimiter};
use super::raw_row::{RawRow, row_too_large};
use super::split::split;
use super::text::Text;
use crate::formula::unguard;
use crate::names::normal;

const COLUMNS: [&str; 7] = ["id", "ref", "shorturl", "name", "time", "amount", "currency"];

#[derive(Default)]
pub struct ConversionsFile {
    /// Each with its row's number.
    pub rows: Vec<(u32, NewConversion)>,
    pub unused_columns: Vec<String>,
}

/// Refuses the file if any row is bad.
pub fn read_conversions(
    source: impl Read,
    charset: Option<&str>,
    dates: &DateStyle,
    now: Time,
) -> Result<ConversionsFile, Problem> {
    let mut text = Text::new(Box::new(source), charset, false)?;
    let (delimiter, mut record) = (delimiter_of(&mut text)?, RawRow::default());
    next_row(&mut text, delimiter, &mut record)?;
    let (width, names) = (record.width(), Vec::from_iter(record.cells().map(normal)));
    let columns = COLUMNS.map(|wanted| names.iter().position(|name| name == wanted));
    let [id, reference, short_url, _, _, amount, currency] = columns.map(|column| column.is_some());
    if !id || !(reference || short_url) || (currency && !amount) {
        let message = "the first row must be a header with the column id, and with ref or short_url. A currency column needs an amount column";
        return Err(Code::ColumnMissing.because(message));
    }
    let is_unused = |(index, name): &(usize, &str)| !columns.contains(&Some(*index)) && !name.is_empty();
    let unused = record.cells().enumerate().filter(is_unused).map(|(_, name)| name.to_owned());
    let mut file = ConversionsFile { unused_columns: unused.collect(), rows: Vec::new() };

    let mut by_id = HashMap::new();
    while next_row(&mut text, delimiter, &mut record)? {
        let in_row =
            |problem: Problem| Problem { message: format!("row {}: {problem}", record.number), ..problem };
        let new = conversion_in(&record, width, columns, dates).map_err(in_row)?;
        Conversion::new(&new, now).map_err(in_row)?;
        // The server would take the second for a repeat, and its revenue would be lost.
        let first = *by_id.entry(new.id.clone()).or_insert(file.rows.len());
        if let Some((row, _)) = file.rows.get(first).filter(|(_, earlier)| *earlier != new) {
            let message =
                format!("row {row} has the id {} too, with other values: give each its own", quote(&new.id));
            return Err(in_row(Code::InvalidField.because(message)));
        }
        file.rows.push((record.number, new));
    }
    Ok(file)
}

/// The header has two columns or more, and none of our names holds a delimiter.
fn delimiter_of(text: &mut Text) -> Result<u8, Problem> {
    if let Some(delimiter) = declared_delimiter(text.window()?.text) {
        text.skip_space()?;
        return text.skip_line().map(|()| delimiter);
    }
    let header = text.window()?.text.trim_ascii_start().split(['\r', '\n']).next().unwrap_or("");
    let known = |delimiter: &u8| {
        header.split(char::from(*delimiter)).filter(|name| COLUMNS.contains(&&*normal(name))).count()
    };
    Ok(DELIMITERS.into_iter().max_by_key(known).unwrap_or(b','))
}

/// Passes over blank rows. False at the end.
fn next_row(text: &mut Text, delimiter: u8, record: &mut RawRow) -> Result<bool, Problem> {
    while !text.window()?.text.is_empty() {
        let length = split(text.window()?, delimiter, record).ok_or_else(row_too_large)?;
        text.advance(length);
        record.number += 1;
        if !record.is_blank() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn conversion_in(
    record: &RawRow,
    width: usize,
    columns: [Option<usize>; 7],
    dates: &DateStyle,
) -> Result<NewConversion, Problem> {
    if let Some(flaw) = &record.flaw {
        return Err(flaw.clone());
    }
    if record.cells().skip(width).any(|cell| !cell.trim().is_empty()) {
        return Err(Code::RowExtraCells.because("it has more cells than the header"));
    }
    let cell = |column: Option<usize>| {
        Some(unguard(record.cell(column?).trim()).to_owned()).filter(|it| !it.is_empty())
    };
    let [id, reference, short_url, name, time, amount, currency] = columns.map(cell);
    let whole_number = |text: String| {
        let rule = "is not a whole number of the currency's smallest unit, such as 4990 for 49.90 euros";
        text.parse().map_err(|_| Code::InvalidField.because(format!("amount {} {rule}", quote(&text))))
    };
    Ok(NewConversion {
        id: id.unwrap_or_default(),
        reference,
        short_url,
        name,
        time: time.map(|time| moment(&time, dates)).transpose()?.map(|time| time.to_string()),
        amount: amount.map(whole_number).transpose()?,
        currency,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> Result<Vec<NewConversion>, String> {
        let now = Time::from_seconds(2_000_000_000);
        let file =
            read_conversions(file.as_bytes(), None, &DateStyle::default(), now).map_err(|it| it.message)?;
        Ok(file.rows.into_iter().map(|(_, new)| new).collect())
    }

    #[test]
    fn a_spreadsheets_file_gives_what_a_clean_one_does() {
        let clean = read("id,ref,time,amount,currency\n7,=c-1,2031-04-23,4990,EUR\n").unwrap();
        assert_eq!((clean[0].reference.as_deref(), clean[0].amount), (Some("=c-1"), Some(4990)));
        for saved in [
            "\u{feff}ID;Ref;Time;Amount;Currency;Note, long\r\n7;'=c-1;23.04.2031; 4990 ;EUR;a,b\r\n;;;;;\r\n",
            "sep=|\nid|ref|time|amount|currency\n\n\"7\"|=c-1|2031-04-23|4990|EUR",
        ] {
            assert_eq!(read(saved).as_ref(), Ok(&clean));
        }
    }

    #[test]
    fn what_would_lose_revenue_is_refused_with_its_row() {
        for (file, said) in [
            ("id,ref,total,currency\n1,a,5,EUR", "needs an amount column"),
            ("id;ref;amount;currency\n1;a;49,90;EUR", "row 2: amount \"49,90\" is not a whole number"),
            ("id,ref,amount,currency\n1,a,49,90,EUR", "row 2: it has more cells"),
            ("id,ref\n1.2E+11,a\n\n1.2E+11,a\n1.2E+11,b", "row 5: row 2 has the id"),
        ] {
            assert!(read(file).is_err_and(|message| message.contains(said)), "{file}: {:?}", read(file));
        }
    }
}

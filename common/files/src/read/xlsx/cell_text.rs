//! A cell's value as the text that the sheet shows, except that dates are written year first.

use std::borrow::Cow;
use std::collections::HashMap;

use calamine::{DataRef, ExcelDateTime, Style};
use ssfmt::{FormatOptions, NumberFormat};

use crate::values::SHEET_TIME_FORMAT;

/// Excel's own limit.
const FORMAT_BYTES: usize = 255;

#[derive(Default)]
pub struct CellText {
    /// By the style's index. `None` where a number is best given with all its digits.
    formats: HashMap<usize, Option<NumberFormat>>,
    options: FormatOptions,
}

impl CellText {
    pub fn of<'a>(&mut self, value: &'a DataRef, style: usize, styles: &[Style]) -> Cow<'a, str> {
        let format = styles.get(style).and_then(|style| style.number_format.as_ref());
        let code = format.map_or("", |format| &format.format_code);
        match value {
            DataRef::Empty => "".into(),
            DataRef::SharedString(text) => (*text).into(),
            DataRef::String(text) | DataRef::DurationIso(text) => text.into(),
            DataRef::DateTimeIso(text) => text.strip_suffix("T00:00:00").unwrap_or(text).into(),
            DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
            DataRef::Int(number) => self.number(*number as f64, style, code).into(),
            DataRef::Float(number) => self.number(*number, style, code).into(),
            // Excel adds backslashes to a format when it saves the workbook again.
            DataRef::DateTime(moment) if code.replace('\\', "") == SHEET_TIME_FORMAT => {
                utc_text(moment).into()
            }
            DataRef::DateTime(moment) if moment.as_f64() < 1.0 && !code.contains(['s', 'S']) => {
                moment_text(moment).rsplit_once(':').map_or("", |(minutes, _)| minutes).to_owned().into()
            }
            DataRef::DateTime(moment) => moment_text(moment).into(),
            DataRef::Error(error) => error.to_string().into(),
        }
    }

    fn number(&mut self, number: f64, style: usize, code: &str) -> String {
        // These would cut a long id down to `4.47701E+11`.
        let loses_digits = || {
            let code = code.to_ascii_lowercase();
            matches!(code.as_str(), "" | "@") || code.contains("general") || code.contains("e+")
        };
        let parse = || {
            (code.len() <= FORMAT_BYTES && !loses_digits()).then(|| NumberFormat::parse(code).ok()).flatten()
        };
        let format = self.formats.entry(style).or_insert_with(parse).as_ref().filter(|_| number.abs() < 1e15);
        // 1.005 is stored as a little less, and a spreadsheet rounds it up all the same.
        let decimal = if number.fract() == 0.0 { number } else { number * (1.0 + 2.0 * f64::EPSILON) };
        let shown = format.and_then(|format| format.try_format(decimal, &self.options).ok());
        shown.map_or_else(|| number.to_string(), |text| text.trim().to_owned())
    }
}

fn utc_text(moment: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z")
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

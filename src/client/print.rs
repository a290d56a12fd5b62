//! Resources as text for a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value;

const CELL_CHARS: usize = 70;

pub fn line(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

/// Users' text must not steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => plain(text),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        other => plain(&other.to_string()),
    }
}

/// A field a line, without those that are empty.
pub fn fields(resource: &Value) -> String {
    let fields =
        resource.as_object().into_iter().flatten().map(|(name, value)| vec![name.clone(), text(value)]);
    aligned(&fields.filter(|row| !matches!(row[1].as_str(), "" | "{}")).collect::<Vec<_>>())
}

pub fn table(items: &[Value], columns: &[&str]) -> String {
    let cell = |value: &Value| match text(value) {
        long if long.chars().count() > CELL_CHARS => long.chars().take(CELL_CHARS - 1).chain(['…']).collect(),
        short => short,
    };
    let header = columns.iter().map(|&name| name.to_owned()).collect();
    let rows = items.iter().map(|item| columns.iter().map(|name| cell(&item[name])).collect());
    aligned(&[header].into_iter().chain(rows).collect::<Vec<_>>())
}

pub fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(CELL_CHARS);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

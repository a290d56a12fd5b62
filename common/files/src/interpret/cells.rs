//! A row's cells, by their meaning.

use linkmill_model::fields::{FieldKind, FieldValue, FieldValues, LinkField};
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Code, Key, Problem, ShortUrl, quote};

use crate::names::json_name;
use crate::values::{count, split_tags, truth};

pub struct Cells<'a> {
    layout: &'a Layout,
    /// Trimmed, and empty where the layout has no such column.
    by_field: [&'a str; Field::COUNT],
}

impl<'a> Cells<'a> {
    pub fn new(layout: &'a Layout, row: Row<'a>) -> Self {
        let mut by_field = [""; Field::COUNT];
        for &(field, column) in &layout.fields {
            by_field[field as usize] = row.cell(column as usize).trim();
        }
        Self { layout, by_field }
    }

    /// `None` if the cell is empty.
    pub fn get(&self, field: Field) -> Option<&'a str> {
        Some(self.by_field[field as usize]).filter(|cell| !cell.is_empty())
    }

    pub fn number(&self, field: Field) -> Result<Option<u64>, Problem> {
        self.get(field).map(|cell| whole_number(field, cell)).transpose()
    }

    /// The row's filled cells, as values of those of a link's fields that are `wanted`.
    pub fn link_values(&self, wanted: impl Fn(Field) -> bool) -> Result<FieldValues<'a>, Problem> {
        let mut values = Vec::with_capacity(self.layout.fields.len());
        for &(id, _) in self.layout.fields.iter().filter(|&&(id, _)| wanted(id)) {
            if let (Some(field), Some(cell)) = (LinkField::of(id), self.get(id))
                && field.is_settable()
            {
                values.push((field, value_of(field, cell)?));
            }
        }
        Ok(values)
    }
}

fn value_of<'a>(field: &LinkField, cell: &'a str) -> Result<FieldValue<'a>, Problem> {
    Ok(match field.kind {
        _ if field.id == Field::ExpiresAt && cell.eq_ignore_ascii_case("never") => FieldValue::Null,
        FieldKind::Text | FieldKind::Url | FieldKind::Time => cell.into(),
        FieldKind::Number => whole_number(field.id, cell)?.into(),
        FieldKind::Flag => truth(cell).ok_or_else(|| wrong_kind(field.id, cell, "true or false"))?.into(),
        FieldKind::Tags => FieldValue::Tags(split_tags(cell).into()),
        FieldKind::Rules => FieldValue::Rules(serde_json::from_str(cell).map_err(|error| {
            let cause: String = error.to_string().chars().take(200).collect();
            Code::InvalidField
                .because(format!("rules must be a JSON array of rules: {cause}"))
                .with_field(field.name)
        })?),
    })
}

fn whole_number(field: Field, cell: &str) -> Result<u64, Problem> {
    count(cell).ok_or_else(|| wrong_kind(field, cell, "a whole number in its range"))
}

fn wrong_kind(field: Field, cell: &str, expected: &str) -> Problem {
    let name = json_name(field);
    Code::InvalidField.because(format!("{name} {} is not {expected}", quote(cell))).with_field(name)
}

/// A short URL in a file always has its host, although it may lack its scheme.
pub fn short_url(cell: &str) -> ShortUrl<'_> {
    ShortUrl::parse(cell, |_| true)
}

pub fn host_and_key(cell: &str) -> Result<(&str, Key), Problem> {
    let url = short_url(cell);
    Ok((url.host.unwrap_or_default(), url.key()?))
}

//! A row's cells, by their meaning.

use std::borrow::Cow;

use linkmill_model::fields::{FieldKind, FieldValue, FieldValues, LinkField};
use linkmill_model::rows::{Field, Layout, Row, RowLink};
use linkmill_model::{Code, Problem, quote};

use crate::names::json_name;
use crate::templates;
use crate::values::{NONE, count, split_tags, truth};

pub struct Cells<'a> {
    pub layout: &'a Layout,
    pub row: Row<'a>,
    /// Trimmed, and empty where the layout has no such column.
    by_field: [&'a str; Field::COUNT],
}

impl<'a> Cells<'a> {
    pub fn new(layout: &'a Layout, row: Row<'a>) -> Self {
        let mut by_field = [""; Field::COUNT];
        for &(field, column) in &layout.fields {
            by_field[field as usize] = row.cell(column as usize).trim();
        }
        Self { layout, row, by_field }
    }

    /// A table that is exported straight from a database has these for its empty cells.
    pub fn without_nulls(self) -> Self {
        Self {
            by_field: self.by_field.map(|cell| if matches!(cell, "NULL" | "\\N") { "" } else { cell }),
            ..self
        }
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

    /// Joins the tags that the job gives every link, and those from its tag columns, to the row's own.
    pub fn add_tags(&self, values: &mut FieldValues<'a>, for_every_link: &[String]) {
        if for_every_link.is_empty() && self.layout.tag_columns.is_empty() {
            return;
        }
        let own = values.iter().position(|(field, _)| field.id == Field::Tags).map(|at| values.remove(at).1);
        let mut tags = [own.as_ref().map_or(&[][..], FieldValue::tags), for_every_link].concat();
        for (name, column) in &self.layout.tag_columns {
            let cell = self.row.cell(*column as usize).trim();
            tags.extend((!cell.is_empty()).then(|| format!("{name}:{cell}")));
        }
        if own.is_some() || !tags.is_empty() {
            values.extend(LinkField::of(Field::Tags).map(|field| (field, FieldValue::Tags(tags.into()))));
        }
    }

    /// The text of a link's destination. It is empty if the row gives none.
    pub fn destination(&self, link: &RowLink) -> Result<Cow<'a, str>, Problem> {
        match (&link.template, link.column) {
            (Some(template), _) => templates::destination(template, self.layout, self.row).map(Cow::Owned),
            (None, column) => Ok(column.map_or("", |column| self.row.cell(column as usize).trim()).into()),
        }
    }

    /// The short URL that the row's link at this index had in earlier results.
    pub fn earlier_short_url(&self, link: usize) -> Option<&'a str> {
        self.row.earlier?.short_urls.get(link).map(String::as_str).filter(|url| !url.is_empty())
    }
}

/// Says which of a row's links is at fault, if they have labels.
pub fn of_link(link: &RowLink, problem: Problem) -> Problem {
    let Some(label) = &link.label else { return problem };
    Problem { message: format!("{label}: {problem}"), ..problem }
}

fn value_of<'a>(field: &LinkField, cell: &'a str) -> Result<FieldValue<'a>, Problem> {
    Ok(match field.kind {
        _ if field.id == Field::ExpiresAt && cell.eq_ignore_ascii_case("never") => FieldValue::Null,
        _ if cell == NONE && field.is_editable() && field.is_clearable() => FieldValue::Null,
        FieldKind::Text | FieldKind::Url | FieldKind::Time => cell.into(),
        FieldKind::Number => whole_number(field.id, cell)?.into(),
        FieldKind::Flag => flag(field.id, cell)?.into(),
        FieldKind::Tags => FieldValue::Tags(split_tags(cell).into()),
        FieldKind::Rules => FieldValue::rules_from_json(cell)?,
    })
}

fn whole_number(field: Field, cell: &str) -> Result<u64, Problem> {
    count(cell).ok_or_else(|| wrong_kind(field, cell, "a whole number in its range"))
}

pub fn flag(field: Field, cell: &str) -> Result<bool, Problem> {
    truth(cell).ok_or_else(|| wrong_kind(field, cell, "true or false"))
}

fn wrong_kind(field: Field, cell: &str, expected: &str) -> Problem {
    let name = json_name(field);
    Code::InvalidField.because(format!("{name} {} is not {expected}", quote(cell))).with_field(name)
}

//! What a job's columns mean.

use serde::{Deserialize, Serialize};

use super::Field;
use crate::LinkLabel;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The names that results give the caller's columns.
    pub columns: Vec<String>,
    /// Each meaning that is in use, with its column.
    pub fields: Vec<(Field, u32)>,
    /// Empty if each row has one link, which needs neither a label nor a template.
    #[serde(default)]
    pub links: Vec<RowLink>,
    pub message: Option<Template>,
    /// Each with what stands before the colon in its tags.
    #[serde(default)]
    pub tag_columns: Vec<(String, u32)>,
    #[serde(default)]
    pub kind: FileKind,
    #[serde(default)]
    pub dialect: Dialect,
    /// The workbook's sheet that was read.
    pub sheet: Option<String>,
}

/// One of the links that every row has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowLink {
    pub label: Option<LinkLabel>,
    /// Its destination comes from this column, or from this template. In an update it may have neither.
    pub column: Option<u32>,
    pub template: Option<Template>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template(pub Vec<TemplatePart>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TemplatePart {
    Text(String),
    Cell(u32),
    /// Of the row's link at this index.
    ShortUrl(u32),
}

/// Who wrote the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    #[default]
    Callers,
    OurResults,
    OurExport,
}

/// How a text file was written, as far as a spreadsheet needs the same to open its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: u8,
    pub is_utf16: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: b',', is_utf16: false }
    }
}

impl Template {
    pub fn columns(&self) -> impl Iterator<Item = u32> {
        self.0
            .iter()
            .filter_map(|part| if let TemplatePart::Cell(column) = part { Some(*column) } else { None })
    }
}

impl Layout {
    pub fn links_in_a_row(&self) -> usize {
        self.links.len().max(1)
    }

    /// Empty, or one for each of a row's links.
    pub fn labels(&self) -> impl Iterator<Item = &LinkLabel> {
        self.links.iter().filter_map(|link| link.label.as_ref())
    }

    pub fn column_of(&self, wanted: Field) -> Option<u32> {
        self.fields.iter().find(|(field, _)| *field == wanted).map(|&(_, column)| column)
    }

    pub fn name_of(&self, column: u32) -> &str {
        self.columns.get(column as usize).map_or("", |name| name.trim())
    }

    /// Every column that is read, with what it is read as. A column can come more than once.
    pub fn uses(&self) -> impl Iterator<Item = (Field, u32)> {
        let whole = self.links.iter().filter_map(|link| Some((Field::LongUrl, link.column?)));
        let in_urls = self.links.iter().flat_map(|link| &link.template).flat_map(Template::columns);
        let in_message = self.message.iter().flat_map(Template::columns);
        (self.fields.iter().copied().chain(whole))
            .chain(in_urls.map(|column| (Field::To, column)))
            .chain(in_message.map(|column| (Field::Message, column)))
            .chain(self.tag_columns.iter().map(|&(_, column)| (Field::TagColumn, column)))
    }

    /// Each meaning with the names of its columns, as a job reports them.
    pub fn used_columns(&self) -> Vec<(Field, String)> {
        let mut by_field = Vec::<(Field, Vec<&str>)>::new();
        for (field, column) in self.uses() {
            let name = self.name_of(column);
            match by_field.iter_mut().find(|(known, _)| *known == field) {
                Some((_, names)) if names.contains(&name) => {}
                Some((_, names)) => names.push(name),
                None => by_field.push((field, vec![name])),
            }
        }
        let short = |names: String| names[..names.floor_char_boundary(200)].to_owned();
        by_field.into_iter().map(|(field, names)| (field, short(names.join(", ")))).collect()
    }
}

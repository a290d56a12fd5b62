//! Objects whose members are the caller's own, as a table with a column for each name.

use std::borrow::Cow;

use linkmill_model::fields::LinkField;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Problem, quote};

use super::members::{Members, string};
use crate::Input;
use crate::names::column_name;
use crate::read::raw_row::RawRow;
use crate::read::sample::{SAMPLE_ROWS, Sample};
use crate::read::sink::Sink;
use crate::read::table::TableReader;
use crate::values::join_tags;

/// Each new name has the columns understood anew, so there are fewer than a header may have.
const MAX_NAMES: usize = 200;

pub struct JsonTable<'a> {
    input: &'a Input<'a>,
    /// Whether the objects are the API's links, in which `key` is not the caller's own.
    are_links: bool,
    names: Vec<String>,
    first_rows: Vec<RawRow>,
    /// `None` until the sample is complete.
    reader: Option<TableReader<'a>>,
}

impl<'a> JsonTable<'a> {
    pub fn new(input: &'a Input<'a>, are_links: bool) -> Self {
        Self { input, are_links, names: Vec::new(), first_rows: Vec::new(), reader: None }
    }

    pub fn push(
        &mut self,
        row: Result<Members, Problem>,
        number: u32,
        sink: &mut Sink,
    ) -> Result<(), Problem> {
        let known_names = self.names.len();
        let mut record = RawRow::default();
        record.number = number;
        match row {
            Ok(members) => self.fill(&mut record, &members)?,
            Err(problem) => record.flaw = Some(problem),
        }
        // An object can leave out what it has no value for, so a password may first appear in any row.
        if self.reader.is_some() && self.names.len() > known_names {
            self.understand_anew(sink)?;
        }
        if let Some(reader) = &self.reader {
            return reader.push(&mut record, sink);
        }
        self.first_rows.push(record);
        if self.first_rows.len() == SAMPLE_ROWS { self.end_sample(sink) } else { Ok(()) }
    }

    pub fn end_sample(&mut self, sink: &mut Sink) -> Result<(), Problem> {
        if self.reader.is_none() {
            let reader = self.new_reader(sink)?;
            self.first_rows.iter().try_for_each(|record| reader.push(&mut record.clone(), sink))?;
            self.reader = Some(reader);
        }
        Ok(())
    }

    fn fill(&mut self, record: &mut RawRow, members: &Members) -> Result<(), Problem> {
        let mut cells = vec![None; self.names.len()];
        for (name, json) in members
            .0
            .iter()
            .filter(|(name, json)| *json != "null" || !matches!(&**name, "password" | "callbackUrl"))
        {
            let column = self.names.iter().position(|known| known == name).unwrap_or(self.names.len());
            if column == MAX_NAMES {
                return Err(Code::FileInvalid
                    .because(format!("the objects have more than {MAX_NAMES} different members")));
            } else if column == self.names.len() {
                self.names.push(name.to_string());
                cells.push(None);
            }
            if cells[column].replace(cell(json)).is_some() {
                record.flaw = Some(Code::InvalidField.because(format!("{} comes twice", quote(name))));
            }
        }
        cells.iter().for_each(|cell| record.push(cell.as_deref().unwrap_or("")));
        Ok(())
    }

    fn new_reader(&self, sink: &mut Sink) -> Result<TableReader<'a>, Problem> {
        let mut header = RawRow::default();
        for name in &self.names {
            match LinkField::named(name).map(|field| field.id) {
                Some(field @ (Field::Key | Field::Domain | Field::Label)) if self.are_links => {
                    header.push(&column_name(field))
                }
                _ => header.push(name),
            }
        }
        TableReader::new(&Sample::with_header(header, self.first_rows.clone()), None, self.input, sink)
    }

    fn understand_anew(&mut self, sink: &mut Sink) -> Result<(), Problem> {
        let before: Vec<_> = sink.layout().uses().collect();
        self.reader = Some(self.new_reader(sink)?);
        let after: Vec<_> = sink.layout().uses().collect();
        let Some(&(_, column)) = before.iter().find(|used| !after.contains(used)) else { return Ok(()) };
        let (old, new) =
            (quote(&self.names[column as usize]), quote(self.names.last().map_or("", String::as_str)));
        sink.refuse(
            Code::ColumnAmbiguous
                .because(format!("the members {old} and {new} mean the same: keep one of them")),
        )
    }
}

fn cell(json: &str) -> Cow<'_, str> {
    let list = || serde_json::from_str::<Vec<String>>(json).ok().map(|texts| join_tags(&texts).into());
    if json == "null" { "".into() } else { string(json).or_else(list).unwrap_or(json.into()) }
}

//! Links going out, with everything that an import needs to bring them back.

use std::io::Write;

use linkmill_model::Problem;
use linkmill_model::api::{LinkView, OutputFormat};
use linkmill_model::fields::{LINK_FIELDS, LinkField};
use linkmill_model::rows::Field;

use super::click_cells;
use super::output::{RowWriter, TableShape, write_line};
use crate::result_columns::CLICKS;

/// The fields that stand before the clicks, and those after them. A warehouse may load columns by their
/// position, so a field that is newer than the first release never moves another.
fn columns() -> [impl Iterator<Item = &'static LinkField>; 2] {
    let first_release = LINK_FIELDS.iter().take_while(|field| field.id != Field::Label).count();
    <[_; 2]>::from(LINK_FIELDS.split_at(first_release))
        .map(|fields| fields.iter().filter(|field| field.is_shown()))
}

pub struct ExportWriter<W: Write + Send>(RowWriter<W>);

impl<W: Write + Send> ExportWriter<W> {
    /// A sheet reaches `out` only in [`Self::finish`].
    pub fn new(out: W, format: OutputFormat) -> Result<Self, Problem> {
        let names = columns().map(|fields| Vec::from_iter(fields.map(|field| field.name_joined_by('_'))));
        let [before, after] = names.each_ref().map(|names| names.iter().map(String::as_str));
        let header: Vec<_> = before.chain(CLICKS).chain(after).collect();
        RowWriter::new(out, format, &TableShape { header: &header, ..TableShape::default() }).map(Self)
    }

    pub fn write(&mut self, link: &LinkView) -> Result<(), Problem> {
        match &mut self.0 {
            RowWriter::Lines(out) => write_line(out, link),
            RowWriter::Table(table) => {
                let [before, after] = columns().map(|fields| fields.map(|field| field.in_view(link)));
                table.values(before)?;
                table.values(click_cells(&link.clicks))?;
                table.values(after)?;
                table.end_row()
            }
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.0.finish()
    }
}

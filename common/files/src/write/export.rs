//! Links going out, with everything that an import needs to bring them back.

use std::io::Write;

use linkmill_model::Problem;
use linkmill_model::api::{LinkView, OutputFormat};
use linkmill_model::fields::{LINK_FIELDS, LinkField};

use super::click_cells;
use super::output::{RowWriter, write_line};
use crate::result_columns::CLICKS;
use crate::values::cell_text;

fn columns() -> impl Iterator<Item = &'static LinkField> {
    LINK_FIELDS.iter().filter(|field| field.is_shown())
}

pub struct ExportWriter<W: Write + Send>(RowWriter<W>);

impl<W: Write + Send> ExportWriter<W> {
    /// A sheet reaches `out` only in [`Self::finish`].
    pub fn new(out: W, format: OutputFormat) -> Result<Self, Problem> {
        let names: Vec<_> = columns().map(|field| field.name_joined_by('_')).collect();
        let header: Vec<_> = names.iter().map(String::as_str).chain(CLICKS).collect();
        RowWriter::new(out, format, &header, 0).map(Self)
    }

    pub fn write(&mut self, link: &LinkView) -> Result<(), Problem> {
        match &mut self.0 {
            RowWriter::Lines(out) => write_line(out, link),
            RowWriter::Table(table) => {
                table.cells(columns().map(|field| cell_text(field.in_view(link))))?;
                table.cells(click_cells(&link.clicks))?;
                table.end_row()
            }
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.0.finish()
    }
}

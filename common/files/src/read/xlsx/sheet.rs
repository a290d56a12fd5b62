//! One sheet, row by row.

use std::fs::File;
use std::io::BufReader;

use calamine::{Cell, DataRef, XlsxCellReader};
use linkmill_model::Problem;

use super::cell_marks::CellMarks;
use super::cell_text::CellText;
use super::workbook::{Workbook, unreadable};
use crate::Input;
use crate::read::raw_row::{Mark, RawRow};
use crate::read::source::too_large;
use crate::read::table::MAX_COLUMNS;

pub struct Sheet<'a> {
    cells: XlsxCellReader<'a, BufReader<File>>,
    texts: CellText,
    marks: CellMarks,
    /// The first cell of the next row, with its style.
    ahead: Option<(Cell<DataRef<'a>>, usize)>,
    next_row: u32,
    /// One shared string can stand in any number of cells, so the cells have the limit too.
    bytes: u64,
    max_bytes: u64,
}

impl<'a> Sheet<'a> {
    pub fn open(workbook: &'a mut Workbook, name: &str, input: &Input) -> Result<Self, Problem> {
        let marks = CellMarks::read(workbook, name)?;
        let mut cells = workbook.file.worksheet_cells_reader(name).map_err(unreadable)?;
        let ahead = cells.next_cell_with_style_id().map_err(unreadable)?;
        Ok(Self {
            cells,
            texts: CellText::default(),
            marks,
            ahead,
            next_row: 0,
            bytes: 0,
            max_bytes: input.limits.bytes,
        })
    }

    /// Rows that the file leaves out come as one blank row.
    pub fn next_row(&mut self, record: &mut RawRow) -> Result<bool, Problem> {
        record.clear();
        let Some((row, _)) = self.ahead.as_ref().map(|(cell, _)| cell.get_position()) else {
            return Ok(false);
        };
        if row > self.next_row {
            self.next_row = row;
            return Ok(true);
        }
        self.next_row = row.saturating_add(1);
        record.number = self.next_row;
        while let Some((cell, style)) = self.ahead.take_if(|(cell, _)| cell.get_position().0 == row) {
            // One past the limit is enough for the table to refuse.
            let column = (cell.get_position().1 as usize).min(MAX_COLUMNS);
            let (text, mark) = match (self.marks.of(cell.get_position()), cell.get_value()) {
                (Some(Mark::NoValue), _) => ("".into(), Some(Mark::NoValue)),
                (_, DataRef::Error(error)) => (error.to_string().into(), Some(Mark::Error)),
                (mark, value) => (self.texts.of(value, style, self.cells.styles()), mark),
            };
            // A hyperlink can outlast the text of its cell, and is then not seen.
            if !text.is_empty() || matches!(mark, Some(Mark::NoValue)) {
                let target_bytes = if let Some(Mark::Hyperlink(target)) = &mark { target.len() } else { 0 };
                self.bytes += (text.len() + target_bytes + column.saturating_sub(record.width())) as u64;
                (record.width()..column).for_each(|_| record.push(""));
                let at = record.width();
                record.marks.extend(mark.filter(|_| at < MAX_COLUMNS).map(|mark| (at, mark)));
                record.push(&text);
            }
            if self.bytes > self.max_bytes {
                return Err(too_large(self.max_bytes));
            }
            self.ahead = self.cells.next_cell_with_style_id().map_err(unreadable)?;
        }
        Ok(true)
    }
}

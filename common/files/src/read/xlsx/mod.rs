//! A workbook's sheet as a table of text.

mod cell_marks;
mod cell_text;
mod choice;
mod sheet;
mod workbook;

use std::io::Read;

use linkmill_model::Problem;

use self::sheet::Sheet;
use self::workbook::Workbook;
use super::raw_row::RawRow;
use super::sample::Sample;
use super::sink::Sink;
use super::table::TableReader;
use crate::Input;

pub fn read(source: impl Read, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let mut workbook = Workbook::open(source, input)?;
    let Some(name) = choice::choose(&mut workbook, input, sink)? else { return Ok(()) };
    let mut sheet = Sheet::open(&mut workbook, &name, input)?;
    sink.layout().sheet = Some(name);
    let mut sample = Sample::take(input, |record| sheet.next_row(record))?;
    let table = TableReader::new(&sample, None, input, sink)?;
    let data_start = sample.data_start();
    sample.records[data_start..].iter_mut().try_for_each(|record| table.push(record, sink))?;
    let mut record = RawRow::default();
    while sheet.next_row(&mut record)? {
        if !record.is_blank() {
            table.push(&mut record, sink)?;
        }
    }
    Ok(())
}

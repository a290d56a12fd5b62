//! Reading an upload into rows. Every format becomes cells, and a layout that gives them meaning.

mod columns;
mod delimited;
mod json;
mod object;
mod raw_row;
mod recipients;
mod resent;
mod sample;
mod sheet;
mod sink;
mod source;
mod split;
mod table;
mod text;
mod workbook;

use std::io::Read;

use linkmill_model::api::Preview;
use linkmill_model::rows::{Layout, Rows};
use linkmill_model::{Code, Problem};

use self::sink::Sink;
use self::text::Text;
use crate::{Input, InputFormat, InputLimits};

const PREVIEW_ROWS: usize = 10;

/// Streams the whole input, and calls `on_chunk` with each full chunk and with the last.
///
/// An error from `on_chunk` ends the read and is returned, as is a [`Problem`] inside an error of `source`.
/// The input may still be refused after some chunks were handed over.
pub fn read_rows(
    source: impl Read,
    input: &Input,
    mut on_chunk: impl FnMut(Rows) -> Result<(), Problem>,
) -> Result<Layout, Problem> {
    let mut sink = Sink::new(input, &mut on_chunk);
    read_into(source::unpacked(source, input), input, &mut sink)?;
    sink.finish()?;
    Ok(sink.layout)
}

/// How a file would be read, from the start of a text file (cut anywhere) or from a whole workbook.
///
/// What is wrong with the file or the options is in the preview. Only a failed upload is an error.
pub fn preview(source: impl Read, input: &Input) -> Result<Preview, Problem> {
    let input =
        &Input { limits: InputLimits { rows: recipients::CHECKED_ROWS as u32, ..input.limits }, ..*input };
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut keep_first = |chunk: Rows| {
        let first = chunk.iter().take(PREVIEW_ROWS - rows.len());
        rows.extend(first.map(|row| row.cells().map(str::to_owned).collect()));
        Ok(())
    };
    let mut sink = Sink::new(input, &mut keep_first);
    sink.is_preview = true;
    match read_into(source::unpacked(source, input), input, &mut sink) {
        Err(problem) if problem.code == Code::InvalidJson || problem.code.status() == 422 => {
            sink.refuse(problem)?
        }
        Err(problem) if problem.code != Code::TooManyRows => return Err(problem),
        _ => {}
    }
    sink.finish()?;
    let Sink { layout: Layout { columns, fields }, refusal, .. } = sink;
    rows.iter_mut().for_each(|row| row.resize(columns.len(), String::new()));
    Ok(Preview { header: columns, rows, fields: fields.into_iter().collect(), problem: refusal })
}

fn read_into(source: Box<dyn Read + '_>, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let read_text = match input.format {
        InputFormat::Xlsx => return sheet::read(source, input, sink),
        InputFormat::Csv | InputFormat::Text => delimited::read,
        InputFormat::Json => json::read_document,
        InputFormat::JsonLines => json::read_lines,
    };
    read_text(Text::new(source, input.options.charset.as_deref(), sink.is_preview)?, input, sink)
}

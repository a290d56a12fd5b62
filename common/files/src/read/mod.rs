//! Reading an upload into rows. Every format becomes cells, and a layout that gives them meaning.

mod checks;
mod columns;
mod conversions;
mod delimited;
mod earlier;
mod json;
mod marks;
mod raw_row;
mod reading;
mod resent;
mod sample;
mod sink;
mod source;
mod split;
mod table;
mod text;
mod xlsx;

use std::io::Read;
use std::sync::Arc;

use linkmill_model::Problem;
use linkmill_model::rows::Rows;

pub use self::conversions::{ConversionsFile, read_conversions};
pub use self::reading::Reading;
pub(crate) use self::sink::{Extent, Sink};
use self::text::Text;
use crate::{Input, InputFormat};

/// Streams the whole input, and calls `on_chunk` with each full chunk and with the last.
///
/// An error from `on_chunk` ends the read and is returned, as is a [`Problem`] inside an error of `source`.
/// The input may still be refused after some chunks were handed over.
pub fn read_rows(
    source: impl Read,
    input: &Input,
    mut on_chunk: impl FnMut(&mut Reading, &Arc<Rows>) -> Result<(), Problem>,
) -> Result<Reading, Problem> {
    let mut sink = Sink::new(input, Extent::Job, &mut on_chunk)?;
    read_into(source, input, &mut sink)?;
    sink.finish()?;
    Ok(sink.reading)
}

pub(crate) fn read_into(source: impl Read, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let source = source::unpacked(source, input, &sink.rows);
    let read_text = match input.format {
        InputFormat::Xlsx => return xlsx::read(source, input, sink),
        InputFormat::Csv | InputFormat::Text => delimited::read,
        InputFormat::Json => json::read_document,
        InputFormat::JsonLines => json::read_lines,
    };
    let text = Text::new(source, input.options.charset.as_deref(), sink.extent == Extent::PreviewOfStart)?;
    sink.layout().dialect.is_utf16 = text.is_utf16();
    read_text(text, input, sink)
}

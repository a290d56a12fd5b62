//! How a file would be read, and how its rows would come out, without making anything.

mod rehearsal;

use std::io::Read;
use std::sync::Arc;

use linkmill_model::api::Preview;
use linkmill_model::rows::{FileKind, Rows};
use linkmill_model::{Code, Problem, Rulebook};

pub use self::rehearsal::LookUp;
use self::rehearsal::Rehearsal;
use crate::Input;
use crate::read::{Extent, Reading, Sink, read_into};

/// Unless `is_whole`, the source is the start of a text file, cut anywhere, or a whole workbook.
///
/// What is wrong with the file or the options is in the preview. Only a failed upload is an error.
/// `on_chunk` is as in [`crate::read_rows`].
pub fn preview(
    source: impl Read,
    input: &Input,
    rules: Rulebook,
    is_whole: bool,
    look_up: LookUp,
    mut on_chunk: impl FnMut(&mut Reading, &Rows) -> Result<(), Problem>,
) -> Result<Preview, Problem> {
    let mut rehearsal = Rehearsal::new(rules, look_up);
    let mut rehearse_chunk = |reading: &mut Reading, rows: &Arc<Rows>| {
        let verdict = on_chunk(reading, rows);
        rehearsal.add_chunk(&reading.manifest, rows).and(verdict)
    };
    let extent = if is_whole { Extent::PreviewOfAll } else { Extent::PreviewOfStart };
    let mut sink = Sink::new(input, extent, &mut rehearse_chunk)?;
    match read_into(source, input, &mut sink) {
        Err(problem) if problem.code == Code::TooManyRows && !is_whole => {}
        Err(problem)
            if matches!(problem.code, Code::InvalidJson | Code::TooManyRows)
                || problem.code.status() == 422 =>
        {
            sink.refuse(problem)?
        }
        read => read?,
    }
    sink.finish()?;
    let Sink { reading, refusal, sheets, .. } = sink;

    let (layout, mut shown) = (&reading.manifest.layout, rehearsal.finish());
    shown.rows.iter_mut().for_each(|row| row.resize(layout.columns.len(), String::new()));
    if refusal.as_ref().is_some_and(|problem| problem.code != Code::RefMissing) {
        shown = Preview { rows: shown.rows, ..Preview::default() };
    }
    Ok(Preview {
        header: layout.columns.clone(),
        fields: layout.fields.iter().copied().collect(),
        sheet: layout.sheet.clone(),
        sheets,
        is_results: layout.kind == FileKind::OurResults,
        problem: refusal,
        columns: layout.used_columns().into_iter().collect(),
        warnings: [reading.warnings.clone(), shown.warnings.clone()].concat(),
        ..shown
    })
}

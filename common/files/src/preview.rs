//! How a file would be read, and how its rows would come out, without making anything.

use std::io::Read;

use linkmill_model::api::{Preview, PreviewLink, PreviewRow};
use linkmill_model::fields::LinkField;
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Row, Rows};
use linkmill_model::{Code, Creation, LinkId, Problem, RowAction, RowEdit, Rulebook};
use serde_json::json;

use crate::read::{Extent, Reading, Sink, read_into};
use crate::{Input, interpret, templates};

const SHOWN_ROWS: usize = 10;

/// Unless `is_whole`, the source is the start of a text file, cut anywhere, or a whole workbook.
///
/// What is wrong with the file or the options is in the preview. Only a failed upload is an error.
/// `on_chunk` is as in [`crate::read_rows`].
pub fn preview(
    source: impl Read,
    input: &Input,
    rules: Rulebook,
    is_whole: bool,
    mut on_chunk: impl FnMut(&mut Reading, &Rows) -> Result<(), Problem>,
) -> Result<Preview, Problem> {
    let mut shown = Preview::default();
    let mut rehearse_chunk = |reading: &mut Reading, rows: &Rows| {
        let verdict = on_chunk(reading, rows);
        rows.iter().for_each(|row| add_row(&mut shown, &reading.manifest, row, rules));
        verdict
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

    let layout = &reading.manifest.layout;
    shown.rows.iter_mut().for_each(|row| row.resize(layout.columns.len(), String::new()));
    if refusal.as_ref().is_some_and(|problem| problem.code != Code::RefMissing) {
        shown = Preview { rows: shown.rows, ..Preview::default() };
    }
    Ok(Preview {
        header: layout.columns.clone(),
        fields: layout.fields.iter().copied().collect(),
        sheet: layout.sheet.clone(),
        sheets,
        problem: refusal,
        columns: layout.used_columns().into_iter().collect(),
        warnings: reading.warnings.clone(),
        ..shown
    })
}

fn add_row(preview: &mut Preview, manifest: &Manifest, row: Row, rules: Rulebook) {
    preview.checked += 1;
    let (file_row, action) = (row.number.unwrap_or(preview.checked), checked_action(manifest, row, rules));
    let failure =
        |problem: &Problem| PreviewRow { file_row, error: Some(problem.clone()), ..PreviewRow::default() };
    if let Err(problem) = &action {
        preview.failing += 1;
        preview.failures.extend((preview.failures.len() < SHOWN_ROWS).then(|| failure(problem)));
    }
    if preview.rows.len() == SHOWN_ROWS {
        return;
    }
    preview.rows.push(row.cells().map(str::to_owned).collect());
    let links: Vec<_> = match &action {
        Ok(RowAction::Create(creation)) => creation.links.iter().map(|link| new_link(link, rules)).collect(),
        Ok(RowAction::Update(edits)) => edits.iter().map(|edit| edited_link(edit, rules)).collect(),
        Err(problem) => return preview.results.push(failure(problem)),
    };
    let short_urls: Vec<_> = links.iter().map(|link| link.short_url.clone()).collect();
    let layout = &manifest.layout;
    let message = layout.message.as_ref().and_then(|template| templates::message(template, layout, row).ok());
    let message = message.map(|draft| draft.with_urls(&short_urls).into()).unwrap_or_default();
    preview.results.push(PreviewRow { file_row, links, message, error: None });
}

fn checked_action(manifest: &Manifest, row: Row, rules: Rulebook) -> Result<RowAction, Problem> {
    let mut action = interpret(manifest, row, rules.now)?;
    match &mut action {
        RowAction::Create(creation) => creation.admit(rules)?,
        RowAction::Update(edits) => edits.iter().try_for_each(|edit| edit.admit(rules))?,
    }
    Ok(action)
}

fn new_link(link: &Creation, rules: Rulebook) -> PreviewLink {
    let earlier = link.earlier.as_ref().and_then(|earlier| earlier.id(rules.config));
    let id: LinkId = earlier.unwrap_or_else(|| link.stand_in(rules.key_length));
    let fields =
        link.draft.given_values().into_iter().map(|(field, value)| (field.name.to_owned(), json!(value)));
    PreviewLink { short_url: rules.config.site.short_url(&id), fields: fields.collect() }
}

fn edited_link(row: &RowEdit, rules: Rulebook) -> PreviewLink {
    let fields = row
        .edit
        .values()
        .filter_map(|(field, value)| Some((LinkField::of(field)?.name.to_owned(), json!(value))));
    PreviewLink { short_url: rules.config.site.short_url(&row.link), fields: fields.collect() }
}

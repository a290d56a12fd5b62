//! A row that changes existing links.

use linkmill_model::fields::{FieldValue, LinkField};
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Field, FileKind, RowLink};
use linkmill_model::{Code, Defaults, Domain, Edit, FileAge, Key, LinkId, Problem, RowEdit, ShortUrl, Time};

use super::cells::{Cells, flag, of_link};

pub fn edits(manifest: &Manifest, cells: &Cells) -> Result<Vec<RowEdit>, Problem> {
    let (defaults, only) = (&manifest.defaults, [RowLink::default()]);
    let mut values = cells.link_values(|field| LinkField::of(field).is_some_and(LinkField::is_editable))?;
    let has_own_tags = cells.get(Field::Tags).is_some();
    cells.add_tags(&mut values, &defaults.tags);
    let filled_tag_columns =
        cells.layout.tag_columns.iter().filter(|(_, at)| !cells.row.cell(*at as usize).trim().is_empty());
    let tags_replaced = (!has_own_tags && values.iter().any(|(field, _)| field.id == Field::Tags))
        .then(|| Vec::from_iter(filled_tag_columns.map(|(name, _)| format!("{name}:"))));
    let (default_link, mut from_options) = (defaults.draft(), Vec::new());
    for (field, value) in default_link.given_values() {
        if field.is_editable() && values.iter().all(|(given, _)| *given != field) {
            from_options.push(field.id);
            values.push((field, value));
        }
    }
    let paused = cells.get(Field::Paused).map(|cell| flag(Field::Paused, cell)).transpose()?;

    let edit_of = |index: usize, link: &RowLink| {
        let (id, mut values, mut from_options) =
            (named_link(cells, index, defaults)?, values.clone(), from_options.clone());
        let url = Some(cells.destination(link)?).filter(|url| !url.is_empty());
        values.extend(LinkField::of(Field::LongUrl).zip(url.map(FieldValue::Text)));
        from_options.extend(link.template.as_ref().map(|_| Field::LongUrl));
        let mut edit = Edit::new(values, &defaults.dates)?;
        edit.paused = paused;
        Ok(RowEdit {
            link: id,
            edit,
            file_age: (!manifest.undo_edits).then(|| file_age(cells)),
            from_options,
            tags_replaced: tags_replaced.clone(),
        })
    };
    let links = if cells.layout.links.is_empty() { &only[..] } else { &cells.layout.links };
    links
        .iter()
        .enumerate()
        .map(|(index, link)| edit_of(index, link).map_err(|why| of_link(link, why)))
        .collect()
}

fn file_age(cells: &Cells) -> FileAge {
    let updated_at = cells.get(Field::UpdatedAt).and_then(Time::parse);
    match cells.layout.kind {
        FileKind::Callers => FileAge::Unknown,
        _ if cells.row.earlier.is_some_and(|earlier| earlier.was_updated) => FileAge::Update,
        FileKind::OurResults => FileAge::Creation,
        // Without its time, it could be as old as any edit.
        FileKind::OurExport => FileAge::Export(updated_at.unwrap_or_default()),
    }
}

fn named_link(cells: &Cells, index: usize, defaults: &Defaults) -> Result<LinkId, Problem> {
    let key = cells.get(Field::Key);
    let url_as_key = key.filter(|key| key.contains("://"));
    if let Some(short_url) = cells.earlier_short_url(index).or(cells.get(Field::ShortUrl)).or(url_as_key) {
        return ShortUrl::link_id(short_url);
    }
    let key = key.ok_or_else(|| Code::LinkNotFound.because("the row has no short URL or key"))?;
    let named = cells.get(Field::Domain).map(Domain::parse).transpose()?;
    Ok(LinkId {
        domain: named.or_else(|| defaults.domain.clone()).unwrap_or(Domain::DEFAULT),
        key: Key::parse(key)?,
    })
}

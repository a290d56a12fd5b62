use linkmill_model::fields::LinkField;
use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::{Field, FileKind};
use linkmill_model::{Code, Problem, Warning, WarningCode};

use crate::Input;
use crate::names::normal;

/// A file, as far as it has been read.
#[derive(Debug)]
pub struct Reading {
    pub manifest: Manifest,
    /// One for each code at most.
    pub warnings: Vec<Warning>,
    /// How many of the chunks so far have a row with a short URL from earlier results.
    pub chunks_with_short_urls: u32,
}

fn is_change(field: Field) -> bool {
    matches!(field, Field::Paused | Field::TagColumn)
        || LinkField::of(field).is_some_and(LinkField::is_editable)
}

impl Reading {
    /// Refuses an update that could change nothing.
    pub(super) fn require_changes(&self) -> Result<(), Problem> {
        let Manifest { layout, defaults, .. } = &self.manifest;
        if layout.uses().any(|(field, _)| is_change(field))
            || layout.links.iter().any(|link| link.template.is_some())
            || defaults.draft().given_values().iter().any(|(field, _)| field.is_editable())
        {
            return Ok(());
        }
        let message = "nothing says what to change: give to or urlColumn for new destinations, an option such as \
            expiresAt, or a column that is named as a link's field";
        Err(Code::ColumnMissing.because(message).with_field("urlColumn"))
    }

    /// Has an update read a job's results as that job read its own file, unless options say otherwise.
    /// If not, a column that was only the caller's data, or a date in another time zone, would change links.
    pub fn follow(&mut self, first: &Manifest, input: &Input) -> Result<(), Problem> {
        let Manifest { layout, defaults, .. } = &mut self.manifest;
        let position = |name: &String| layout.columns.iter().position(|own| own == name).map(|at| at as u32);
        let positions: Option<Vec<_>> = first.layout.columns.iter().map(position).collect();
        let is_its_results = layout.kind == FileKind::OurResults && first.mode == Mode::Create;
        let Some(positions) = positions.filter(|_| is_its_results) else { return Ok(()) };
        let here = |column: u32| positions.get(column as usize).copied();
        defaults.dates.time_zone = defaults.dates.time_zone.take().or(first.defaults.dates.time_zone.clone());
        defaults.dates.order = defaults.dates.order.or(first.defaults.dates.order);

        let is_left_to_us = |field| {
            let is_listed = field == Field::LongUrl && !layout.links.is_empty();
            is_change(field) && !is_listed && input.chosen_columns().all(|(chosen, _)| chosen != field)
        };
        layout.fields.retain(|&(field, column)| !is_left_to_us(field) || !positions.contains(&column));
        let ignored: Vec<_> = input.options.ignore_column.iter().map(|name| normal(name)).collect();
        for &(field, column) in first.layout.fields.iter().filter(|(field, _)| is_left_to_us(*field)) {
            let is_ignored = ignored.contains(&normal(first.layout.name_of(column)));
            if !is_ignored && layout.fields.iter().all(|(own, _)| *own != field) {
                layout.fields.extend(here(column).map(|column| (field, column)));
            }
        }
        // A label can be a column's name by chance.
        for (link, made) in layout.links.iter_mut().zip(&first.layout.links) {
            let is_by_chance =
                made.column.is_none() && link.column.is_some_and(|column| positions.contains(&column));
            link.column = link.column.filter(|_| !is_by_chance || !input.options.url_column.is_empty());
        }
        // The link's tags are not only those in the column.
        if layout.column_of(Field::Tags).is_some()
            && defaults.tags.is_empty()
            && layout.tag_columns.is_empty()
        {
            defaults.tags.clone_from(&first.defaults.tags);
            let moved = first
                .layout
                .tag_columns
                .iter()
                .filter_map(|(name, column)| Some((name.clone(), here(*column)?)));
            layout.tag_columns = moved.collect();
        }
        if layout.column_of(Field::LongUrl).is_none_or(|column| positions.contains(&column)) {
            self.warnings.retain(|warning| warning.code != WarningCode::UrlColumnGuessed);
        }
        self.require_changes()
    }
}

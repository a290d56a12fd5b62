//! A row of another shortener's export, or of ours. No link may come out more open than it was.

use linkmill_model::dates::{DateOrder, DateStyle, DayEdge};
use linkmill_model::fields::{FieldKind, FieldValue};
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Field, FileKind, Layout, Row};
use linkmill_model::{
    Code, Creation, Draft, Imported, Problem, RowCreation, Settings, Time, WarningCode, quote,
};

use super::addresses::{Address, Addresses};
use super::cells::Cells;
use crate::names::normal;
use crate::values::truth;

pub fn creation(manifest: &Manifest, cells: &Cells, now: Time) -> Result<RowCreation, Problem> {
    let layout = &manifest.layout;
    let is_switched_off = is_switched_off(layout, cells.row)?;
    let Addresses { first, others, warning } = Addresses::of(cells)?;
    let mut values = cells.link_values(|field| !matches!(field, Field::Key | Field::Domain))?;
    for (field, value) in &mut values {
        if field.id == Field::Tags && is_from_shlink(layout) {
            *value = FieldValue::Tags(
                cells.get(Field::Tags).unwrap_or("").split('|').map(str::to_owned).collect(),
            );
        } else if let (FieldKind::Time, Some(time)) = (field.kind, value.text().and_then(unix_time)) {
            *value = time.into();
        }
    }
    cells.add_tags(&mut values, &manifest.defaults.tags);
    let draft = Draft::new(values, &manifest.defaults)?;
    let clicks = cells.number(Field::Clicks)?.unwrap_or(0);
    let spent = match (draft.settings.max_clicks, cells.number(Field::ClicksLeft)?) {
        (Some(max), Some(left)) => max.saturating_sub(left),
        (Some(max), None) => max.min(clicks),
        (None, _) => 0,
    };
    let (created_at, warning) =
        match cells.get(Field::CreatedAt).map(|text| created_at(text, manifest)).transpose() {
            Ok(time) => (time, warning),
            Err(problem) => {
                (None, warning.or(Some(WarningCode::CreationDateUnreadable.because(problem.message))))
            }
        };
    let past = Imported {
        former_host: None,
        created_at,
        paused: must_pause(cells.get(Field::Status).unwrap_or(""), &draft.settings, spent, now)?
            || is_switched_off,
        clicks,
        spent,
        is_from_linkmill: layout.kind == FileKind::OurExport,
    };
    let place = |draft, Address { host, key }| Draft {
        key: Some(key),
        imported: Some(Box::new(Imported { former_host: host, ..past.clone() })),
        ..draft
    };
    let aliases = others.into_iter().map(|address| place(draft.clone(), address)).collect();
    let link = Creation { draft: place(draft, first), aliases, earlier: None };
    Ok(RowCreation { links: vec![link], limited_message: None, warning })
}

/// Seconds or milliseconds since 1970, as Sink and databases write times.
fn unix_time(text: &str) -> Option<Time> {
    match (text.len(), text.parse().ok()?) {
        (9..=10, seconds @ 0..) => Some(Time::from_seconds(seconds)),
        (12..=13, millis @ 0..) => Some(Time::from_seconds(millis / 1000)),
        _ => None,
    }
}

/// Whether a column pauses the link. An error if one restricts it in a way that cannot be carried.
fn is_switched_off(layout: &Layout, row: Row) -> Result<bool, Problem> {
    let is_set =
        |cell: &str| truth(cell).unwrap_or(!matches!(cell, "" | "null" | "NULL" | "{}" | "[]" | "-"));
    let mut is_off = false;
    for &(field, column) in &layout.fields {
        let cell = || row.cell(column as usize).trim();
        match field {
            Field::Paused => is_off |= is_set(cell()),
            Field::Enabled => is_off |= !cell().is_empty() && truth(cell()) != Some(true),
            Field::Restriction if is_set(cell()) => {
                return Err(Code::RestrictionNotCarried.because(format!(
                    "{} may restrict the link, and an import cannot carry that: make it as a single link with \
                     its key and a password or rules, or give ignoreColumn to import it open to all",
                    quote(layout.name_of(column))
                )));
            }
            _ => {}
        }
    }
    Ok(is_off)
}

/// Whether the link has to be paused to stay closed. That is so unless its own settings explain its
/// status: an expired link without an expiry, for one, had its campaign's.
fn must_pause(status: &str, settings: &Settings, spent: u64, now: Time) -> Result<bool, Problem> {
    match normal(status).as_str() {
        // Hiding and archiving only tidy a list. Such links still redirect.
        "" | "active" | "enabled" | "live" | "hidden" | "archived" => Ok(false),
        "scheduled" => Ok(settings.not_before.is_none()),
        "expired" => Ok(settings.expires_at.is_none_or(|end| end > now)),
        "usedup" => Ok(settings.max_clicks != Some(spent)),
        "paused" | "blocked" | "deleted" | "disabled" | "deactivated" | "inactive" => Ok(true),
        _ => Err(Code::RestrictionNotCarried
            .because(format!("the status {} is not known: change it to active or paused", quote(status)))),
    }
}

fn created_at(text: &str, manifest: &Manifest) -> Result<Time, Problem> {
    if let Some(time) = unix_time(text) {
        return Ok(time);
    }
    let parse = |dates: &DateStyle| dates.parse("createdAt", text, DayEdge::Start);
    let is_from_bitly = || manifest.layout.fields.iter().any(|&(field, _)| field == Field::CustomUrl);
    match parse(&manifest.defaults.dates) {
        Err(problem) if problem.code == Code::DateAmbiguous && is_from_bitly() => {
            parse(&DateStyle { order: Some(DateOrder::Mdy), ..manifest.defaults.dates.clone() })
        }
        result => result,
    }
}

/// Shlink joins tags with `|` alone, so a comma there is part of a tag.
fn is_from_shlink(layout: &Layout) -> bool {
    layout.columns.iter().any(|name| name.eq_ignore_ascii_case("shortCode"))
}

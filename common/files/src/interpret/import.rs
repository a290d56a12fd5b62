//! A row of another shortener's export, or of ours. No link may come out more open than it was.

use linkmill_model::dates::{DateOrder, DateStyle, DayEdge};
use linkmill_model::fields::FieldValue;
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Code, Domain, Draft, Imported, Key, Problem, RowAction, Settings, Time, quote};

use super::cells::{Cells, host_and_key, short_url};
use crate::names::normal;
use crate::values::truth;

/// Where a link used to be.
#[derive(PartialEq)]
struct Address {
    host: Option<Domain>,
    key: Key,
}

pub fn action(manifest: &Manifest, row: Row, cells: &Cells, now: Time) -> Result<RowAction, Problem> {
    let layout = &manifest.layout;
    let is_switched_off = is_switched_off(layout, row)?;
    let (address, alias_address) = addresses(cells)?;
    let mut values = cells.link_values(|field| !matches!(field, Field::Key | Field::Domain))?;
    if let Some(cell) = cells.get(Field::Tags).filter(|_| is_from_shlink(layout))
        && let Some((_, tags)) = values.iter_mut().find(|(field, _)| field.id == Field::Tags)
    {
        *tags = FieldValue::Tags(cell.split('|').map(str::to_owned).collect());
    }
    let draft = Draft::new(values, &manifest.defaults)?;
    let clicks = cells.number(Field::Clicks)?.unwrap_or(0);
    let spent = match (draft.settings.max_clicks, cells.number(Field::ClicksLeft)?) {
        (Some(max), Some(left)) => max.saturating_sub(left),
        (Some(max), None) => max.min(clicks),
        (None, _) => 0,
    };
    let past = Imported {
        former_host: None,
        created_at: cells.get(Field::CreatedAt).map(|text| created_at(text, manifest)).transpose()?,
        paused: must_pause(cells.get(Field::Status).unwrap_or(""), &draft.settings, spent, now)?
            || is_switched_off,
        clicks,
        spent,
    };
    let place = |draft, Address { host, key }, clicks| Draft {
        key: Some(key),
        imported: Some(Box::new(Imported { former_host: host, clicks, ..past.clone() })),
        ..draft
    };
    let alias = alias_address.map(|address| Box::new(place(draft.clone(), address, 0)));
    Ok(RowAction::Create { draft: place(draft, address, clicks), alias })
}

/// The link's address, and its alias if it has one. Bitly gives a link both a generated and a custom key.
fn addresses(cells: &Cells) -> Result<(Address, Option<Address>), Problem> {
    let of_url = |text| {
        let (host, key) = host_and_key(text)?;
        Ok::<_, Problem>(Address { host: Domain::parse(host).ok(), key })
    };
    let host = || {
        let of_short_url = cells.get(Field::ShortUrl).and_then(|cell| short_url(cell).host);
        Domain::parse(of_short_url.or(cells.get(Field::Domain))?).ok()
    };
    // A key column wins over the short URL, whose path may begin with the old shortener's own folder.
    let first = match cells.get(Field::Key) {
        Some(key) => Some(Address { host: host(), key: Key::parse(key.trim_matches('/'))? }),
        None => cells.get(Field::ShortUrl).map(of_url).transpose()?,
    };
    let custom = cells.get(Field::CustomUrl);
    if custom.is_some_and(|urls| urls.contains([',', ';', '|'])) {
        return Err(Code::KeyInvalid.because("the row has several custom links: give each a row of its own"));
    }
    match (custom.map(of_url).transpose()?, first) {
        (Some(custom), first) => {
            let alias = first.filter(|first| *first != custom);
            Ok((custom, alias))
        }
        (None, Some(first)) => Ok((first, None)),
        (None, None) => Err(Code::KeyInvalid.because("the row has no key or short URL")),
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
                let name = layout.columns.get(column as usize).map_or("", String::as_str);
                return Err(Code::RestrictionNotCarried.because(format!(
                    "the link is restricted by {}, which an import cannot carry: make it as a single link, \
                     with its key and a password or rules",
                    quote(name)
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
        "" | "active" | "enabled" | "live" => Ok(false),
        "scheduled" => Ok(settings.not_before.is_none()),
        "expired" => Ok(settings.expires_at.is_none_or(|end| end > now)),
        "usedup" => Ok(settings.max_clicks != Some(spent)),
        "paused" | "blocked" | "deleted" | "disabled" | "deactivated" | "inactive" | "archived"
        | "hidden" => Ok(true),
        _ => Err(Code::RestrictionNotCarried
            .because(format!("the status {} is not known: change it to active or paused", quote(status)))),
    }
}

fn created_at(text: &str, manifest: &Manifest) -> Result<Time, Problem> {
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

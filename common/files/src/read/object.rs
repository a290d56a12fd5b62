//! One JSON object as a row of cells.

use std::borrow::Cow;
use std::fmt;

use linkmill_model::fields::{FieldKind, LinkField};
use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, Layout};
use linkmill_model::{Code, Problem, quote};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::resent::still_failing;
use super::sink::Sink;
use crate::names::column_name;
use crate::values::{join_tags, whole_float};

/// Members of our own results and exports that mean nothing as input, and are ignored.
const REPORTED: [&str; 5] = ["row", "error", "botClicks", "firstClickAt", "lastClickAt"];

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's names, each with its value's JSON.
pub struct Members<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(self)
    }
}

impl Members<'_> {
    fn earlier_error(&self) -> Option<Problem> {
        serde_json::from_str(self.0.iter().find(|(name, _)| name == "error")?.1).ok()?
    }

    /// Whether this is a line of our own results or export, sent back.
    fn is_ours(&self, mode: Mode) -> bool {
        let has = |wanted: &str| self.0.iter().any(|(name, _)| name == wanted);
        has("status") && (has("row") || (mode != Mode::Create && has("shortUrl")))
    }
}

/// Adds a column to the layout for each field that is new to it.
pub fn push_object(members: &Members, mode: Mode, sink: &mut Sink) -> Result<(), Problem> {
    let is_ours = members.is_ours(mode);
    let mut cells: Vec<Option<Cow<str>>> = Vec::with_capacity(sink.layout.columns.len());
    let mut problem =
        members.earlier_error().filter(|_| is_ours).and_then(|earlier| still_failing(&earlier, false));
    for (name, json) in members.0.iter().map(|(name, json)| (name.as_ref(), *json)) {
        let added = meaning(name, json, mode, is_ours).and_then(|field| {
            let Some(field) = field.filter(|_| json != "null") else { return Ok(()) };
            let column = column_of(field, &mut sink.layout);
            cells.resize(cells.len().max(column + 1), None);
            let (text, outcome) = match cell(field, name, json) {
                Ok(text) => (text, Ok(())),
                // The bad value is kept as its cell, so that the user can correct it in the results file.
                Err(problem) if !json.contains('{') => (json.into(), Err(problem)),
                Err(problem) => return Err(problem),
            };
            if cells[column].replace(text).is_some() {
                return Err(Code::InvalidField.because(format!("{name} comes twice")).with_field(name));
            }
            outcome
        });
        problem = problem.or(added.err());
    }
    sink.push(cells.iter().map(|cell| cell.as_deref().unwrap_or("")), problem)
}

/// `None` for a member that is passed over.
fn meaning(name: &str, json: &str, mode: Mode, is_ours: bool) -> Result<Option<Field>, Problem> {
    let known = LinkField::named(name);
    let of_link = known.filter(|field| field.is_settable()).map(|field| field.id);
    let of_export = || known.map(|field| field.id).or((name == "clicks").then_some(Field::Clicks));
    let unknown = || Code::UnknownField.because(format!("unknown field {}", quote(name)));
    match (mode, of_link.or_else(of_export)) {
        (_, None) if matches!(name, "password" | "callbackUrl") => {
            let code = match (name, mode) {
                _ if json == "null" => return Ok(None),
                ("password", _) => Code::PasswordInBulk,
                (_, Mode::Import) => Code::RestrictionNotCarried,
                _ => Code::InvalidField,
            };
            Err(code
                .because(format!("{name} is for single links, not the rows of a bulk job"))
                .with_field(name))
        }
        (_, None) if (is_ours || mode == Mode::Import) && REPORTED.contains(&name) => Ok(None),
        (_, None) => Err(unknown()),
        // In our own results the key was generated, not chosen. The same row gives that key again.
        (Mode::Create, Some(Field::Key)) if is_ours => Ok(None),
        (Mode::Create, _) if of_link.is_some() => Ok(of_link),
        (Mode::Import, field) => Ok(field),
        (
            Mode::Update,
            field @ Some(
                Field::ShortUrl | Field::Key | Field::Domain | Field::LongUrl | Field::ExpiresAt | Field::Ref,
            ),
        ) => Ok(field),
        _ if is_ours => Ok(None),
        (Mode::Create, _) => Err(unknown()),
        (Mode::Update, _) => Err(Code::InvalidField
            .because(format!("an update changes longUrl and expiresAt, not {name}"))
            .with_field(name)),
    }
}

fn column_of(field: Field, layout: &mut Layout) -> usize {
    layout.fields.iter().position(|&(known, _)| known == field).unwrap_or_else(|| {
        layout.fields.push((field, layout.columns.len() as u32));
        layout.columns.push(column_name(field));
        layout.columns.len() - 1
    })
}

fn cell<'a>(field: Field, name: &str, json: &'a str) -> Result<Cow<'a, str>, Problem> {
    let verbatim = |fits: bool| fits.then_some(Cow::Borrowed(json));
    let string = || match json.strip_prefix('"')?.strip_suffix('"')? {
        plain if !plain.contains('\\') => Some(Cow::Borrowed(plain)),
        _ => serde_json::from_str(json).ok().map(Cow::Owned),
    };
    let is_number = || json.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    // `clicks` is the one member that is read and is no field of a link.
    let kind = LinkField::of(field).map_or(FieldKind::Number, |field| field.kind);
    let (cell, expected) = match kind {
        _ if field == Field::Ref => (string().or_else(|| verbatim(is_number())), "a string or a number"),
        FieldKind::Text | FieldKind::Url | FieldKind::Time => (string(), "a string"),
        FieldKind::Flag => (verbatim(matches!(json, "true" | "false")), "true or false"),
        FieldKind::Number => {
            let whole = || whole_float(json).map(|number| number.to_string().into());
            (verbatim(json.parse::<u64>().is_ok()).or_else(whole), "a whole number")
        }
        FieldKind::Tags => {
            let tags = serde_json::from_str::<Vec<String>>(json).ok();
            (tags.map(|tags| join_tags(&tags).into()), "an array of strings")
        }
        FieldKind::Rules => (verbatim(json.starts_with('[')), "an array"),
    };
    cell.ok_or_else(|| Code::InvalidField.because(format!("{name} must be {expected}")).with_field(name))
}

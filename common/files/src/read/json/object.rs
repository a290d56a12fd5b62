//! A link as the API writes it, as a row of cells.

use std::borrow::Cow;

use linkmill_model::fields::{FieldKind, LinkField};
use linkmill_model::job::Mode;
use linkmill_model::rows::{EarlierResult, Field, FileKind, Layout, RowFacts};
use linkmill_model::{Code, Problem, quote};

use super::members::{Members, string};
use crate::Input;
use crate::names::column_name;
use crate::read::resent::still_failing;
use crate::read::sink::Sink;
use crate::values::{NONE, join_tags, whole_float};

/// Members of our own results and exports that mean nothing as input, and are ignored.
const REPORTED: [&str; 12] = [
    "statusCause",
    "row",
    "fileRow",
    "error",
    "warning",
    "links",
    "message",
    "smsEncoding",
    "smsSegments",
    "botClicks",
    "firstClickAt",
    "lastClickAt",
];

pub fn kind_of(members: &Members, mode: Mode) -> FileKind {
    match members.has("status") {
        true if members.has("row") => FileKind::OurResults,
        true if mode != Mode::Create && members.has("shortUrl") => FileKind::OurExport,
        _ => FileKind::Callers,
    }
}

/// What a line of our own results says beside its input.
fn facts_of_result(members: &Members, input: &Input) -> RowFacts {
    let error = members.get("error").and_then(|json| serde_json::from_str(json).ok());
    let labelled = members.get("links").map(|_| {
        Code::InvalidField.because(
            "a result with labelled links cannot be sent again as JSON: send the CSV or xlsx results",
        )
    });
    let short_url =
        members.get("shortUrl").and_then(string).filter(|_| input.options.new_links != Some(true));
    let was_updated = members.get("status") == Some("\"updated\"") && members.get("warning").is_none();
    RowFacts {
        number: None,
        problem: labelled.or_else(|| still_failing(&error?, false)),
        earlier: short_url.map(|url| EarlierResult { short_urls: vec![url.into_owned()], was_updated }),
    }
}

/// Adds a column to the layout for each field that is new to it.
pub fn push_object(members: &Members, number: u32, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let (mode, kind) = (input.mode(), kind_of(members, input.mode()));
    let is_ours = kind != FileKind::Callers;
    if is_ours {
        sink.layout().kind = kind;
    }
    let mut cells: Vec<Option<Cow<str>>> = Vec::with_capacity(sink.layout().columns.len());
    let RowFacts { mut problem, earlier, .. } =
        if kind == FileKind::OurResults { facts_of_result(members, input) } else { RowFacts::default() };
    for (name, json) in members.0.iter().map(|(name, json)| (name.as_ref(), *json)) {
        let added = meaning(name, json, mode, is_ours).and_then(|field| {
            let Some(field) = field.filter(|_| json != "null") else { return Ok(()) };
            let column = column_of(field, sink.layout());
            cells.resize(cells.len().max(column + 1), None);
            let (text, outcome) = match cell(field, name, json) {
                // In an update an empty cell leaves the tags, and an empty list is meant to take them away.
                Ok(text) if text.is_empty() && field == Field::Tags && mode == Mode::Update => {
                    (NONE.into(), Ok(()))
                }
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
    sink.push(
        cells.iter().map(|cell| cell.as_deref().unwrap_or("")),
        RowFacts { number: Some(number), problem, earlier },
    )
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
        (Mode::Update, field @ Some(Field::ShortUrl | Field::Key | Field::Domain | Field::Paused)) => {
            Ok(field)
        }
        (Mode::Update, field @ Some(Field::UpdatedAt)) if is_ours => Ok(field),
        (Mode::Update, field) if known.is_some_and(LinkField::is_editable) => Ok(field),
        _ if is_ours => Ok(None),
        (Mode::Create, _) => Err(unknown()),
        (Mode::Update, _) => {
            Err(Code::InvalidField.because(format!("an update cannot change {name}")).with_field(name))
        }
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
    let string = || string(json);
    let is_number = || json.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    // `clicks` is the one member that is read and is no field of a link.
    let kind = LinkField::of(field).map_or(FieldKind::Number, |field| field.kind);
    let (cell, expected) = match kind {
        _ if string().is_some_and(|text| text == NONE) => (string(), ""),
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

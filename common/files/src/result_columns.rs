//! The columns that results add to the caller's: naming them, and knowing them again.

use std::ops::Range;

use linkmill_model::rows::Layout;
use linkmill_model::{Code, LinkLabel, Problem};

use crate::names::normal;

const SHORT_URL: &str = "short_url";
const MESSAGE: [&str; 3] = ["message", "sms_encoding", "sms_segments"];
const OUTCOME: [&str; 2] = ["status", "error"];
const WARNING: [&str; 1] = ["warning"];
pub const CLICKS: [&str; 4] = ["clicks", "bot_clicks", "first_click_at", "last_click_at"];
/// It goes before a name of ours that the caller has too.
const PREFIX: &str = "linkmill_";

/// Where our columns are in the header of a results file.
#[derive(Clone, Debug)]
pub struct ResultColumns {
    pub all: Range<usize>,
    /// One for each of a row's links.
    pub short_urls: Vec<(Option<LinkLabel>, usize)>,
    pub status: usize,
    pub error: usize,
    pub warning: Option<usize>,
}

pub fn short_url_name(label: Option<&LinkLabel>) -> String {
    label.map_or(SHORT_URL.to_owned(), |label| format!("{label}_{SHORT_URL}"))
}

/// Names that none of the caller's columns has.
pub fn names(layout: &Layout, with_warnings: bool, with_clicks: bool) -> Vec<String> {
    let mut names: Vec<_> = layout.labels().map(Some).map(short_url_name).collect();
    names.extend(names.is_empty().then(|| short_url_name(None)));
    let groups = [
        (&MESSAGE[..], layout.message.is_some()),
        (&OUTCOME, true),
        (&WARNING, with_warnings),
        (&CLICKS, with_clicks),
    ];
    for (group, _) in groups.into_iter().filter(|&(_, is_wanted)| is_wanted) {
        names.extend(group.iter().map(|&name| name.to_owned()));
    }
    let taken: Vec<_> = layout.columns.iter().map(|name| normal(name)).collect();
    for name in &mut names {
        while taken.contains(&normal(name)) {
            name.insert_str(0, PREFIX);
        }
    }
    names
}

/// Whether `name` is `ours`, with or without a prefix.
pub fn is_named(name: &str, ours: &str) -> bool {
    normal(name).trim_start_matches("linkmill") == normal(ours).trim_start_matches("linkmill")
}

/// The label in a name such as `hero_short_url`.
fn label_in(name: &str) -> Option<LinkLabel> {
    let name = name.trim().to_lowercase();
    LinkLabel::parse(name.trim_start_matches(PREFIX).strip_suffix(SHORT_URL)?.strip_suffix('_')?).ok()
}

impl ResultColumns {
    /// `None` unless this is the header of a results file.
    pub fn find(header: &[String]) -> Option<Self> {
        let are_at = |start: usize, ours: &[&str]| {
            let names = header.get(start..start + ours.len());
            names.is_some_and(|names| names.iter().zip(ours).all(|(name, ours)| is_named(name, ours)))
        };
        let ending_with_status_at = |status: usize| {
            let message = status.checked_sub(MESSAGE.len()).filter(|&start| are_at(start, &MESSAGE));
            let short_urls = short_urls_at_end(&header[..message.unwrap_or(status)]);
            let mut end = status + OUTCOME.len();
            let warning = are_at(end, &WARNING).then_some(end);
            end += usize::from(warning.is_some());
            end += if are_at(end, &CLICKS) { CLICKS.len() } else { 0 };
            Some(Self { all: short_urls.first()?.1..end, short_urls, status, error: status + 1, warning })
        };
        (0..header.len()).rev().filter(|&start| are_at(start, &OUTCOME)).find_map(ending_with_status_at)
    }
}

fn short_urls_at_end(names: &[String]) -> Vec<(Option<LinkLabel>, usize)> {
    if names.last().is_some_and(|name| is_named(name, SHORT_URL)) {
        return vec![(None, names.len() - 1)];
    }
    let labelled =
        names.iter().enumerate().rev().map_while(|(index, name)| Some((Some(label_in(name)?), index)));
    let mut found: Vec<_> = labelled.take(linkmill_model::limits::ROW_LINKS).collect();
    found.reverse();
    found
}

pub fn error_cell(problem: &Problem) -> String {
    format!("{}: {problem}", problem.code.name())
}

pub fn read_error_cell(cell: &str) -> Option<Problem> {
    let (name, message) = cell.split_once(": ")?;
    Some(Code::named(name)?.because(message))
}

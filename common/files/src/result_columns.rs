//! The columns that results add to the caller's: naming them, and knowing them again.

use std::ops::Range;

use linkmill_model::{Code, Problem};

use crate::names::normal;

const OUTCOME: [&str; 3] = ["short_url", "status", "error"];
/// Where `error` is among our columns.
pub const ERROR: usize = 2;
pub const CLICKS: [&str; 4] = ["clicks", "bot_clicks", "first_click_at", "last_click_at"];

/// Names that none of the caller's columns has.
pub fn names(callers: &[String], with_clicks: bool) -> Vec<String> {
    let taken: Vec<_> = callers.iter().map(|name| normal(name)).collect();
    let free = |name: &&str| {
        let mut name = (*name).to_owned();
        while taken.contains(&normal(&name)) {
            name.insert_str(0, "linkmill_");
        }
        name
    };
    OUTCOME.iter().chain(CLICKS.iter().filter(|_| with_clicks)).map(free).collect()
}

/// Whether `name` is `ours`, with or without a prefix.
pub fn is_named(name: &str, ours: &str) -> bool {
    normal(name).trim_start_matches("linkmill") == normal(ours)
}

/// Where our columns are, if this is the header of a results file. The first is the short URL's.
pub fn find(header: &[String]) -> Option<Range<usize>> {
    let are_at = |start: usize, ours: &[&str]| {
        let names = header.get(start..start + ours.len());
        names.is_some_and(|names| names.iter().zip(ours).all(|(name, ours)| is_named(name, ours)))
    };
    let start = (0..header.len()).rfind(|&start| are_at(start, &OUTCOME))?;
    let end = start + OUTCOME.len();
    Some(start..if are_at(end, &CLICKS) { end + CLICKS.len() } else { end })
}

pub fn error_cell(problem: &Problem) -> String {
    format!("{}: {problem}", problem.code.name())
}

pub fn read_error_cell(cell: &str) -> Option<Problem> {
    let (name, message) = cell.split_once(": ")?;
    Some(Code::named(name)?.because(message))
}

//! Everything that the clients asked for and were told.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::inputs::{Input, LABELS, Team};
use super::register::{Span, Write};
use crate::history::Millis;
use crate::world::Process;

#[derive(Default)]
pub struct Ledger {
    pub jobs: Vec<Job>,
    /// By their short URLs.
    pub links: BTreeMap<String, Link>,
    pub campaigns: BTreeMap<(Team, &'static str), Campaign>,
    pub domain_removed: [Vec<Write<bool>>; Team::ALL.len()],
    destinations_made: usize,
}

#[derive(Clone)]
pub struct Job {
    pub team: Team,
    /// One for each link of each row, as are the results. An update has none.
    pub inputs: Vec<Input>,
    /// The click total that an import gives each of its links.
    pub imported_clicks: u64,
    /// Empty if its request has made no job.
    pub id: String,
    /// From its first request to its 202.
    pub submitted: Span,
    pub ended_at: Millis,
    pub erased_from: Millis,
    pub results: Vec<RowResult>,
}

#[derive(Clone)]
pub struct RowResult {
    pub status: String,
    pub link: Option<String>,
    pub error: Option<String>,
}

pub struct Link {
    /// As the first row that was given it asked for it.
    pub input: Input,
    pub known_at: Millis,
    /// Another short URL of the same link, once a client has been shown one.
    pub alias: Option<String>,
    pub destination: Vec<Write<String>>,
    pub paused: Vec<Write<bool>>,
    pub deleted: Vec<Write<bool>>,
    pub visits: Vec<Visit>,
}

#[derive(Default)]
pub struct Campaign {
    pub paused: Vec<Write<bool>>,
    pub deletions: Vec<Deletion>,
}

pub struct Deletion {
    pub asked: Span,
    pub is_certain: bool,
    pub ended_at: Millis,
}

pub struct Visit {
    pub gateway: Arc<Process>,
    pub sent_at: Millis,
    /// It starts at the time until which the gateway had to know of every change.
    pub span: Span,
    /// `None` if the answer was lost.
    pub seen: Option<Seen>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seen {
    Redirect(String),
    Gone,
    NotFound,
}

impl Ledger {
    pub fn link(&mut self, short_url: &str) -> &mut Link {
        self.links.get_mut(short_url).unwrap()
    }

    pub fn campaign(&mut self, team: Team, name: &'static str) -> &mut Campaign {
        self.campaigns.entry((team, name)).or_default()
    }

    pub fn random_link(&self, team: Team) -> Option<String> {
        let links =
            self.links.iter().filter(|(_, link)| link.input.team == team).map(|(short_url, _)| short_url);
        fastrand::choice(Vec::from_iter(links)).cloned()
    }

    /// No other write has it, so a redirect shows which write it comes from.
    pub fn new_destination(&mut self) -> String {
        self.destinations_made += 1;
        format!("https://shop.example/edit-{}", self.destinations_made)
    }

    pub fn add_results(
        &mut self,
        number: usize,
        results: Vec<RowResult>,
        ended_at: Millis,
        known_at: Millis,
    ) {
        let job = &mut self.jobs[number];
        (job.results, job.ended_at) = (results, ended_at);
        for (input, short_url) in job.rows().filter_map(|(input, result)| Some((input, result.link.clone()?)))
        {
            let (destination, paused, deleted, visits) = Default::default();
            self.links.entry(short_url).or_insert(Link {
                input,
                known_at,
                alias: None,
                destination,
                paused,
                deleted,
                visits,
            });
        }
    }
}

impl Job {
    pub fn rows(&self) -> impl Iterator<Item = (Input, &RowResult)> {
        self.inputs.iter().copied().zip(&self.results)
    }

    /// The time in which it can have done anything.
    pub fn span(&self) -> Span {
        Span { start: self.submitted.start, end: self.ended_at }
    }
}

impl RowResult {
    /// One for each of the row's links.
    pub fn of(line: &Value) -> Vec<Self> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (status, error) = (text(&line["status"]).unwrap(), text(&line["error"]["code"]));
        if line["links"].is_null() {
            return vec![Self { status, link: text(&line["shortUrl"]), error }];
        }
        // Such a row is `created` if any of its links is, and does not say which.
        let status = status.replace("created", "created or existing");
        let of_label = |label| Self {
            status: status.clone(),
            link: text(&line["links"][label]["shortUrl"]),
            error: error.clone(),
        };
        LABELS.map(of_label).into()
    }
}

impl fmt::Debug for RowResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.status, self.link.as_deref().or(self.error.as_deref()).unwrap_or(""))
    }
}

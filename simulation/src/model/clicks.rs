//! Judging the click totals at the end of a run.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::inputs::{IMPORTED_CLICKS, Input};
use super::ledger::{Ledger, Link, Seen};
use super::state::{Survey, TeamSurvey};
use crate::history::{History, Millis};

type Bounds = RangeInclusive<u64>;

/// No click is counted twice, and only a gateway that was killed loses any.
pub fn judge_clicks(ledger: &Ledger, all: &Survey, history: &History) {
    let require = |whose: &str, clicks: u64, visits: &Bounds, imported: &Bounds| {
        let own = clicks % IMPORTED_CLICKS;
        history.require(visits.contains(&own) && imported.contains(&(clicks - own)), || {
            format!("{whose} has {clicks} clicks, and not {visits:?} with {imported:?} imported")
        });
    };
    for survey in &all.teams {
        let highest = highest_imported_totals(ledger, survey);
        let (mut all_visits, mut least_imported) = (0..=0, 0);
        for (short_url, link) in ledger.links.iter().filter(|(_, link)| link.input.team == survey.team) {
            let visits = visits_of(link, all.began_at);
            let imported =
                surely_imported(ledger, short_url)..=highest.get(&link.input).copied().unwrap_or(0);
            if let Some(listed) = survey.listed(short_url) {
                require(short_url, listed["clicks"].as_u64().unwrap(), &visits, &imported);
                least_imported += listed["clicks"].as_u64().unwrap() / IMPORTED_CLICKS * IMPORTED_CLICKS;
            }
            all_visits = all_visits.start() + visits.start()..=all_visits.end() + visits.end();
        }
        // An input has a link on each of two domains if its own was removed for a while.
        let domains = if ledger.domain_removed[survey.team as usize].is_empty() { 1 } else { 2 };
        let imported = least_imported..=domains * highest.values().sum::<u64>();
        require(survey.team.workspace(), survey.clicks, &all_visits, &imported);
    }
}

fn visits_of(link: &Link, before: Millis) -> Bounds {
    let (mut least, mut most) = (0, 0);
    for visit in link.visits.iter().filter(|visit| visit.sent_at < before) {
        let was_redirected = matches!(visit.seen, Some(Seen::Redirect(_)));
        least += u64::from(was_redirected && !visit.gateway.was_killed());
        most += u64::from(was_redirected || visit.seen.is_none());
    }
    least..=most
}

fn highest_imported_totals(ledger: &Ledger, survey: &TeamSurvey) -> BTreeMap<Input, u64> {
    let mut highest = BTreeMap::new();
    for job in ledger.jobs.iter().filter(|job| job.team == survey.team) {
        for &input in &job.inputs {
            let total = highest.entry(input).or_default();
            *total = job.imported_clicks.max(*total);
        }
    }
    highest
}

fn surely_imported(ledger: &Ledger, short_url: &str) -> u64 {
    let with_it =
        ledger.jobs.iter().filter(|job| job.rows().any(|(_, row)| row.link.as_deref() == Some(short_url)));
    with_it.map(|job| job.imported_clicks).max().unwrap_or(0)
}

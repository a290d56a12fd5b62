//! Judging the click totals: against the visits at the end of a run, and against the feed also after a restore.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::Span;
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

/// Every figure agrees with the feed, and what lists keep of their links agrees with the links.
pub(super) fn check_against_feed(
    ledger: &Ledger,
    survey: &TeamSurvey,
    span: Span,
    violations: &mut Vec<String>,
) {
    let mut compare = |what: String, found: u64, expected: usize| {
        violations
            .extend((found != expected as u64).then(|| format!("{what} is {found}, and not {expected}")));
    };
    let figure = |value: &Value| value.as_u64().unwrap_or(0) % IMPORTED_CLICKS;
    let redirected = || survey.feed.iter().filter(|click| click["outcome"] == "redirected");
    let is_on = |link: &Value, click: &Value| {
        let aliases = link["aliases"].as_array().into_iter().flatten();
        aliases.chain([&link["shortUrl"]]).any(|url| *url == click["shortUrl"])
    };
    let clicks_on = |link: &Value| redirected().filter(|click| is_on(link, click)).count();
    compare("the workspace's count".into(), survey.clicks % IMPORTED_CLICKS, redirected().count());
    compare("the report's count".into(), figure(&survey.by_tag["total"]["clicks"]), redirected().count());
    compare(
        "the report's number of links".into(),
        figure(&survey.by_tag["total"]["links"]),
        survey.links.len(),
    );
    // A link that was made during a backup can be missing from it, although its first click is there. If its job
    // makes it again after the restore, it is another link.
    let may_be_made_anew = |link: &&Value| {
        span.start < span.end
            && ledger.links.get(link["shortUrl"].as_str().unwrap()).is_some_and(|it| it.known_at > span.start)
    };
    for link in survey.links.iter().filter(|link| !may_be_made_anew(link)) {
        compare(format!("the count of {}", link["shortUrl"]), figure(&link["clicks"]), clicks_on(link));
    }
    if let Some((click, narrowed)) =
        survey.one_links_feed.as_ref().filter(|(click, _)| !may_be_made_anew(&click))
    {
        let with_its_url =
            |feed: &[Value]| feed.iter().filter(|other| other["shortUrl"] == click["shortUrl"]).count();
        compare(
            format!("the feed of {}", click["shortUrl"]),
            with_its_url(narrowed) as u64,
            with_its_url(&survey.feed),
        );
    }
    let tagged = || survey.links.iter().filter(|link| link["tags"][0] == "store:0");
    let item = survey.by_tag["items"].as_array().unwrap().iter().find(|item| item["name"] == "store:0");
    let of_item = |name: &str| item.map_or(0, |item| figure(&item[name]));
    compare("the search for a tag".into(), survey.tagged.len() as u64, tagged().count());
    compare("a tag's number of links".into(), of_item("links"), tagged().count());
    if !tagged().any(|link| may_be_made_anew(&link) && clicks_on(link) > 0) {
        compare("a tag's count".into(), of_item("clicks"), tagged().map(clicks_on).sum());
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

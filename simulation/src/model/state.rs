//! Judging a quiet installation: the one at the end of a run, or a restored one.

use std::collections::BTreeMap;

use serde_json::Value;

use super::inputs::Team;
use super::ledger::{Ledger, Link, Seen};
use super::register::{Span, may_be};
use crate::history::{History, Millis};

/// What the API shows.
#[derive(Default)]
pub struct Survey {
    pub began_at: Millis,
    pub teams: Vec<TeamSurvey>,
    /// By short URL.
    pub visits: BTreeMap<String, Seen>,
}

pub struct TeamSurvey {
    pub team: Team,
    pub links: Vec<Value>,
    /// Each with its own list of links.
    pub campaigns: Vec<(Value, Vec<Value>)>,
    pub jobs: Vec<Value>,
    pub clicks: u64,
    pub feed: Vec<Value>,
    /// A click, and the feed as it is narrowed to that click's link.
    pub one_links_feed: Option<(Value, Vec<Value>)>,
    pub by_tag: Value,
    /// The links that a search for the tag `store:0` finds.
    pub tagged: Vec<Value>,
}

impl TeamSurvey {
    pub(super) fn listed(&self, short_url: &str) -> Option<&Value> {
        self.links.iter().find(|link| link["shortUrl"] == short_url)
    }
}

fn short_urls<'a>(links: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    let mut short_urls: Vec<_> = links.into_iter().map(|link| link["shortUrl"].as_str().unwrap()).collect();
    short_urls.sort_unstable();
    short_urls
}

/// The state must be whole in itself. It must hold all that was answered before `span`, and may hold
/// what happened during it.
pub fn judge_state(ledger: &Ledger, survey: &Survey, span: Span, when: &str, history: &History) {
    for team in &survey.teams {
        let mut violations = Vec::new();
        check_lists(ledger, team, &mut violations);
        check_links(ledger, survey, team, span, &mut violations);
        check_deletions(ledger, team, span, &mut violations);
        check_jobs(ledger, team, span, &mut violations);
        super::clicks::check_against_feed(ledger, team, span, &mut violations);
        violations.into_iter().for_each(|what| history.violation(format!("{when}, {what}")));
    }
}

fn check_lists(ledger: &Ledger, survey: &TeamSurvey, violations: &mut Vec<String>) {
    for pair in short_urls(&survey.links).windows(2).filter(|pair| pair[0] == pair[1]) {
        violations.push(format!("{} is listed twice", pair[0]));
    }
    let has_campaign =
        |link: &&Value| survey.campaigns.iter().any(|(found, _)| found["name"] == link["campaign"]);
    for link in survey.links.iter().filter(|link| !link["campaign"].is_null() && !has_campaign(link)) {
        violations
            .push(format!("{} is in the campaign {}, which is gone", link["shortUrl"], link["campaign"]));
    }
    for (campaign, own_list) in &survey.campaigns {
        // A worker can die while it lists a link that no result names. That stays half done until one does.
        let is_known =
            |link: &&Value| link["shortUrl"].as_str().is_some_and(|url| ledger.links.contains_key(url));
        let in_workspace = survey.links.iter().filter(|link| link["campaign"] == campaign["name"]);
        let expected = short_urls(in_workspace.filter(is_known));
        let is_counted = campaign["links"] == own_list.len();
        if short_urls(own_list.iter().filter(is_known)) != expected
            || !is_counted
            || campaign["deleting"] == true
        {
            violations
                .push(format!("{campaign} lists {:?}, and its workspace {expected:?}", short_urls(own_list)));
        }
        let is_stopped = |link: &Value| link["status"] == "paused" || link["status"] == "domain_removed";
        if campaign["paused"] == true && !own_list.iter().all(is_stopped) {
            violations.push(format!("{campaign} has links that are not paused"));
        }
    }
}

fn check_links(ledger: &Ledger, all: &Survey, survey: &TeamSurvey, span: Span, violations: &mut Vec<String>) {
    for (short_url, link) in ledger.links.iter().filter(|(_, link)| link.input.team == survey.team) {
        let (possible, listed, seen) =
            (ledger.possible(short_url), survey.listed(short_url), all.visits.get(short_url));
        let destination = listed.and_then(|listed| listed["longUrl"].as_str());
        let objection = match (seen, destination) {
            (Some(Seen::Redirect(to)), _) if Some(to.as_str()) != destination => Some("it is not listed so"),
            _ if link.known_at >= span.start => None,
            (_, None) if !possible.may_be_deleted(span) => Some("nobody had deleted it"),
            (_, Some(_)) if possible.must_be_deleted(span) => Some("it was deleted"),
            (_, Some(to)) if !possible.may_lead_to(to, span) => Some("that was not its destination"),
            (seen, _) => seen.and_then(|seen| possible.objection_to(seen, span)),
        };
        let describe =
            |why| format!("{short_url} is listed with {destination:?} and answers {seen:?}, but {why}");
        violations.extend(objection.map(describe));
    }
}

/// A campaign's deletion is there whole or not at all, and only a later job brings the campaign back.
fn check_deletions(ledger: &Ledger, survey: &TeamSurvey, span: Span, violations: &mut Vec<String>) {
    for (&(team, name), campaign) in ledger.campaigns.iter().filter(|((team, _), _)| *team == survey.team) {
        for deletion in &campaign.deletions {
            let depends_on_it_alone = |(short_url, link): &(&String, &Link)| {
                (link.input.team, link.input.campaign()) == (team, Some(name))
                    && link.known_at < span.start.min(deletion.asked.start)
                    && !may_be(true, &link.deleted, span)
                    && ledger.possible(short_url).deletions_that_may_hit(span).count() == 1
                    && ledger
                        .possible(short_url)
                        .deletions_that_may_hit(span)
                        .any(|one| std::ptr::eq(one, deletion))
            };
            let links = ledger.links.iter().filter(depends_on_it_alone).map(|(short_url, _)| short_url);
            let (kept, gone): (Vec<_>, Vec<_>) =
                links.partition(|short_url| survey.listed(short_url).is_some());
            if !kept.is_empty() && !gone.is_empty() {
                violations
                    .push(format!("the campaign {name} is half deleted: it has {kept:?}, but not {gone:?}"));
            }

            let has_later_job = ledger.jobs.iter().any(|job| {
                (job.team, true) == (team, job.inputs.iter().any(|input| input.campaign() == Some(name)))
                    && job.submitted.end >= deletion.asked.start
                    && job.submitted.start <= span.end
            });
            let exists = survey.campaigns.iter().any(|(found, _)| found["name"] == name);
            if exists && deletion.is_certain && deletion.asked.end < span.start && !has_later_job {
                violations
                    .push(format!("the campaign {name} is back after its deletion at {}", deletion.asked));
            }
        }
    }
}

fn check_jobs(ledger: &Ledger, survey: &TeamSurvey, span: Span, violations: &mut Vec<String>) {
    let jobs = || ledger.jobs.iter().filter(|job| job.team == survey.team && !job.id.is_empty());
    for job in jobs().filter(|job| job.submitted.end < span.start && job.erased_from > span.end) {
        match survey.jobs.iter().find(|found| found["id"] == *job.id) {
            None => violations.push(format!("job {} is missing", job.id)),
            Some(found) if found["finishedAt"].is_null() => violations.push(format!("{found} has not ended")),
            Some(_) => {}
        }
    }
    let is_known =
        |found: &Value| found["kind"] == "deleteCampaign" || jobs().any(|job| found["id"] == *job.id);
    for found in survey.jobs.iter().filter(|found| !is_known(found)) {
        violations.push(format!("no client was told of {found}"));
    }
}

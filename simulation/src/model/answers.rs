//! Judging the answers that clients got during the run.

use std::collections::{BTreeMap, BTreeSet};

use super::inputs::Input;
use super::ledger::{Job, Ledger, RowResult, Seen};
use super::register::may_be;
use crate::history::History;

pub fn judge_answers(ledger: &Ledger, history: &History) {
    for short_url in ledger.links.keys() {
        judge_visits(ledger, short_url, history);
    }
    for job in &ledger.jobs {
        for (input, result) in job.rows() {
            if let Some(why) = objection_to_row(ledger, job, input, result) {
                history.violation(format!("job {} says {result:?} for {}, but {why}", job.id, input.json()));
            }
        }
        let is_update = job.inputs.is_empty();
        let errors = job.results.iter().filter_map(|result| result.error.as_deref());
        for error in errors.filter(|error| is_update && !["link_not_found", "domain_unknown"].contains(error))
        {
            history.violation(format!("a row of the update {} failed with {error}", job.id));
        }
    }
}

fn judge_visits(ledger: &Ledger, short_url: &str, history: &History) {
    let possible = ledger.possible(short_url);
    history.require(possible.makers.len() <= 1, || {
        format!("{} rows created {short_url}", possible.makers.len())
    });
    let mut redirects = 0;
    for visit in &possible.link.visits {
        let Some(seen) = &visit.seen else { continue };
        redirects += usize::from(matches!(seen, Seen::Redirect(_)));
        if let Some(why) = possible.objection_to(seen, visit.span) {
            let (gateway, sent_at) = (&visit.gateway, visit.sent_at);
            history
                .violation(format!("{gateway} answered {short_url} at {sent_at} with {seen:?}, but {why}"));
        }
    }
    history.require(possible.link.input.max_clicks().is_none_or(|limit| redirects <= limit), || {
        format!("{short_url} redirected {redirects} times, past its limit")
    });
}

fn objection_to_row(ledger: &Ledger, job: &Job, input: Input, result: &RowResult) -> Option<&'static str> {
    let span = job.span();
    if let Some(short_url) = &result.link {
        if ledger.links[short_url].input != input {
            return Some("that link is another input's");
        }
        // Of two links for one input, the older must have been edited or deleted.
        let older = ledger
            .links
            .iter()
            .filter(|(other, link)| link.input == input && *other != short_url && link.known_at < span.start);
        // An import has one key, but on either of two domains.
        let older = older.filter(|_| !input.is_imported());
        let is_untouched = |other: &str| {
            let possible = ledger.possible(other);
            !possible.may_be_deleted(span)
                && possible.link.destination.iter().all(|edit| edit.span.start > span.end)
        };
        return older
            .map(|(other, _)| other.as_str())
            .any(is_untouched)
            .then_some("that input had a live link");
    }
    let may_be_paused = may_be(true, ledger.campaign_pauses_of(input), span);
    let is_explained = match result.error.as_deref() {
        None => result.status == "canceled",
        Some("key_taken") => input.key().is_some(),
        Some("campaign_paused") => {
            ledger.meets_deletion(input, span) || (may_be_paused && !input.is_imported())
        }
        Some("domain_unknown" | "domain_shared") => may_be(true, ledger.domain_removals_of(input), span),
        Some("link_ended") => {
            let mut same = ledger.links.values().filter(|link| link.input.is_in_a_row_with(input));
            may_be_paused || input.max_clicks().is_some() || same.any(|link| may_be(true, &link.paused, span))
        }
        Some(_) => false,
    };
    (!is_explained).then_some("nothing explains that")
}

pub fn judge_webhooks(ledger: &Ledger, ids_by_job: &BTreeMap<String, BTreeSet<String>>, history: &History) {
    for Job { id, .. } in ledger.jobs.iter().filter(|job| !job.id.is_empty()) {
        let ids = ids_by_job.get(id).map_or(0, BTreeSet::len);
        history.require(ids == 1, || format!("the webhook of job {id} came under {ids} ids"));
    }
}

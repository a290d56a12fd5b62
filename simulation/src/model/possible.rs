//! Which states a link can be in during a span.

use super::inputs::Input;
use super::ledger::{Deletion, Job, Ledger, Link, Seen};
use super::register::{Span, Write, may_be, possible_values};
use crate::world::HOST;

/// A link, with the jobs that have a bearing on it.
pub struct Possible<'a> {
    ledger: &'a Ledger,
    pub link: &'a Link,
    /// An import goes to the default domain while its own is removed.
    is_on_default_domain: bool,
    /// The jobs with a row that says `created` for it, once for each such row.
    pub makers: Vec<&'a Job>,
    /// Those, and the jobs with a row that says `existing`.
    takers: Vec<&'a Job>,
}

impl Ledger {
    pub fn possible<'a>(&'a self, short_url: &str) -> Possible<'a> {
        let (mut makers, mut takers) = (Vec::new(), Vec::new());
        for job in &self.jobs {
            for (_, result) in job.rows().filter(|(_, result)| result.link.as_deref() == Some(short_url)) {
                makers.extend((result.status == "created").then_some(job));
                takers.push(job);
            }
        }
        Possible {
            ledger: self,
            link: &self.links[short_url],
            is_on_default_domain: short_url.contains(HOST),
            makers,
            takers,
        }
    }

    pub fn deletions_of(&self, input: Input) -> &[Deletion] {
        let campaign = input.campaign().and_then(|name| self.campaigns.get(&(input.team, name)));
        campaign.map_or(&[], |campaign| &campaign.deletions)
    }

    pub fn meets_deletion(&self, input: Input, span: Span) -> bool {
        let mut deletions = self.deletions_of(input).iter();
        deletions.any(|deletion| deletion.asked.start <= span.end && deletion.ended_at >= span.start)
    }

    pub fn campaign_pauses_of(&self, input: Input) -> &[Write<bool>] {
        let campaign = input.campaign().and_then(|name| self.campaigns.get(&(input.team, name)));
        campaign.map_or(&[], |campaign| &campaign.paused)
    }

    pub fn domain_removals_of(&self, input: Input) -> &[Write<bool>] {
        if input.is_on_own_domain() { &self.domain_removed[input.team as usize] } else { &[] }
    }
}

impl Possible<'_> {
    /// The deletions of its campaign that may have come after it was made.
    pub fn deletions_that_may_hit(&self, span: Span) -> impl Iterator<Item = &Deletion> {
        let made_from = self.makers.first().map_or(0, |job| job.submitted.start);
        let all = self.ledger.deletions_of(self.link.input).iter();
        all.filter(move |deletion| deletion.asked.start <= span.end && deletion.asked.end >= made_from)
    }

    pub fn may_be_deleted(&self, span: Span) -> bool {
        may_be(true, &self.link.deleted, span) || self.deletions_that_may_hit(span).next().is_some()
    }

    /// A deletion ends all that jobs from before it are given, however late they run.
    pub fn must_be_deleted(&self, span: Span) -> bool {
        // A chunk that the deletion overtakes deletes its new links itself, before its job ends.
        let may_make_it =
            |job: &&Job| job.inputs.contains(&self.link.input) && job.submitted.start <= self.link.known_at;
        let made_by = self.ledger.jobs.iter().filter(may_make_it).map(|job| job.ended_at).max().unwrap_or(0);
        let made_by = self.makers.first().map_or(made_by, |job| job.ended_at);
        let hits = |deletion: &Deletion| {
            deletion.is_certain
                && deletion.asked.end.max(made_by) < span.start
                && self.takers.iter().any(|job| job.submitted.end < deletion.asked.start)
        };
        !may_be(false, &self.link.deleted, span) || self.ledger.deletions_of(self.link.input).iter().any(hits)
    }

    fn switches(&self) -> [&[Write<bool>]; 3] {
        let input = self.link.input;
        let removals = if self.is_on_default_domain { &[] } else { self.ledger.domain_removals_of(input) };
        [&self.link.paused, self.ledger.campaign_pauses_of(input), removals]
    }

    fn may_be_used_up(&self, span: Span) -> bool {
        let visits = self.link.visits.iter().filter(|visit| visit.sent_at <= span.end);
        let spent = visits.filter(|visit| visit.seen != Some(Seen::Gone)).count();
        self.link.input.max_clicks().is_some_and(|limit| spent >= limit)
    }

    pub fn may_lead_to(&self, destination: &str, span: Span) -> bool {
        let first = self.link.input.destination();
        possible_values(&first, &self.link.destination, span).iter().any(|value| *value == destination)
    }

    /// Why a visit cannot have this answer.
    pub fn objection_to(&self, seen: &Seen, span: Span) -> Option<&'static str> {
        let may_be_off = self.switches().iter().any(|writes| may_be(true, writes, span));
        // To a gateway that has not heard of its end, a deletion also closes the next campaign of that name.
        let may_be_off = may_be_off || self.ledger.meets_deletion(self.link.input, span);
        match seen {
            Seen::NotFound => Some("a client had seen it"),
            Seen::Gone if may_be_off || self.may_be_deleted(span) || self.may_be_used_up(span) => None,
            Seen::Gone => Some("nothing had ended it"),
            Seen::Redirect(_) if self.must_be_deleted(span) => Some("it was deleted"),
            Seen::Redirect(_) if self.switches().iter().any(|writes| !may_be(false, writes, span)) => {
                Some("it or its campaign was paused, or its domain was removed")
            }
            Seen::Redirect(to) => (!self.may_lead_to(to, span)).then_some("that was not its destination"),
        }
    }
}

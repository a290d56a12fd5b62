//! The records of the click log, and the fields that it has added to others.

use linkmill_model::conversion::Conversion;
use linkmill_model::job::Task;
use linkmill_model::tally::{Block, Run, Tally};
use linkmill_model::visits::{LogHead, Segment, Visit, VisitBatch, VisitOutcome, Visits};
use linkmill_model::webhook::{Endpoint, EventType, Subscription};
use linkmill_model::{Link, LinkFacts, LinkGroup, RefDigest, RefHash};

use super::Golden;
use super::later_samples::edited_link;
use super::samples::*;
use crate::keys;
use crate::records::{LastFold, ListFilter, ListPage, LogDay, LogIndex};

/// Written out on purpose: the outcomes are stored by position, and this pins their order.
fn visits() -> Visits {
    use VisitOutcome::*;
    let outcomes = [
        Redirected,
        Fallback,
        Expired,
        Paused,
        UsedUp,
        Scheduled,
        Blocked,
        Deleted,
        DomainRemoved,
        Withheld,
        ConfirmationAsked,
        PasswordAsked,
        WrongPassword,
    ];
    let old = Visits::from((&clicks(), &clicks().entries[..]));
    let entries = outcomes.map(|outcome| Visit { outcome, ..old.entries[2] }).into();
    Visits { entries, variants: vec!["b".into()], links: "sale go.example\n".repeat(outcomes.len()), ..old }
}

impl Golden {
    pub(super) fn click_log(&mut self) {
        let workspace = &workspace();
        let id = "00000000-0000-7000-8000-000000000002".parse().unwrap();
        self.message("visit-batch", VisitBatch { id, visits: visits() });
        let mut head = LogHead { start: 512, end: 600, folded: 550, fold_at: 4646, ..LogHead::default() };
        head.extend(13, 4, 9, NOW);
        self.record("log-head", keys::log_head(workspace), head);
        self.record("log-segment", keys::log_segment(workspace, 1), Segment { first: 600, visits: visits() });
        self.record("last-fold", keys::last_fold(workspace), LastFold(vec![vec![23, 0, 0]]));
        self.record("log-day", keys::log_day(workspace, NOW.day()), LogDay { first: 1, last: 2 });
        let index = LogIndex { first_segment: 1, entries: vec![(904, 0)] };
        self.record("log-index", keys::log_index(workspace, 1, 613), index);
        let block = Block { through: [(workspace.clone(), 613)].into(), ..Block::default() };
        self.record("folded-block", keys::click_block(1), block);
        self.record("folded-run", keys::click_run(1, 2), Run { number: 2, clicks: clicks(), through: 613 });
        self.record(
            "tally-of-the-log",
            keys::group_tally(&group(), 0),
            Tally { through: 613, ..Tally::default() },
        );

        let facts = LinkFacts::of(&edited_link());
        let mut page = ListPage { ids: vec![link_id()], is_kept: true, ..ListPage::default() };
        page.set_facts(|_| Some(&facts));
        page.edited_early.push((link_id(), facts.clone()));
        let page_key = keys::list_page(&LinkGroup::of_workspace(workspace), JOB, 3);
        let filter = ListFilter::default().with(ListFilter::fingerprints([&facts].into_iter()));
        self.record("list-filter", keys::list_filter(&page_key).unwrap(), filter);
        self.record("page-with-facts", page_key, page);

        let mut named: Link = link();
        named.settings.rules[0].name = Some("germans".into());
        named.settings.rules[0].side_names = vec![Some("old".into()), None];
        self.record("link-with-named-rules", keys::link(&link_id()), named);

        let conversion = Conversion {
            id: "order-1".into(),
            reference: Some("ann".into()),
            serials: vec![5000],
            name: Some("purchase".into()),
            time: NOW,
            revenue: Some((-4990, "EUR".into())),
        };
        self.record("conversion", keys::conversion(workspace, "order-1"), conversion);
        self.record(
            "conversion-of-ref",
            keys::conversion_of_ref(workspace, RefHash::of("ann"), "order-1"),
            (),
        );
        let erasure = Task::EraseRecipient { recipient: Some(RefDigest::of("ann")), earlier_jobs: vec![JOB] };
        self.record("erasure", keys::job(workspace, JOB), job(erasure));
        self.record("unpurged-erasures", keys::unpurged_erasures(), 2);

        let endpoint = Endpoint { events: vec![EventType::Clicked], ..endpoint(1) };
        let subscription = Subscription {
            batch: 600..613,
            failures: 1,
            last_error: Some("down".into()),
            missed: 2,
            ..Subscription::new(workspace.clone(), endpoint.id, 0)
        };
        self.record("subscription", keys::subscription(workspace, endpoint.id), subscription);
        self.record("endpoint-for-clicks", keys::endpoint(workspace, endpoint.id), endpoint);
    }
}

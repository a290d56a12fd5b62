//! Months of clicks in a moment, straight into the store, so that logs are folded and erased, runs are merged and
//! tallies are paged.

use std::collections::BTreeSet;
use std::time::Duration;

use linkmill_clicks::log::Log;
use linkmill_clicks::{
    Folding, TotalsReader, append, campaign_totals, erase_old_visits, fold_if_due, group_history,
    link_history, link_totals,
};
use linkmill_model::clicks::{Agent, ClickKind};
use linkmill_model::tally::History;
use linkmill_model::visits::{Visit, VisitBatch, VisitOutcome, Visits};
use linkmill_model::{
    CampaignName, Clock, Draft, Link, LinkGroup, Membership, Origin, Serial, Time, WorkspaceName, job,
};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Db, keys};
use tempfile::TempDir;

use crate::support::*;

on_both!(
    counts_stay_exact_through_replays_folds_merges_and_the_end_of_single_clicks,
    clicks_do_not_move_until_the_last_backup_has_ended
);

const WORKSPACE: &WorkspaceName = &WorkspaceName::DEFAULT;
/// Enough for the runs of the hot link's block to be merged, since each is folded on its own.
const BATCHES: u64 = 530;
const HOT: Serial = 19 * 4096 + 7;
const START: Time = Time::from_seconds(1_900_000_800);

fn spring() -> Membership {
    Membership {
        group: LinkGroup::of_campaign(WORKSPACE, CampaignName::parse("spring").unwrap()),
        generation: 0,
    }
}

fn time_of(number: u64) -> Time {
    START + Duration::from_mins(number * 435)
}

/// Two people on the hot link from ever new referrers, a bot and a refused visit on a second, and a person on a new one.
fn batch(number: u64) -> VisitBatch {
    let visit = |serial, kind, outcome| Visit {
        serial,
        millis: 0,
        kind,
        outcome,
        membership: 0,
        variant: 0,
        agent: 0,
        referrer: 0,
        country: None,
    };
    let person = |serial| visit(serial, ClickKind::Person, VisitOutcome::Redirected);
    let bot = visit(HOT + 1, ClickKind::Bot, VisitOutcome::Redirected);
    let refused = visit(HOT + 1, ClickKind::Person, VisitOutcome::Paused);
    let visits = Visits {
        start: time_of(number),
        memberships: vec![spring()],
        variants: vec!["".into()],
        agents: vec![Agent::default()],
        referrers: vec![format!("site-{number}.example").into()],
        entries: vec![person(HOT), person(HOT), bot, refused, person(HOT + 100 + number)],
        links: "key\n".repeat(5),
    };
    VisitBatch { id: Clock::system().new_id(), visits }
}

fn link(serial: u64) -> Link {
    let origin = Origin { job: job::JobId::from_bytes([1; 16]), row: 1 };
    Link::new(Draft::default(), WorkspaceName::DEFAULT, origin, serial, Time::default())
}

/// Each batch must stand in its own quarter of an hour, however old it is.
#[track_caller]
fn check(history: History, in_a_batch: u64) {
    let (referrers, clicks) = (history.all_time.referrers.ranked(), in_a_batch * BATCHES);
    assert_eq!([history.totals.clicks, history.all_time.clicks], [clicks; 2]);
    assert_eq!(referrers.iter().map(|(_, count)| count).sum::<u64>(), clicks);
    let periods: Vec<_> = history.periods.0.iter().map(|period| (period.at, period.figures.clicks)).collect();
    assert_eq!(periods, Vec::from_iter((0..BATCHES).map(|number| (time_of(number), in_a_batch))));
}

async fn check_all(db: &Db) {
    let of_campaign = group_history(db, &spring().group, Time::default()).await.unwrap();
    assert_eq!(of_campaign.totals.bot_clicks, BATCHES);
    check(of_campaign, 3);
    check(link_history(db, &link(HOT), Time::default()).await.unwrap(), 2);
    assert_eq!(campaign_totals(db, &[spring()]).await.unwrap()[0].clicked_links, 1 + BATCHES);

    let links = [HOT, HOT + 1, HOT + 2, HOT + 100, HOT + 99 + BATCHES].map(link);
    let totals = TotalsReader::new(db).totals(&links.each_ref()).await.unwrap();
    let counts: Vec<_> = totals.iter().map(|totals| (totals.clicks, totals.bot_clicks)).collect();
    assert_eq!(counts, [(2 * BATCHES, 0), (0, BATCHES), (0, 0), (1, 0), (1, 0)]);
}

async fn counts_stay_exact_through_replays_folds_merges_and_the_end_of_single_clicks(setup: Setup) {
    let dir = TempDir::new().unwrap();
    let db = Db::new(open_store(&setup.settings(&[]), dir.path()).await);
    for number in 0..BATCHES {
        let batch = batch(number);
        for _ in 0..1 + u8::from(number % 10 == 0) {
            append(&db, &batch, 1, time_of(number)).await.unwrap();
        }
        // The last three stay in the tail.
        if number + 3 < BATCHES {
            let fold = || fold_if_due(&db, WORKSPACE, Folding::USUAL, time_of(number + 1));
            tokio::try_join!(fold(), fold()).unwrap();
        }
    }
    assert!(db.get(&keys::link_tally(HOT)).await.unwrap().is_some(), "no runs were merged");
    check_all(&db).await;
    let segments_with = async |serial| {
        let log = Log::open(&db, WORKSPACE).await.unwrap();
        log.segments_with(&BTreeSet::from([serial]), 0).await.unwrap()
    };
    assert_eq!(
        segments_with(HOT + 100 + 150).await,
        [1, 5],
        "the index names one, and the tail is in the other"
    );

    erase_old_visits(&db, WORKSPACE, time_of(300)).await.unwrap();
    let log = Log::open(&db, WORKSPACE).await.unwrap();
    assert_eq!(log.head.start, 1500);
    assert_eq!(db.get(&keys::log_segment(WORKSPACE, 1)).await.unwrap(), None);
    assert_eq!(db.get(&keys::log_segment(WORKSPACE, 2)).await.unwrap().unwrap().first, 1500);
    assert_eq!(db.get(&keys::log_index(WORKSPACE, 19, 1500)).await.unwrap(), None);
    assert_eq!(segments_with(HOT + 100 + 300).await, [2, 5]);
    assert_eq!(log.segments_during(&(time_of(320)..time_of(321))).await.unwrap(), [3, 5]);
    check_all(&db).await;
}

async fn clicks_do_not_move_until_the_last_backup_has_ended(setup: Setup) {
    let dir = TempDir::new().unwrap();
    let db = Db::new(open_store(&setup.settings(&[]), dir.path()).await);
    let is_folded_at = async |number| {
        append(&db, &batch(number), 1, time_of(number)).await.unwrap();
        fold_if_due(&db, WORKSPACE, Folding::USUAL, time_of(number + 1)).await.unwrap();
        db.get(&keys::click_block(19)).await.unwrap().is_some()
    };
    backup_leases::change(&db, |leases| leases.0.extend([(1, 0), (2, 0)])).await.unwrap();
    backup_leases::change(&db, |leases| leases.0.remove(&1)).await.unwrap();
    assert!(!is_folded_at(0).await);

    backup_leases::change(&db, |leases| leases.0.remove(&2)).await.unwrap();
    assert!(is_folded_at(1).await);
    assert_eq!(link_totals(&db, &[&link(HOT)]).await.unwrap()[0].clicks, 4);
}

//! Months of clicks in a moment, straight into the store, so that logs are merged, tallies are
//! paged and pages are rolled up.

use std::time::Duration;

use linkmill_clicks::{Subject, TotalsReader, count_batch, history};
use linkmill_model::clicks::{Agent, Click, ClickBatch, ClickKind, Clicks};
use linkmill_model::tally::History;
use linkmill_model::{
    Campaign, CampaignName, Clock, Draft, Link, LinkGroup, Membership, Origin, Time, WorkspaceName, job,
};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Actor, Db, keys};
use tempfile::TempDir;

use crate::support::*;

on_both!(
    counts_stay_exact_through_replays_merges_and_roll_ups,
    clicks_do_not_move_until_the_last_backup_has_ended
);

const BATCHES: u64 = 300;
const HOT: u64 = 7;

/// Two people on the hot link from ever new referrers, a bot on a second, and a person on a new one.
fn batch(number: u64, start: Time, group: &LinkGroup) -> ClickBatch {
    let click = |serial, kind, count| Click {
        serial,
        second: 0,
        kind,
        group: 0,
        agent: 0,
        referrer: 0,
        country: None,
        count,
    };
    let clicks = Clicks {
        start,
        groups: vec![Membership { group: group.clone(), generation: 0 }],
        agents: vec![Agent::default()],
        referrers: vec![format!("site-{number}.example").into()],
        entries: vec![
            click(HOT, ClickKind::Person, 2),
            click(8, ClickKind::Bot, 1),
            click(100 + number, ClickKind::Person, 1),
        ],
    };
    ClickBatch::new(clicks, &Clock::system())
}

fn link(serial: u64) -> Link {
    let origin = Origin { job: job::JobId::from_bytes([1; 16]), row: 1 };
    Link::new(Draft::default(), WorkspaceName::DEFAULT, origin, serial, Time::default())
}

#[track_caller]
fn check(history: History, clicks: u64) {
    let referrers = history.all_time.referrers.ranked();
    assert_eq!([history.totals.clicks, history.all_time.clicks, history.periods.sum().clicks], [clicks; 3]);
    assert_eq!(referrers.iter().map(|(_, count)| count).sum::<u64>(), clicks);
    assert!(referrers.len() < 200, "{} referrers are kept", referrers.len());
    assert!(history.periods.0.len() < 250, "{} periods are kept", history.periods.0.len());
}

async fn counts_stay_exact_through_replays_merges_and_roll_ups(setup: Setup) {
    let dir = TempDir::new().unwrap();
    let db = Db::new(open_store(&setup.settings(&[]), dir.path()).await);
    let campaign = Campaign::new(CampaignName::parse("spring").unwrap(), Clock::system().now());
    let group = LinkGroup::of_campaign(&WorkspaceName::DEFAULT, campaign.name.clone());
    let created = db.transact(&Actor::System, async |tx| {
        tx.put(&keys::campaign(&group), &campaign);
        Ok(())
    });
    created.await.unwrap();
    for number in 0..BATCHES {
        // A busy week, and three months later a second one.
        let now = campaign.created_at + Duration::from_hours(number + if number < 150 { 0 } else { 90 * 24 });
        let batch = batch(number, now, &group);
        count_batch(&db, &batch, now).await.unwrap();
        if number % 10 == 0 {
            count_batch(&db, &batch, now).await.unwrap();
        }
    }

    let history = async |subject| history(&db, &subject, Time::default()).await.unwrap();
    let of_campaign = history(Subject::Group(group)).await;
    assert_eq!((of_campaign.clicked_links, of_campaign.totals.bot_clicks), (1 + BATCHES as i64, BATCHES));
    check(of_campaign, 3 * BATCHES);
    check(history(Subject::Link { serial: HOT, imported_clicks: 0 }).await, 2 * BATCHES);

    let links = [HOT, 8, 9, 100, 99 + BATCHES].map(link);
    let totals = TotalsReader::new(&db).totals(&links.each_ref()).await.unwrap();
    let counts: Vec<_> = totals.iter().map(|totals| (totals.clicks, totals.bot_clicks)).collect();
    assert_eq!(counts, [(2 * BATCHES, 0), (0, BATCHES), (0, 0), (1, 0), (1, 0)]);
}

async fn clicks_do_not_move_until_the_last_backup_has_ended(setup: Setup) {
    let dir = TempDir::new().unwrap();
    let db = Db::new(open_store(&setup.settings(&[]), dir.path()).await);
    let (group, now) = (LinkGroup::of_workspace(&WorkspaceName::DEFAULT), Clock::system().now());
    let has_moved = async || db.get(&keys::link_tally(HOT)).await.unwrap().is_some();
    backup_leases::change(&db, |leases| leases.0.extend([(1, 0), (2, 0)])).await.unwrap();
    backup_leases::change(&db, |leases| leases.0.remove(&1)).await.unwrap();
    for number in 0..BATCHES {
        count_batch(&db, &batch(number, now, &group), now).await.unwrap();
    }
    assert!(!has_moved().await);

    backup_leases::change(&db, |leases| leases.0.remove(&2)).await.unwrap();
    count_batch(&db, &batch(BATCHES, now, &group), now).await.unwrap();
    assert!(has_moved().await);
    let totals = TotalsReader::new(&db).totals(&[&link(HOT)]).await.unwrap();
    assert_eq!(totals[0].clicks, 2 * (BATCHES + 1));
}

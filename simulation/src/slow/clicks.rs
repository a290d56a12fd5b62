//! What clicks cost on DynamoDB, when four gateways spread 12,000 a second evenly over 10M links.

use std::sync::Arc;
use std::time::Duration;

use linkmill_clicks::{Folding, append, fold_if_due};
use linkmill_model::clicks::{Agent, ClickKind, Country, Device};
use linkmill_model::visits::{Visit, VisitBatch, VisitOutcome, Visits};
use linkmill_model::{CampaignName, LinkGroup, Membership, Time, WorkspaceName};
use linkmill_store::{Db, with_retries};

use super::in_cluster;
use crate::world::World;

const LINKS: u64 = 10_000_000;
const IN_A_BATCH: u64 = 3000;
const BETWEEN_BATCHES: Duration = Duration::from_millis(250);

pub fn batch(links: u64, start: Time) -> VisitBatch {
    let visit = |millis| Visit {
        serial: fastrand::u64(..links),
        millis: millis / 3,
        kind: ClickKind::Person,
        outcome: VisitOutcome::Redirected,
        membership: 0,
        variant: 0,
        agent: fastrand::u32(..6),
        referrer: fastrand::u32(..4),
        country: Country::parse([b"DE", b"AT", b"CH"][fastrand::usize(..3)]),
    };
    let agent =
        |browser: &str| Agent { device: Device::Mobile, browser: browser.into(), os: "Android".into() };
    let key = |_| std::iter::repeat_with(fastrand::alphanumeric).take(7).chain(['\n']);
    let group = LinkGroup::of_campaign(&WorkspaceName::DEFAULT, CampaignName::parse("spring").unwrap());
    let visits = Visits {
        start,
        memberships: vec![Membership { group, generation: 0 }],
        variants: vec!["".into()],
        agents: ["Chrome", "Safari", "Samsung Internet", "Firefox", "Instagram", "Edge"].map(agent).into(),
        referrers: ["", "t.co", "mail.google.com", "l.instagram.com"].map(Into::into).into(),
        entries: (0..IN_A_BATCH as i64).map(visit).collect(),
        links: (0..IN_A_BATCH).flat_map(key).collect(),
    };
    VisitBatch { id: uuid::Builder::from_random_bytes(fastrand::u128(..).to_be_bytes()).into_uuid(), visits }
}

/// Write and read units for each click, and how many clicks a second were stored. With fewer links than 10M,
/// the clicks' times are spread so that each block gets as many in an hour as it would with all.
async fn cost(world: Arc<World>, links: u64, clicks: u64) -> (f64, f64, u64) {
    let (db, began) = (Db::new(world.store_for_a_command()), world.history.now());
    let time_of =
        |number: u64| Time::from_seconds(1_900_000_000) + BETWEEN_BATCHES * (number * LINKS / links) as u32;
    for number in 0..clicks / IN_A_BATCH {
        let (batch, now) = (batch(links, time_of(number)), time_of(number));
        if let Some(workspace) = with_retries(|| append(&db, &batch, 1, now)).await.unwrap() {
            fold_if_due(&db, &workspace, Folding::USUAL, now).await.unwrap();
        }
    }
    let [written, read] = world.billed().map(|units| units as f64 / clicks as f64);
    (written, read, clicks * 1000 / (world.history.now() - began))
}

#[test]
#[ignore = "needs an optimised build: run scripts/simulate rates"]
fn a_click_costs_at_most_a_quarter_of_a_write_unit() {
    let at_first = in_cluster(0, 0, async |world| cost(world, LINKS, 2_000_000).await);
    println!("Write and read units for each of the first 2M clicks, and clicks a second: {at_first:.3?}");
    // Runs are merged only after dozens of clicks on each link, which for 10M links would not fit in memory.
    let (written, read, _) = in_cluster(0, 0, async |world| cost(world, 32 * 4096, 12_000_000).await);
    println!("The same for 90 clicks on each link, with their merges: {written:.3}, {read:.3}");
    assert!(at_first.0 <= 0.25 && at_first.2 >= 12_000 && written <= 0.25);
}

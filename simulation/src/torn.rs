//! Races that an ordinary seed meets about once in a thousand runs. Here every commit is torn, and for long.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;
use linkmill_clicks::{Folding, append, fold_if_due, log::Log};
use linkmill_model::{Time, WorkspaceName};
use linkmill_store::{Db, Scan, keys};
use serde_json::json;

use crate::clients::{Clients, Download, Request, ask};
use crate::history::{History, pause, pause_up_to};
use crate::model::Span;
use crate::run::{on_paused_clock, restore};
use crate::slow::clicks::batch;
use crate::world::{ADMIN_KEY, Faults, Role, World};

fn tearing() -> Faults {
    Faults { torn_commits: 1.0, longest_tear: 4000, ..Faults::default() }
}

#[test]
fn an_erasure_covers_a_job_whose_first_or_last_commit_is_half_done() {
    let violations = on_paused_clock(1, async {
        let world = World::new(&History::new());
        join_all([Role::Gateway, Role::Worker].map(|role| world.start(role))).await;
        let clients = Clients::set_up(&world).await;
        world.set_faults(Faults { hang_ups: 0.5, ..tearing() });
        for _ in 0..100 {
            let delay = fastrand::u64(..8000).saturating_sub(4000);
            clients.make_and_erase_a_recipient(delay).await;
        }
        world.history.take_report().violations
    });
    assert_eq!(violations, [""; 0]);
}

/// Folds all that is left, and counts the clicks in the first block's runs.
async fn clicks_in_runs(world: &World, now: Time) -> u64 {
    let db = Db::new(world.store_for_a_command());
    fold_if_due(&db, &WorkspaceName::DEFAULT, Folding::USUAL, now).await.unwrap();
    assert!(Log::open(&db, &WorkspaceName::DEFAULT).await.unwrap().head.tail().is_empty());
    let runs = Scan::ascending(&db, keys::click_runs(0)).all().await.unwrap();
    runs.iter().flat_map(|run| &run.clicks.entries).map(|click| u64::from(click.count)).sum()
}

async fn back_up_during_a_fold(world: Arc<World>) {
    world.start(Role::Gateway).await;
    let [stored_at, folded_at, restored_at] =
        [0, 1, 2].map(|day| Time::from_seconds(1_900_000_000 + day * 86_400));
    let (db, batch) = (Db::new(world.store_for_a_command()), batch(100, stored_at));
    append(&db, &batch, 1, stored_at).await.unwrap();
    world.set_faults(tearing());
    let back_up = async {
        pause(50).await;
        pause_up_to(100).await;
        ask(&world, &Request::api(ADMIN_KEY, "GET /backup")).await.body
    };
    let fold = async { fold_if_due(&db, &WorkspaceName::DEFAULT, Folding::USUAL, folded_at).await };
    let (folded, bytes) = tokio::join!(biased; fold, back_up);
    folded.unwrap();
    let restored =
        restore(&Download { span: Span { start: 0, end: world.history.now() }, bytes }, &world).await;
    assert_eq!(clicks_in_runs(&restored, restored_at).await, batch.visits.entries.len() as u64);
}

#[test]
fn a_backup_has_the_clicks_of_a_fold_that_is_half_done() {
    for seed in 1..=30 {
        on_paused_clock(seed, async { back_up_during_a_fold(World::new(&History::new())).await });
    }
}

#[test]
fn a_reader_of_the_log_skips_no_visit_of_a_batch_that_the_next_has_overtaken() {
    on_paused_clock(1, async {
        let (world, now) = (World::new(&History::new()), Time::from_seconds(1_900_000_000));
        world.set_faults(tearing());
        let write = async |_| {
            let db = Db::new(world.store_for_a_command());
            for _ in 0..15 {
                append(&db, &batch(100, now), 1, now).await.unwrap();
            }
        };
        let follow = async {
            let (db, mut next) = (Db::new(world.store_for_a_command()), 0);
            loop {
                let log = Log::open(&db, &WorkspaceName::DEFAULT).await.unwrap();
                let segments = log.read(next..log.head.end).await.unwrap();
                let read: u64 = segments.iter().map(|segment| segment.end() - segment.first).sum();
                assert_eq!(next + read, log.head.end);
                next = log.head.end;
                pause_up_to(6000).await;
            }
        };
        tokio::select! {
            biased;
            _ = join_all((0..8).map(write)) => {}
            () = follow => {}
        }
    });
}

/// How many links the campaign lists, and how many the workspace, after a worker has died at some point of a job.
async fn listed_by_a_dead_worker(world: Arc<World>) -> [usize; 2] {
    join_all([Role::Gateway, Role::Worker].map(|role| world.start(role))).await;
    world.set_faults(Faults { steady_call: Some(10), ..Faults::default() });
    let job = json!({"links": [{"longUrl": "https://example.com/", "campaign": "spring"}]});
    assert_eq!(ask(&world, &Request::api(ADMIN_KEY, "POST /jobs").json(job)).await.status, 202);
    pause_up_to(200).await;
    world.running(|role| role == Role::Worker).iter().for_each(|worker| worker.kill());
    pause(1000).await;
    let count = async |line| {
        ask(&world, &Request::api(ADMIN_KEY, line)).await.json()["items"].as_array().unwrap().len()
    };
    [count("GET /links?campaign=spring").await, count("GET /links").await]
}

/// If the worker is the slower of two, nobody goes on with its chunk. A deletion knows only the campaign's list.
#[test]
fn a_worker_that_dies_leaves_no_listed_link_that_its_campaigns_deletion_would_miss() {
    let run =
        |seed| on_paused_clock(seed, async { listed_by_a_dead_worker(World::new(&History::new())).await });
    assert_eq!(BTreeSet::from_iter((1..=100).map(run)), BTreeSet::from([[0, 0], [1, 0], [1, 1]]));
}

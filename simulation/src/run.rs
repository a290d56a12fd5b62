//! One run: a quiet start, a storm, a calm in which all work ends, and the judgement.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::join_all;
use linkmill_engine::Restore;
use linkmill_store::{Db, keys};

use crate::clients::{Clients, Download};
use crate::history::{History, Millis, Report, pause};
use crate::model::{self, Span};
use crate::world::{Role, World};

/// For its first minute a gateway is more careful than later, which would hide its faults.
const QUIET_START: Millis = 65_000;
const STORM: Millis = 30_000;
/// Longer than a write can be on its way, and than a dead notifier's lease.
const LAST_CALM: Millis = 25_000;
const LONGEST_RUN: Duration = Duration::from_hours(1);
const CLUSTER: [Role; 7] = [
    Role::Gateway,
    Role::Gateway,
    Role::Replica,
    Role::Worker,
    Role::Worker,
    Role::Notifier,
    Role::Everything,
];

thread_local! {
    /// tokio catches a task's panic, and nothing else might show it.
    static HAS_PANICKED: AtomicBool = const { AtomicBool::new(false) };
}

pub fn run(seed: u64) -> Report {
    note_panics();
    let simulate = move || {
        on_paused_clock(seed, async {
            let history = History::new();
            let ended = tokio::time::timeout(LONGEST_RUN, tokio::spawn(story(history.clone()))).await;
            history.require(ended.is_ok(), || "the run did not end within an hour".into());
            history.require(!HAS_PANICKED.with(|flag| flag.load(Relaxed)), || "a task panicked".into());
            history.take_report()
        })
    };
    // On a new thread, nothing is left from the seed before.
    std::thread::Builder::new().name(format!("seed {seed}")).spawn(simulate).unwrap().join().unwrap()
}

pub fn on_paused_clock<T>(seed: u64, work: impl Future<Output = T>) -> T {
    fastrand::seed(seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(work)
}

fn note_panics() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            HAS_PANICKED.with(|flag| flag.store(true, Relaxed));
            print(panic);
        }));
    });
}

async fn story(history: History) {
    let world = World::new(&history);
    join_all(CLUSTER.map(|role| world.start(role))).await;
    let clients = Clients::set_up(&world).await;
    pause(QUIET_START).await;

    let storm_ends = history.now() + STORM;
    tokio::join!(biased; world.storm_until(storm_ends), clients.work_until(storm_ends));
    clients.until_all_is_answered().await;
    pause(LAST_CALM).await;
    world.skip_to_tomorrow();
    pause(LAST_CALM).await;

    clients.check_followers().await;
    let (survey, now) = (clients.survey(&world).await, history.now());
    clients.visit_every_link_on_every_gateway().await;
    let ledger = clients.take_ledger();
    model::judge_answers(&ledger, &history);
    model::judge_state(&ledger, &survey, Span { start: now, end: now }, "at the end", &history);
    model::judge_clicks(&ledger, &survey, &history);
    model::judge_webhooks(&ledger, &world.receiver.ids_by_job(), &history);
    history.require(world.broker.dead_letters().is_empty(), || {
        format!("there are dead letters: {:?}", world.broker.dead_letters())
    });
    history.require(!has_backup_lease(&world).await, || "a backup's lease has outlived it for good".into());
    world.kill_all();

    for backup in clients.take_backups() {
        let restored = restore(&backup, &world).await;
        let survey = clients.survey_after_restore(&restored, &ledger).await;
        let when = format!("after restoring the backup of {}", backup.span);
        model::judge_state(&ledger, &survey, backup.span, &when, &history);
        restored.kill_all();
    }
}

/// It waits for longer than workers take to end the lease of a dead gateway.
async fn has_backup_lease(world: &World) -> bool {
    let db = Db::new(world.store_for_a_command());
    let has_lease = async || db.get(&keys::backup_leases()).await.unwrap().is_some();
    if has_lease().await {
        world.running(|role| role != Role::Worker).iter().for_each(|process| process.kill());
        pause(400_000).await;
    }
    has_lease().await
}

pub async fn restore(backup: &Download, original: &World) -> Arc<World> {
    original.history.note(format!("restoring the backup of {}", backup.span));
    let (world, file) = (original.with_empty_store(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &backup.bytes).unwrap();
    let (restore, db) = (Restore::verify(file.path()).unwrap(), Db::new(world.store_for_a_command()));
    restore.begin(&db).await.unwrap();
    restore.load(&db).await.unwrap();
    world.start(Role::Everything).await;
    world
}

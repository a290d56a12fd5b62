//! The real gateway, engine, worker and notifier, several of each, in one thread on a paused clock.
//!
//! - `world/` is what they run on: a store, a queue, a cache and clocks that misbehave.
//! - `clients/` do every operation at once, and write down what they were told.
//! - `model/` judges those answers, and the state at the end.
//! - `torn.rs` aims at races that few seeds meet.
//! - `slow/` measures the rates of a large cluster.
//!
//! Every choice comes from `fastrand`'s generator for the thread, so one seed repeats one run exactly.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod clients;
mod history;
mod model;
mod run;
mod slow;
mod torn;
mod world;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::run::run;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEEDS_IN_CI: u64 = 50;

fn seed_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap())
}

#[test]
fn every_promise_holds_for_every_seed() {
    let first = seed_from("LINKMILL_TEST_FIRST_SEED").unwrap_or(1);
    let last = seed_from("LINKMILL_TEST_LAST_SEED").unwrap_or(SEEDS_IN_CI);
    let (next, failed) = (AtomicU64::new(first), Mutex::new(Vec::new()));
    let run_seeds = || {
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|seed| *seed <= last) {
            let report = run(seed);
            if report.violations.is_empty() {
                continue;
            }
            let mut failed = failed.lock();
            // A history has thousands of lines, so only the first failure's is printed.
            if failed.is_empty() {
                println!("The history of seed {seed}:\n{}", report.history.join("\n"));
            }
            for violation in report.violations.iter().take(5) {
                println!("Seed {seed}: {violation}");
            }
            failed.push(seed);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(run_seeds);
        }
    });
    let failed = failed.into_inner();
    assert!(failed.is_empty(), "these seeds failed, and `scripts/simulate SEED` repeats one: {failed:?}");
}

#[test]
fn a_seed_repeats_its_run_exactly() {
    let seed = seed_from("LINKMILL_TEST_FIRST_SEED").unwrap_or(1);
    let (once, again) = (run(seed).history, run(seed).history);
    for (line, repeated) in once.iter().zip(&again) {
        assert_eq!(line, repeated);
    }
    assert_eq!(once.len(), again.len());
    assert_ne!(once, run(seed + 1).history);
}

//! The seeded fault test. Clients submit, edit and click, and record every answer, while processes are
//! killed and the store misbehaves. Then the records are held against the promises.
//!
//! A seed fixes the clients' work and the order of the faults, but not how the two interleave.

mod audit;
mod clients;
mod installation;
mod ledger;

use std::time::Instant;

use fastrand::Rng;

use self::clients::Clients;
use self::installation::Installation;
use crate::support::{Broker, Setup, on_both};

on_both!(the_promises_hold_under_random_faults);

async fn the_promises_hold_under_random_faults(setup: Setup) {
    run(setup, &[0]).await;
}

pub async fn run(setup: Setup, seeds: &[u64]) {
    // Each seed leaves its queues behind, and they slow the broker's restarts.
    for seeds in seeds.chunks(5) {
        let mut broker = if setup == Setup::Cluster { Some(Broker::start(1).await) } else { None };
        for &seed in seeds {
            run_seed(setup, seed, broker.as_mut()).await;
        }
    }
}

async fn run_seed(setup: Setup, seed: u64, broker: Option<&mut Broker>) {
    println!("seed {seed}, {setup:?}: repeat it with scripts/soak {seed} {seed}");
    let (began, mut rng) = (Instant::now(), Rng::with_seed(seed));
    let mut installation = Installation::start(broker).await;
    let clients = Clients::prepare(installation.gateways()).await;
    let faults = installation.suffer(rng.fork(), &clients.ledger);
    clients.work_during(faults, rng.fork()).await;
    let load = began.elapsed();
    audit::check(&clients).await;
    println!(
        "seed {seed} passed in {:.0?}, {load:.0?} of it under load: {}",
        began.elapsed(),
        clients.ledger.borrow()
    );
}

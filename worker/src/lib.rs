//! Turns chunks into links and click batches into counts, and sweeps up.

mod chunk;
mod claim;
mod consume;
mod create;
mod metrics;
mod sweep;
mod update;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use linkmill_backend::Lane;
use linkmill_model::KeyMaker;
use linkmill_store::{Bus, Db, DirectoryCache};
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

use crate::metrics::Metrics;

pub struct Worker {
    db: Db,
    bus: Bus,
    directory: Arc<DirectoryCache>,
    keys: KeyMaker,
    /// How long ended jobs and their deliveries are kept.
    retention: Duration,
    metrics: Metrics,
}

impl Worker {
    pub fn new(
        db: Db,
        bus: Bus,
        directory: Arc<DirectoryCache>,
        keys: KeyMaker,
        retention: Duration,
        registry: &mut Registry,
    ) -> Self {
        Self { db, bus, directory, keys, retention, metrics: Metrics::register(registry) }
    }

    /// Works until `stop`, and then finishes what it has begun. It computes for milliseconds at a
    /// time, so give it a multi-threaded runtime that answers no requests.
    pub async fn run(self, stop: CancellationToken) {
        let worker = Arc::new(self);
        let lanes = join_all(Lane::ALL.map(|lane| worker.consume(lane, &stop)));
        tokio::join!(lanes, stop.run_until_cancelled(worker.sweep()));
    }
}

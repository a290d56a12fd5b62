//! Turns chunks into links and click batches into counts, and drives the engine's background work.

mod chunk;
mod claim;
mod consume;
mod create;
mod metrics;
mod rows;
mod sweep;
mod turns;
mod update;

use std::sync::Arc;

use futures_util::future::join_all;
use linkmill_backend::Lane;
use linkmill_engine::Engine;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

use crate::chunk::ChunkProcessor;
use crate::consume::Consumer;
use crate::metrics::WorkerMetrics;

pub struct Worker {
    engine: Engine,
    metrics: WorkerMetrics,
}

impl Worker {
    pub fn new(engine: Engine, registry: &mut Registry) -> Self {
        Self { engine, metrics: WorkerMetrics::register(registry) }
    }

    /// Works until `stop`, and then finishes what it has begun. It computes for milliseconds at a
    /// time, so give it a multi-threaded runtime that answers no requests.
    pub async fn run(self, stop: CancellationToken) {
        let Self { engine, metrics } = self;
        if stop.run_until_cancelled(engine.until_upgraded()).await.is_none() {
            return;
        }
        let chunks = ChunkProcessor::new(engine.clone(), metrics.clone());
        let consumer = Arc::new(Consumer { engine: engine.clone(), chunks, metrics: metrics.clone() });
        let lanes = join_all(Lane::ALL.map(|lane| consumer.consume(lane, &stop)));
        tokio::join!(lanes, stop.run_until_cancelled(sweep::run(&engine, &metrics)));
    }
}

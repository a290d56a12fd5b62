//! Turns chunks into links and click batches into counts, and drives the engine's background work.

mod chunk;
mod claim;
mod consume;
mod create;
mod folds;
mod input;
mod metrics;
mod rows;
mod sweep;
mod turns;
mod unlisted;
mod update;

use std::sync::Arc;

use linkmill_backend::Lane;
use linkmill_engine::Engine;
use prometheus_client::registry::Registry;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::chunk::ChunkProcessor;
use crate::consume::Consumer;
use crate::folds::Folds;
use crate::metrics::WorkerMetrics;

pub struct Worker {
    engine: Engine,
    metrics: WorkerMetrics,
}

impl Worker {
    pub fn new(engine: Engine, registry: &mut Registry) -> Self {
        Self { engine, metrics: WorkerMetrics::register(registry) }
    }

    /// Works until `stop`, and then finishes what it has begun.
    ///
    /// Most of its work computes for milliseconds at a time, and goes to `background`, which should be a
    /// multi-threaded runtime that answers no requests. Single links are no more work than their requests,
    /// and stay on the caller's runtime, so that they never wait behind a file's chunks.
    pub async fn run(self, background: Handle, stop: CancellationToken) {
        let Self { engine, metrics } = self;
        if stop.run_until_cancelled(engine.until_upgraded()).await.is_none() {
            return;
        }
        let chunks = ChunkProcessor::new(engine.clone(), metrics.clone());
        let folds = Arc::<Folds>::default();
        let consumer = Arc::new(Consumer {
            engine: engine.clone(),
            chunks,
            folds: Arc::clone(&folds),
            metrics: metrics.clone(),
        });
        let mut tasks = JoinSet::new();
        for lane in Lane::ALL {
            let runtime = if lane == Lane::Instant { Handle::current() } else { background.clone() };
            let (consumer, stop) = (Arc::clone(&consumer), stop.clone());
            tasks.spawn_on(async move { consumer.consume(lane, &stop).await }, &runtime);
        }
        let sweep = async move {
            let both = async { tokio::join!(sweep::run(&engine, &metrics), folds.run(&engine)) };
            stop.run_until_cancelled(both).await;
        };
        tasks.spawn_on(sweep, &background);
        tasks.join_all().await;
    }
}

//! Counting clicks without slowing redirects: a visit only adds to a buffer, and once a second
//! that is made into batches for the queue.

mod agents;
mod batches;
mod bots;
mod buffer;
mod names;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use http::HeaderMap;
use linkmill_engine::Engine;
use linkmill_model::Time;
use linkmill_model::visits::VisitBatch;
use linkmill_store::PackedClicks;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::agents::AgentCache;
pub use self::agents::{is_prefetch, user_agent};
use self::buffer::ClickBuffer;
pub use self::buffer::Served;
use crate::metrics;
use crate::settings::GatewaySettings;
use crate::visitor::Peer;

const PUBLISH_EVERY: Duration = Duration::from_secs(1);
const BATCHES_IN_A_PUBLISH: usize = 32;

pub struct ClickCollector {
    engine: Engine,
    settings: Arc<GatewaySettings>,
    pub agents: AgentCache,
    unpublished: Arc<Unpublished>,
    /// What the queue has not taken yet, oldest first.
    batches: Mutex<VecDeque<PackedClicks>>,
    dropped: Counter,
}

/// The clicks that would be lost if the process ended now.
pub struct Unpublished {
    buffer: ClickBuffer,
    /// Those that have left the buffer.
    taken: AtomicU64,
}

impl Unpublished {
    pub fn count(&self) -> u64 {
        self.buffer.count() + self.taken.load(Relaxed)
    }
}

fn clicks_in(batches: &[PackedClicks]) -> u64 {
    batches.iter().map(|batch| batch.clicks).sum()
}

impl ClickCollector {
    pub fn new(engine: Engine, settings: Arc<GatewaySettings>, registry: &mut Registry) -> Self {
        let buffer =
            ClickBuffer::new(engine.settings().memory.click_buffer() as usize, engine.threads().cores());
        let unpublished = Arc::new(Unpublished { buffer, taken: AtomicU64::new(0) });
        let waiting = Arc::clone(&unpublished);
        let help = "Clicks that the queue has not taken yet";
        metrics::add_reading(registry, "clicks_waiting", help, move || waiting.count());
        Self {
            engine,
            settings,
            agents: AgentCache::default(),
            unpublished,
            batches: Mutex::default(),
            dropped: metrics::add(registry, "clicks_dropped", "Clicks lost to a full buffer"),
        }
    }

    pub fn unpublished(&self) -> Arc<Unpublished> {
        Arc::clone(&self.unpublished)
    }

    pub fn count(&self, served: Served, peer: Peer, headers: &HeaderMap, at: Time) {
        let country_source = self.settings.country_source(peer, headers);
        if !self.unpublished.buffer.add(peer.number, served, headers, &self.agents, country_source, at) {
            self.dropped.inc();
        }
    }

    /// Packing has a loop of its own, so that a queue which hangs does not let the buffer fill.
    pub async fn publish_until(self: &Arc<Self>, served: CancellationToken) {
        let (packed, mut is_last) = watch::channel(false);
        let pack = async {
            let mut dropped = 0;
            while !*packed.borrow() {
                let is_stopping = served.run_until_cancelled(sleep(PUBLISH_EVERY)).await.is_none();
                self.pack_buffer().await;
                if self.dropped.get() > dropped {
                    tracing::error!(
                        clicks = self.dropped.get() - dropped,
                        "clicks were lost to a full buffer"
                    );
                    dropped = self.dropped.get();
                }
                packed.send_replace(is_stopping);
            }
        };
        let publish = async {
            while is_last.changed().await.is_ok() && !*is_last.borrow_and_update() {
                self.publish().await;
            }
            while !self.publish().await {
                sleep(PUBLISH_EVERY / 4).await;
            }
        };
        tokio::join!(biased; pack, publish);
    }

    async fn pack_buffer(self: &Arc<Self>) {
        let shards = self.unpublished.buffer.take();
        let taken = shards.iter().map(|shard| shard.hits.len() as u64).sum();
        if taken == 0 {
            return;
        }
        self.unpublished.taken.fetch_add(taken, Relaxed);
        let collector = Arc::clone(self);
        let pack = move || {
            let visits = batches::name(&shards, &collector.agents, &collector.settings);
            let pack =
                |visits| PackedClicks::new(&VisitBatch { id: collector.engine.clock().new_id(), visits });
            visits.cut_into_batches().into_iter().map(pack).collect()
        };
        let mut new: Vec<_> = self.engine.threads().run(pack).await.unwrap_or_default();

        let mut batches = self.batches.lock();
        let mut bytes = batches.iter().chain(&new).map(PackedClicks::size).sum::<usize>();
        while bytes as u64 > self.engine.settings().memory.waiting_clicks()
            && let Some(newest) = new.pop()
        {
            bytes -= newest.size();
        }
        let lost = taken - clicks_in(&new);
        self.dropped.inc_by(lost);
        self.unpublished.taken.fetch_sub(lost, Relaxed);
        batches.extend(new);
    }

    /// False if some are left. A batch is kept, unchanged, until it is confirmed. If it went out twice, its id shows that.
    async fn publish(&self) -> bool {
        loop {
            let first: Vec<_> = self.batches.lock().iter().take(BATCHES_IN_A_PUBLISH).cloned().collect();
            if first.is_empty() || self.engine.bus().publish_clicks(&first).await.is_err() {
                return first.is_empty();
            }
            self.batches.lock().drain(..first.len());
            self.unpublished.taken.fetch_sub(clicks_in(&first), Relaxed);
        }
    }
}

//! Counting clicks without slowing redirects: a visit only adds to a buffer, and once a second
//! that is made into batches for the queue.

mod agents;
mod batches;
mod buffer;
mod names;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use linkmill_engine::Engine;
use linkmill_model::Time;
use linkmill_model::visits::VisitBatch;
use linkmill_store::PackedClicks;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

use self::agents::AgentCache;
pub use self::agents::{is_prefetch, user_agent};
use self::buffer::ClickBuffer;
pub use self::buffer::Served;
use crate::metrics;
use crate::settings::GatewaySettings;
use crate::visitor::Peer;

const PUBLISH_EVERY: Duration = Duration::from_secs(1);
/// The most that waits while the queue is down. It is several million clicks.
const WAITING_BYTES: usize = 64 << 20;
const BATCHES_IN_A_PUBLISH: usize = 32;

pub struct ClickCollector {
    engine: Engine,
    settings: Arc<GatewaySettings>,
    buffer: ClickBuffer,
    pub agents: AgentCache,
    dropped: Counter,
    waiting: Gauge,
}

impl ClickCollector {
    pub fn new(engine: Engine, settings: Arc<GatewaySettings>, registry: &mut Registry) -> Self {
        Self {
            engine,
            settings,
            buffer: ClickBuffer::default(),
            agents: AgentCache::default(),
            dropped: metrics::add(registry, "clicks_dropped", "Clicks lost to a full buffer"),
            waiting: metrics::add(registry, "clicks_waiting", "Clicks that the queue has not taken yet"),
        }
    }

    pub fn count(&self, served: Served, peer: Peer, headers: &HeaderMap, at: Time) {
        let country_source = self.settings.country_source(peer, headers);
        if !self.buffer.add(peer.number, served, headers, country_source, at) {
            self.dropped.inc();
        }
    }

    pub async fn publish_until(self: &Arc<Self>, served: CancellationToken) {
        let mut waiting = VecDeque::new();
        loop {
            let is_stopping = served.run_until_cancelled(tokio::time::sleep(PUBLISH_EVERY)).await.is_none();
            waiting.extend(self.pack_buffer().await);
            self.publish(&mut waiting).await;
            self.drop_what_does_not_fit(&mut waiting);
            if is_stopping {
                if waiting.is_empty() {
                    return;
                }
                tokio::time::sleep(PUBLISH_EVERY / 4).await;
            }
        }
    }

    async fn pack_buffer(self: &Arc<Self>) -> Vec<PackedClicks> {
        let shards = self.buffer.take();
        if shards.is_empty() {
            return Vec::new();
        }
        let collector = Arc::clone(self);
        let pack = move || {
            let visits = batches::name(&shards, &collector.agents, &collector.settings);
            let pack =
                |visits| PackedClicks::new(&VisitBatch { id: collector.engine.clock().new_id(), visits });
            visits.cut_into_batches().into_iter().map(pack).collect()
        };
        self.engine.threads().run(pack).await.unwrap_or_default()
    }

    /// A batch is kept, unchanged, until it is confirmed. If it went out twice, its id shows that.
    async fn publish(&self, waiting: &mut VecDeque<PackedClicks>) {
        while !waiting.is_empty() {
            let count = waiting.len().min(BATCHES_IN_A_PUBLISH);
            if self.engine.bus().publish_clicks(&waiting.make_contiguous()[..count]).await.is_err() {
                return;
            }
            waiting.drain(..count);
        }
    }

    fn drop_what_does_not_fit(&self, waiting: &mut VecDeque<PackedClicks>) {
        let mut bytes: usize = waiting.iter().map(PackedClicks::size).sum();
        while bytes > WAITING_BYTES {
            let Some(newest) = waiting.pop_back() else { break };
            bytes -= newest.size();
            self.dropped.inc_by(newest.clicks);
        }
        self.waiting.set(waiting.iter().map(|batch| batch.clicks as i64).sum());
    }
}

//! What visits share.

use std::sync::Arc;
use std::time::Instant;

use linkmill_engine::Engine;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

use super::cache::LinkCache;
use super::clicks::{ClickCollector, Unpublished};
use super::mangled_urls::MangledUrls;
use crate::limiter::Limiter;
use crate::metrics::{self, Label};
use crate::settings::GatewaySettings;

/// Reading the clock twice would be a noticeable part of a redirect.
const TIMED_ONE_IN: u64 = 64;

pub struct Redirects {
    pub(super) engine: Engine,
    pub(super) settings: Arc<GatewaySettings>,
    pub(super) links: LinkCache,
    pub(super) mangled_urls: MangledUrls,
    pub(super) clicks: Arc<ClickCollector>,
    pub(super) limiter: Limiter,
    pub(super) metrics: VisitMetrics,
}

pub struct VisitMetrics {
    pub visits: Counter,
    pub refused: Family<[Label; 1], Counter>,
    seconds: Histogram,
}

impl Redirects {
    pub fn new(
        engine: Engine,
        settings: Arc<GatewaySettings>,
        limiter: Limiter,
        registry: &mut Registry,
    ) -> Self {
        let metrics = VisitMetrics {
            visits: metrics::add(registry, "visits", "Requests for a short URL"),
            refused: metrics::add(registry, "visits_refused", "Visits that got an error, by status"),
            seconds: metrics::add_timer(
                registry,
                "visit_seconds",
                "Time to answer a visit, for one in 64",
                4e-6,
            ),
        };
        let links = LinkCache::new(engine.clone(), settings.cache_bytes, registry);
        let clicks = Arc::new(ClickCollector::new(engine.clone(), Arc::clone(&settings), registry));
        Self { engine, settings, links, mangled_urls: MangledUrls::default(), clicks, limiter, metrics }
    }

    pub async fn warm_cache(&self) {
        if let Err(error) = self.links.warm().await {
            tracing::warn!(%error, "could not read the newest links ahead of their visits");
        }
    }

    pub fn unpublished_clicks(&self) -> Arc<Unpublished> {
        self.clicks.unpublished()
    }

    /// Publishes clicks until `served`, and then until none is left. The caller sets the deadline for that.
    pub async fn publish_clicks_until(self: Arc<Self>, served: CancellationToken) {
        self.clicks.publish_until(served).await;
    }
}

impl VisitMetrics {
    /// `None` for the visits that are not timed.
    pub fn start_timer(&self) -> Option<Instant> {
        self.visits.get().is_multiple_of(TIMED_ONE_IN).then(Instant::now)
    }

    pub fn stop_timer(&self, began: Option<Instant>) {
        if let Some(began) = began {
            self.seconds.observe(began.elapsed().as_secs_f64());
        }
    }
}

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

type Label = (&'static str, String);

pub struct Metrics {
    pub visits: Counter,
    pub visits_refused: Family<[Label; 1], Counter>,
    pub visit_seconds: Histogram,
    pub cache_hits: Counter,
    pub shared_cache_hits: Counter,
    pub cache_misses: Counter,
    pub cache_bytes: Gauge,
    pub clicks_dropped: Counter,
    pub clicks_waiting: Gauge,
    pub api_requests: Family<[Label; 2], Counter>,
    pub api_seconds: Histogram,
    pub connections: Gauge,
    pub queue_depth: Family<[Label; 1], Gauge>,
    pub dead_letters: Gauge,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let seconds = |least| Histogram::new(exponential_buckets(least, 4.0, 10));
        let r = registry;
        Self {
            visits: add(r, "visits", "Requests for a short URL", Counter::default()),
            visits_refused: add(
                r,
                "visits_refused",
                "Visits that got an error, by status",
                Family::default(),
            ),
            visit_seconds: add(r, "visit_seconds", "Time to answer a visit, for one in 64", seconds(4e-6)),
            cache_hits: add(r, "cache_hits", "Links found in memory", Counter::default()),
            shared_cache_hits: add(r, "shared_cache_hits", "Links found in Redis", Counter::default()),
            cache_misses: add(r, "cache_misses", "Keys looked up in the store", Counter::default()),
            cache_bytes: add(r, "cache_bytes", "Estimated size of the links in memory", Gauge::default()),
            clicks_dropped: add(r, "clicks_dropped", "Clicks lost to a full buffer", Counter::default()),
            clicks_waiting: add(
                r,
                "clicks_waiting",
                "Clicks that the queue has not taken yet",
                Gauge::default(),
            ),
            api_requests: add(r, "api_requests", "API requests, by route and status", Family::default()),
            api_seconds: add(r, "api_seconds", "Time until an API answer begins", seconds(2.5e-4)),
            connections: add(r, "connections", "Open connections", Gauge::default()),
            queue_depth: add(r, "queue_depth", "Messages that wait, by lane", Family::default()),
            dead_letters: add(r, "dead_letters", "Messages that workers gave up on", Gauge::default()),
        }
    }
}

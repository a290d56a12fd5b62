use linkmill_model::job::Outcome;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

#[derive(Clone)]
pub struct WorkerMetrics {
    rows: Family<[(&'static str, &'static str); 1], Counter>,
    pub chunk_seconds: Histogram,
    pub clicks_counted: Counter,
    pub dead_lettered: Counter,
    pub newer_messages: Counter,
    pub oldest_job_seconds: Gauge,
}

impl WorkerMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            rows: Family::default(),
            chunk_seconds: Histogram::new(exponential_buckets(0.001, 4.0, 9)),
            clicks_counted: Counter::default(),
            dead_lettered: Counter::default(),
            newer_messages: Counter::default(),
            oldest_job_seconds: Gauge::default(),
        };
        registry.register("rows", "Rows processed, by status", metrics.rows.clone());
        registry.register("chunk_seconds", "Time to process a chunk", metrics.chunk_seconds.clone());
        registry.register(
            "clicks_counted",
            "Clicks in the batches that were processed",
            metrics.clicks_counted.clone(),
        );
        registry.register(
            "dead_lettered",
            "Messages that this worker gave up on",
            metrics.dead_lettered.clone(),
        );
        registry.register(
            "newer_messages",
            "Times that a message was left to a newer worker",
            metrics.newer_messages.clone(),
        );
        registry.register(
            "oldest_job_seconds",
            "Age of the oldest job that has not ended",
            metrics.oldest_job_seconds.clone(),
        );
        metrics
    }

    pub fn count_rows(&self, outcomes: &[Outcome]) {
        for alike in outcomes.chunk_by(|a, b| a.status() == b.status()) {
            self.rows.get_or_create(&[("status", alike[0].status().name())]).inc_by(alike.len() as u64);
        }
    }
}

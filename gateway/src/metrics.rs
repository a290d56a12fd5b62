//! Making a metric and registering it, in one step.

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub type Label = (&'static str, String);

pub fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Its ten buckets begin at `shortest` seconds, and each is four times the one before.
pub fn add_timer(registry: &mut Registry, name: &str, help: &str, shortest: f64) -> Histogram {
    let histogram = Histogram::new(exponential_buckets(shortest, 4.0, 10));
    registry.register(name, help, histogram.clone());
    histogram
}

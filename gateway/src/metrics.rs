//! Making a metric and registering it, in one step.

use std::fmt;

use prometheus_client::encoding::{EncodeMetric, MetricEncoder};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;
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

/// A gauge whose value is worked out when the metrics are asked for.
pub fn add_reading(
    registry: &mut Registry,
    name: &str,
    help: &str,
    read: impl Fn() -> u64 + Send + Sync + 'static,
) {
    registry.register(name, help, Reading(read));
}

struct Reading<F>(F);

impl<F> fmt::Debug for Reading<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Reading")
    }
}

impl<F: Fn() -> u64> EncodeMetric for Reading<F> {
    fn encode(&self, encoder: MetricEncoder) -> fmt::Result {
        ConstGauge::new(self.0() as i64).encode(encoder)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Gauge
    }
}

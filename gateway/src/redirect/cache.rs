//! Links in memory.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use linkmill_engine::{Engine, LinkSource};
use linkmill_model::{LinkGroup, LinkId};
use linkmill_store::repo::change_log::Changed;
use linkmill_store::{Error, Result};
use prometheus_client::encoding::{EncodeMetric, MetricEncoder};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::target::Target;
use crate::metrics;

/// A visitor is better served by a quick 503 than by a long wait.
const READ_TIMEOUT: Duration = Duration::from_secs(3);
const USUAL_WEIGHT: u64 = 300;

type Targets = Cache<LinkId, Target, ByWeight>;

pub struct LinkCache {
    engine: Engine,
    targets: Arc<Targets>,
    /// A million links of a campaign share one copy of its name.
    groups: Cache<LinkGroup, Arc<LinkGroup>>,
    pub hits: Counter,
    shared_cache_hits: Counter,
    misses: Counter,
}

#[derive(Clone)]
struct ByWeight;

impl Weighter<LinkId, Target> for ByWeight {
    fn weight(&self, _: &LinkId, target: &Target) -> u64 {
        target.weight()
    }
}

impl LinkCache {
    pub fn new(engine: Engine, bytes: u64, registry: &mut Registry) -> Self {
        let targets = Arc::new(Targets::with_weighter((bytes / USUAL_WEIGHT) as usize, bytes, ByWeight));
        let to_evict_from = Arc::clone(&targets);
        engine.visits().on_change(move |changed| match changed {
            Changed::Links(ids) => ids.iter().for_each(|id| drop(to_evict_from.remove(id))),
            Changed::Anything => to_evict_from.clear(),
        });
        registry.register("cache_bytes", "Estimated size of the links in memory", Size(Arc::clone(&targets)));
        Self {
            engine,
            targets,
            groups: Cache::new(10_000),
            hits: metrics::add(registry, "cache_hits", "Links found in memory"),
            shared_cache_hits: metrics::add(registry, "shared_cache_hits", "Links found in Redis"),
            misses: metrics::add(registry, "cache_misses", "Keys looked up in the store"),
        }
    }

    pub fn cached(&self, id: &LinkId) -> Option<Target> {
        self.targets.get(id)
    }

    /// `None` is never cached, and comes only from a consistent read that began after this call.
    pub async fn load(&self, id: &LinkId) -> Result<Option<Target>> {
        tokio::time::timeout(READ_TIMEOUT, self.read_and_keep(id)).await.map_err(Error::unavailable)?
    }

    async fn read_and_keep(&self, id: &LinkId) -> Result<Option<Target>> {
        // Others who miss meanwhile wait for this read. If it finds nothing, the next of them reads anew.
        let placeholder = match self.targets.get_value_or_guard_async(id).await {
            Ok(target) => return Ok(Some(target)),
            Err(placeholder) => placeholder,
        };
        let found = self.engine.visits().find(id).await;
        match found {
            Ok((_, LinkSource::SharedCache)) => self.shared_cache_hits.inc(),
            _ => self.misses.inc(),
        };
        let (Some(link), _) = found? else { return Ok(None) };
        let group =
            self.groups.get_or_insert_with(&link.group, || Ok::<_, Error>(Arc::new(link.group.clone())))?;
        let target = Target::new(link, group);
        // An edit that was seen meanwhile has removed the placeholder, so an old state is not kept.
        let _ = placeholder.insert(target.clone());
        Ok(Some(target))
    }
}

/// A gauge that asks the cache when it is read.
struct Size(Arc<Targets>);

impl fmt::Debug for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} bytes", self.0.weight())
    }
}

impl EncodeMetric for Size {
    fn encode(&self, encoder: MetricEncoder) -> fmt::Result {
        ConstGauge::new(self.0.weight() as i64).encode(encoder)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Gauge
    }
}

//! Links in memory.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use linkmill_engine::{Engine, LinkSource};
use linkmill_model::{Link, LinkId, Membership};
use linkmill_store::repo::change_log::Changed;
use linkmill_store::{Error, Result};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use super::target::Target;
use crate::metrics;

/// A visitor is better served by a quick 503 than by a long wait.
pub const READ_TIMEOUT: Duration = Duration::from_secs(3);
const USUAL_WEIGHT: u64 = 300;
/// A shard that grows holds up its visitors meanwhile, so each stays small.
const SHARD_BYTES: u64 = 2 << 20;
/// Most links are visited once. To keep one in a full cache costs half as much as to read it from a local store, so
/// only one read in so many is kept then. A link that is visited often is soon among those.
const KEPT_ONE_IN: u8 = 64;

type Targets = Cache<LinkId, Target, ByWeight>;

pub struct LinkCache {
    engine: Engine,
    targets: Arc<Targets>,
    capacity: u64,
    /// The weight of all that has ever been put into the cache. Asking for its present weight would lock every shard.
    weight_taken: AtomicU64,
    /// How often links have been evicted for a change. It is locked meanwhile.
    changes: Arc<Mutex<u64>>,
    /// A million links of a campaign share one copy of its name.
    memberships: Cache<Membership, Arc<Membership>>,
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

fn targets_of(bytes: u64) -> Targets {
    let mut options = OptionsBuilder::new();
    options.estimated_items_capacity((bytes / USUAL_WEIGHT) as usize).weight_capacity(bytes);
    let options =
        options.shards(bytes.div_ceil(SHARD_BYTES).max(1) as usize).build().expect("all options are given");
    Targets::with_options(options, ByWeight, Default::default(), Default::default())
}

impl LinkCache {
    pub fn new(engine: Engine, bytes: u64, registry: &mut Registry) -> Self {
        let targets = Arc::new(targets_of(bytes));
        let changes = Arc::new(Mutex::new(0));
        let (to_evict_from, to_count_in) = (Arc::clone(&targets), Arc::clone(&changes));
        engine.visits().on_change(move |changed| {
            let mut count = to_count_in.lock();
            *count += 1;
            match changed {
                Changed::Links(ids) => ids.iter().for_each(|id| drop(to_evict_from.remove(id))),
                Changed::Anything => to_evict_from.clear(),
            }
        });
        let to_weigh = Arc::clone(&targets);
        metrics::add_reading(registry, "cache_bytes", "Estimated size of the links in memory", move || {
            to_weigh.weight()
        });
        Self {
            engine,
            targets,
            capacity: bytes,
            weight_taken: AtomicU64::new(0),
            changes,
            memberships: Cache::new(10_000),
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
        if self.engine.db().store().is_local() && self.is_nearly_full() && fastrand::u8(..KEPT_ONE_IN) != 0 {
            return self.read(id).await;
        }
        tokio::time::timeout(READ_TIMEOUT, self.read_and_keep(id)).await.map_err(Error::unavailable)?
    }

    async fn read_and_keep(&self, id: &LinkId) -> Result<Option<Target>> {
        // Others who miss meanwhile wait for this read. If it finds nothing, the next of them reads anew.
        let placeholder = match self.targets.get_value_or_guard_async(id).await {
            Ok(target) => return Ok(Some(target)),
            Err(placeholder) => placeholder,
        };
        let Some(target) = self.read(id).await? else { return Ok(None) };
        self.weight_taken.fetch_add(target.weight(), Relaxed);
        // An edit that was seen meanwhile has removed the placeholder, so an old state is not kept.
        let _ = placeholder.insert(target.clone());
        Ok(Some(target))
    }

    async fn read(&self, id: &LinkId) -> Result<Option<Target>> {
        let found = self.engine.visits().find(id).await;
        match found {
            Ok((_, LinkSource::SharedCache)) => self.shared_cache_hits.inc(),
            _ => self.misses.inc(),
        };
        Ok(found?.0.map(|link| self.target_of(link)))
    }

    fn is_nearly_full(&self) -> bool {
        self.weight_taken.load(Relaxed) >= self.capacity / 4 * 3
    }

    fn target_of(&self, link: Link) -> Target {
        let membership = link.membership();
        let new = || Ok::<_, Infallible>(Arc::new(membership.clone()));
        let Ok(shared) = self.memberships.get_or_insert_with(&membership, new);
        Target::new(link, shared)
    }

    /// Fills most of the cache with the newest links, while visits are answered. A personalised link is
    /// visited about once, so a cache of those that have been visited would hardly ever have it.
    pub async fn warm(&self) -> Result<()> {
        let mut newest = self.engine.visits().newest_links();
        while !self.is_nearly_full() {
            let changes_before = *self.changes.lock();
            let Some(links) = newest.next_few()? else { break };
            self.keep_unless_changed(links, changes_before);
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// A link that was evicted after it was read would otherwise stay in its old state.
    fn keep_unless_changed(&self, links: impl Iterator<Item = (LinkId, Link)>, changes_before: u64) {
        let changes = self.changes.lock();
        for (id, link) in links.take_while(|_| *changes == changes_before) {
            let target = self.target_of(link);
            self.weight_taken.fetch_add(target.weight(), Relaxed);
            self.targets.insert(id, target);
        }
    }
}

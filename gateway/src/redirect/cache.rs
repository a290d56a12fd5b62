//! Links in memory, and filling that from the shared cache and the store.

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::SharedCache;
use linkmill_model::{Link, LinkId, Scope};
use linkmill_store::{Db, Error, Result, SharedLinks};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::changes::Follower;
use super::target::Target;
use crate::app::{App, Settings};

/// A visitor is better served by a quick 503 than by a long wait.
const READ_TIMEOUT: Duration = Duration::from_secs(3);
const USUAL_WEIGHT: u64 = 300;

pub struct LinkCache {
    pub(super) targets: Cache<LinkId, Target, ByWeight>,
    /// A million links of a campaign share one copy of its name.
    scopes: Cache<Scope, Arc<Scope>>,
    pub(super) shared: Option<SharedLinks>,
    pub(super) follower: Follower,
}

#[derive(Clone)]
pub(super) struct ByWeight;

impl Weighter<LinkId, Target> for ByWeight {
    fn weight(&self, _: &LinkId, target: &Target) -> u64 {
        target.weight()
    }
}

impl LinkCache {
    pub async fn new(db: &Db, settings: &Settings, shared: Option<Arc<dyn SharedCache>>) -> Result<Self> {
        Ok(Self {
            targets: Cache::with_weighter(
                (settings.cache_bytes / USUAL_WEIGHT) as usize,
                settings.cache_bytes,
                ByWeight,
            ),
            scopes: Cache::new(10_000),
            shared: shared.map(|cache| SharedLinks::new(db, cache)),
            follower: Follower::new(db, settings.service).await?,
        })
    }

    pub fn cached(&self, id: &LinkId) -> Option<Target> {
        self.targets.get(id)
    }

    pub fn bytes(&self) -> u64 {
        self.targets.weight()
    }
}

impl App {
    /// `None` is never cached, and comes only from a consistent read that began after this call.
    pub(super) async fn load_target(&self, id: &LinkId) -> Result<Option<Target>> {
        let load = async {
            // Others who miss meanwhile wait for this read. If it finds nothing, the next reads anew.
            let vacancy = match self.links.targets.get_value_or_guard_async(id).await {
                Ok(target) => return Ok(Some(target)),
                Err(vacancy) => vacancy,
            };
            let Some(link) = self.read_link(id).await? else { return Ok(None) };
            let scope = self
                .links
                .scopes
                .get_or_insert_with(&link.scope, || Ok::<_, Error>(Arc::new(link.scope.clone())))?;
            let target = Target::new(link, scope);
            // An edit that was seen meanwhile has removed the vacancy, so an old state is not kept.
            let _ = vacancy.insert(target.clone());
            Ok(Some(target))
        };
        tokio::time::timeout(READ_TIMEOUT, load).await.map_err(Error::unavailable)?
    }

    async fn read_link(&self, id: &LinkId) -> Result<Option<Link>> {
        let from_store = async {
            self.metrics.cache_misses.inc();
            if self.links.follower.trusts_replica_for(id)
                && let Ok(Some(link)) = self.db.links().get_nearby(id).await
            {
                return Ok(Some(link));
            }
            self.db.links().get(id).await
        };
        let shared = self.links.shared.as_ref().filter(|_| self.links.follower.trusts_shared_cache_for(id));
        let Some(shared) = shared else { return from_store.await };
        let (link, was_cached) = shared.get(id, &self.links.follower.seen(), from_store).await?;
        self.metrics.shared_cache_hits.inc_by(was_cached.into());
        Ok(link)
    }
}

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use linkmill_model::{Site, SiteConfig};
use linkmill_store::{Db, Result, Scan, keys};

/// A process's copy of the site's configuration.
pub struct SiteConfigCache {
    db: Db,
    current: ArcSwap<SiteConfig>,
    reloading: tokio::sync::Mutex<()>,
}

impl SiteConfigCache {
    pub(crate) async fn load(db: &Db, site: Site) -> Result<Self> {
        let empty = ArcSwap::from_pointee(SiteConfig::new(site, 0, Vec::new()));
        let cache = Self { db: db.clone(), current: empty, reloading: Default::default() };
        cache.fresh().await?;
        Ok(cache)
    }

    /// The copy as it is, for a moment's use. It asks nothing of the store.
    pub fn peek(&self) -> Guard<Arc<SiteConfig>> {
        self.current.load()
    }

    /// A copy that has every change made before this call.
    pub async fn fresh(&self) -> Result<Arc<SiteConfig>> {
        self.at_least(self.db.get(&keys::config_version()).await?.unwrap_or(0)).await
    }

    pub(crate) async fn at_least(&self, version: u64) -> Result<Arc<SiteConfig>> {
        if self.peek().version < version {
            let _reloading = self.reloading.lock().await;
            if self.peek().version < version {
                // The entries may be newer than the version, which only costs another reload.
                let entries = Scan::ascending(&self.db, keys::config_entries()).all().await?;
                self.current.store(Arc::new(SiteConfig::new(self.peek().site.clone(), version, entries)));
            }
        }
        Ok(self.current.load_full())
    }
}

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use linkmill_backend::Consistency;
use linkmill_model::{Site, SiteConfig};
use linkmill_store::records::ConfigVersion;
use linkmill_store::repo::site_config;
use linkmill_store::{Db, Result, keys};

/// A process's copy of the site's configuration.
pub struct SiteConfigCache {
    db: Db,
    newest: ArcSwap<SiteConfig>,
    /// What visits go by. When a campaign's deletion ends, the configuration stops closing its links.
    /// So a new one is shown only once the gateway has dropped the links that were deleted before it.
    shown: ArcSwap<SiteConfig>,
    reloading: tokio::sync::Mutex<()>,
}

impl SiteConfigCache {
    pub(crate) async fn load(db: &Db, site: Site) -> Result<Self> {
        let version = site_config::version(db, Consistency::Serializable).await?;
        let config =
            Arc::new(SiteConfig::new(site, version.number, site_config::entries(db, &version).await?));
        let (newest, shown) = (Arc::clone(&config).into(), config.into());
        Ok(Self { db: db.clone(), newest, shown, reloading: Default::default() })
    }

    /// The copy that a gateway keeps up to date, for a moment's use. It asks nothing of the store.
    pub fn peek(&self) -> Guard<Arc<SiteConfig>> {
        self.shown.load()
    }

    pub(crate) fn show(&self, config: Arc<SiteConfig>) {
        self.shown.store(config);
    }

    /// A copy that has every change that was answered before this call.
    pub async fn fresh(&self) -> Result<Arc<SiteConfig>> {
        self.at_least(&self.db.get_shared(&keys::config_version()).await?.unwrap_or_default()).await
    }

    pub(crate) async fn at_least(&self, version: &ConfigVersion) -> Result<Arc<SiteConfig>> {
        let is_behind = || self.newest.load().version < version.number;
        if is_behind() {
            let _reloading = self.reloading.lock().await;
            if is_behind() {
                // The entries may be newer than the version, which only costs another reload.
                let entries = site_config::entries(&self.db, version).await?;
                self.newest.store(Arc::new(SiteConfig::new(
                    self.peek().site.clone(),
                    version.number,
                    entries,
                )));
            }
        }
        Ok(self.newest.load_full())
    }
}

//! API keys that were read a moment ago.

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::team::ApiKey;
use quick_cache::sync::Cache;
use tokio::time::Instant;

/// A revoked key works for this long at most on other gateways.
const KEPT: Duration = Duration::from_millis(500);

/// By their hash, with when the read of each began.
pub struct RecentKeys(Cache<[u8; 32], (Instant, Arc<ApiKey>)>);

impl Default for RecentKeys {
    fn default() -> Self {
        Self(Cache::new(10_000))
    }
}

impl RecentKeys {
    pub fn get(&self, hash: &[u8; 32]) -> Option<Arc<ApiKey>> {
        let (read_at, key) = self.0.get(hash)?;
        (read_at.elapsed() < KEPT).then_some(key)
    }

    pub fn insert(&self, key: &Arc<ApiKey>, read_at: Instant) {
        self.0.insert(key.hash, (read_at, Arc::clone(key)));
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}

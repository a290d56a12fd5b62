//! A shared cache that, like Redis, can come back from an old snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use linkmill_backend::{Error, Rate, Result, SharedCache};
use parking_lot::Mutex;

use super::network::Network;

/// The adapter's promise: it fails within a fraction of a second.
const TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Cache {
    contents: Mutex<Contents>,
    snapshot: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    stamp: Option<Bytes>,
    entries: BTreeMap<Vec<u8>, Bytes>,
}

impl Cache {
    pub fn swap_with_snapshot(&self) {
        std::mem::swap(&mut *self.contents.lock(), &mut *self.snapshot.lock());
    }
}

pub struct SimulatedCache {
    pub cache: Arc<Cache>,
    pub network: Arc<Network>,
}

impl SimulatedCache {
    async fn call<T: Send + 'static>(
        &self,
        script: impl FnOnce(&mut Contents) -> T + Send + 'static,
    ) -> Result<T> {
        let cache = Arc::clone(&self.cache);
        let call = self.network.call(async move { script(&mut cache.contents.lock()) });
        let answer = tokio::time::timeout(TIMEOUT, call).await;
        self.network.hang_if_dead().await;
        answer.map_err(Error::unavailable)?
    }
}

#[async_trait]
impl SharedCache for SimulatedCache {
    async fn get(&self, key: &[u8]) -> Result<(Option<Bytes>, Option<Bytes>)> {
        let key = key.to_vec();
        self.call(move |cache| (cache.stamp.clone(), cache.entries.get(&key).cloned())).await
    }

    async fn fill(&self, stamp: &[u8], key: &[u8], value: &[u8]) -> Result<()> {
        let (stamp, key, value) =
            (Bytes::copy_from_slice(stamp), key.to_vec(), Bytes::copy_from_slice(value));
        self.call(move |cache| {
            if cache.stamp == Some(stamp) {
                cache.entries.insert(key, value);
            }
        })
        .await
    }

    async fn advance(&self, from: Option<&[u8]>, to: &[u8], remove: &[Vec<u8>]) -> Result<()> {
        let (from, to, remove) =
            (from.map(Bytes::copy_from_slice), Bytes::copy_from_slice(to), remove.to_vec());
        self.call(move |cache| {
            if cache.stamp == from {
                remove.iter().for_each(|key| drop(cache.entries.remove(key)));
                cache.stamp = Some(to);
            }
        })
        .await
    }

    /// No client of the simulation comes near a rate limit.
    async fn take(&self, _: &[u8], _: Rate) -> Result<Option<Duration>> {
        self.call(|_| None).await
    }
}

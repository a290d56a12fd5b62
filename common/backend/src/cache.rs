use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;

use crate::Result;

/// A cache and rate limits that gateways share.
///
/// Beside its entries it holds one *stamp*: opaque bytes that say which edits it has applied. Each
/// method is atomic, and fails within a fraction of a second while the cache is down.
#[async_trait]
pub trait SharedCache: Send + Sync {
    /// The stamp and the entry.
    async fn get(&self, key: &[u8]) -> Result<(Option<Bytes>, Option<Bytes>)>;

    /// Sets the entry for an hour, unless the stamp is no longer `stamp`.
    async fn fill(&self, stamp: &[u8], key: &[u8], value: &[u8]) -> Result<()>;

    /// If the stamp is `from`, removes the entries and sets the stamp to `to`.
    async fn advance(&self, from: Option<&[u8]>, to: &[u8], remove: &[Vec<u8>]) -> Result<()>;

    /// Takes one from a leaky bucket. If it is empty, tells how long to wait instead.
    async fn take(&self, bucket: &[u8], rate: Rate) -> Result<Option<Duration>>;
}

/// `burst` at once, and one more after each `interval`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub interval: Duration,
    pub burst: u32,
}

impl Rate {
    /// `count` in each `period`, all of which may come at once.
    pub fn per(count: u32, period: Duration) -> Self {
        Self { interval: period / count.max(1), burst: count }
    }
}

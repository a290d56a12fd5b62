//! Links in the cache that gateways share.
//!
//! The cache's stamp says how much of the change log has been applied to it. A gateway believes an
//! entry only if that is at least as much as it has seen itself, so a cache that was down, or came
//! back from an old snapshot, cannot bring an old destination back. A fill counts only if the stamp
//! has not moved since before its read from the store, so neither can a fill that races an edit.

use std::sync::Arc;

use linkmill_model::{Link, LinkId};
use serde::{Deserialize, Serialize};

use super::links;
use crate::codec::{Record, records};
use crate::{Changed, Db, LogPosition, Result};
use linkmill_backend::SharedCache;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// Entries of another epoch are void. A new one begins when the log cannot be followed.
    pub epoch: u64,
    pub applied: LogPosition,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CachedLink {
    pub epoch: u64,
    pub link: Link,
}

records! {
    Stamp: "cache stamp",
    CachedLink: "cached link",
}

pub struct SharedLinks {
    db: Db,
    cache: Arc<dyn SharedCache>,
}

impl SharedLinks {
    pub fn new(db: &Db, cache: Arc<dyn SharedCache>) -> Self {
        Self { db: db.clone(), cache }
    }

    /// The link, no older than `seen`, and whether the cache had it. On a miss, `read` asks the store.
    pub async fn get(
        &self,
        id: &LinkId,
        seen: &LogPosition,
        read: impl Future<Output = Result<Option<Link>>>,
    ) -> Result<(Option<Link>, bool)> {
        let key = links::slot(id).key;
        let (stamp_bytes, entry) = self.cache.get(key.as_bytes()).await.unwrap_or_default();
        let stamp = stamp_bytes.as_ref().and_then(|bytes| Stamp::decode(bytes).ok());
        let Some(stamp) = stamp.filter(|stamp| stamp.applied.includes(seen)) else {
            return Ok((read.await?, false));
        };
        let entry = entry.and_then(|bytes| CachedLink::decode(&bytes).ok());
        if let Some(entry) = entry.filter(|entry| entry.epoch == stamp.epoch) {
            return Ok((Some(entry.link), true));
        }
        let link = read.await?;
        // A gateway that is behind the cache may have read a replica's older state.
        if let Some(link) = link.clone().filter(|_| stamp.applied == *seen) {
            let entry = CachedLink { epoch: stamp.epoch, link }.encode();
            let _ = self.cache.fill(&stamp.encode(), key.as_bytes(), &entry).await;
        }
        Ok((link, false))
    }

    /// Applies the change log to the cache, up to `position`.
    pub async fn catch_up(&self, position: &LogPosition) -> Result<()> {
        let (from, _) = self.cache.get(&[]).await?;
        let stamp = from.as_ref().and_then(|bytes| Stamp::decode(bytes).ok());
        let changes = match stamp {
            Some(stamp) if stamp.applied.includes(position) => return Ok(()),
            Some(stamp) => Some((self.db.changes().between(&stamp.applied, position).await?, stamp)),
            None => None,
        };
        let (to, stale) = match changes {
            Some((Changed::Links(ids), stamp)) => {
                (Stamp { applied: stamp.applied.furthest(position), ..stamp }, ids)
            }
            _ => (Stamp { epoch: fastrand::u64(..), applied: *position }, Vec::new()),
        };
        let stale: Vec<_> = stale.iter().map(|id| links::slot(id).key.as_bytes().to_vec()).collect();
        Ok(self.cache.advance(from.as_deref(), &to.encode(), &stale).await?)
    }
}

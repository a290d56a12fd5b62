//! Links in the cache that gateways share.
//!
//! The cache's stamp says how much of the change log has been applied to it. Two rules keep an old
//! destination from coming back:
//!
//! - A gateway believes an entry only if the stamp is at least as far as it has read the log itself.
//!   That covers a cache that was down, or came back from an old snapshot. The stamp must also be
//!   its own store's, and not that of the store whose backup it was restored from.
//! - An entry is written only if the stamp has not moved since before the link was read from the
//!   store. That covers a read which raced an edit.

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::SharedCache;
use linkmill_model::{Link, LinkId};
use linkmill_store::records::{CacheStamp, CachedLink, LogPosition};
use linkmill_store::repo::change_log::{self, Changed};
use linkmill_store::{Db, Error, Record, Result, keys};

const POLL: Duration = Duration::from_millis(200);

pub struct SharedLinks {
    db: Db,
    cache: Arc<dyn SharedCache>,
    store_id: u64,
}

pub enum Lookup {
    Hit(Box<Link>),
    /// With the stamp under which the entry may be filled, if it may.
    Miss(Option<CacheStamp>),
}

impl SharedLinks {
    pub fn new(db: &Db, cache: Arc<dyn SharedCache>, store_id: u64) -> Self {
        Self { db: db.clone(), cache, store_id }
    }

    /// A hit is no older than `seen`. A cache that is down gives a miss.
    pub async fn get(&self, id: &LinkId, seen: &LogPosition) -> Lookup {
        let (stamp, entry) = self.cache.get(keys::link(id).item.as_bytes()).await.unwrap_or_default();
        let stamp = stamp.and_then(|bytes| CacheStamp::decode(&bytes).ok());
        let Some(stamp) =
            stamp.filter(|stamp| stamp.store_id == self.store_id && stamp.applied.includes(seen))
        else {
            return Lookup::Miss(None);
        };
        match entry.map(|bytes| CachedLink::decode(&bytes)) {
            Some(Ok(entry)) if entry.epoch == stamp.epoch => Lookup::Hit(Box::new(entry.link)),
            Some(Err(Error::Newer(_))) => Lookup::Miss(None),
            // A gateway that is behind the cache may read a replica's older state, so it must not fill.
            _ => Lookup::Miss((stamp.applied == *seen).then_some(stamp)),
        }
    }

    pub async fn fill(&self, stamp: CacheStamp, id: &LinkId, link: Link) {
        let entry = CachedLink { epoch: stamp.epoch, link }.encode();
        let _ = self.cache.fill(&stamp.encode(), keys::link(id).item.as_bytes(), &entry).await;
    }

    /// Keeps applying the change log to the cache, as far as this gateway has `seen` it.
    pub async fn follow(&self, seen: impl Fn() -> LogPosition) {
        let mut was_working = true;
        loop {
            let result = self.catch_up(&seen()).await;
            match &result {
                Err(error) if was_working => tracing::warn!(%error, "doing without the shared cache for now"),
                Ok(()) if !was_working => tracing::info!("the shared cache is in use"),
                _ => {}
            }
            was_working = result.is_ok();
            tokio::time::sleep(POLL).await;
        }
    }

    async fn catch_up(&self, position: &LogPosition) -> Result<()> {
        let (stored_stamp, _) = self.cache.get(&[]).await?;
        let new_epoch = || {
            (CacheStamp { epoch: fastrand::u64(..), applied: *position, store_id: self.store_id }, Vec::new())
        };
        let (new_stamp, stale_links) = match stored_stamp.as_deref().map(CacheStamp::decode) {
            Some(Ok(stamp)) if stamp.store_id != self.store_id => new_epoch(),
            Some(Ok(stamp)) if stamp.applied.includes(position) => return Ok(()),
            Some(Ok(stamp)) => match change_log::between(&self.db, &stamp.applied, position).await? {
                Changed::Links(ids) => {
                    (CacheStamp { applied: stamp.applied.furthest(position), ..stamp }, ids)
                }
                Changed::Anything => new_epoch(),
            },
            Some(Err(Error::Newer(_))) => return Ok(()),
            Some(Err(_)) | None => new_epoch(),
        };
        let stale_keys: Vec<_> =
            stale_links.iter().map(|id| keys::link(id).item.as_bytes().to_vec()).collect();
        Ok(self.cache.advance(stored_stamp.as_deref(), &new_stamp.encode(), &stale_keys).await?)
    }
}

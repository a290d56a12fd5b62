use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use bytes::Bytes;
use foldhash::fast::FixedState;
use linkmill_backend::{Consistency, ItemKey, Store};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::codec::Record;
use crate::keys::RecordKey;
use crate::locks::Locks;
use crate::{Result, compute};

/// A store of typed records. Reading is here, and writing in [`Db::transact`]. Clones share one store.
#[derive(Clone)]
pub struct Db(Arc<Shared>);

struct Shared {
    store: Arc<dyn Store>,
    locks: Locks,
    shared_reads: [SharedRead; 64],
    own_shard: u8,
    next_shard: AtomicUsize,
}

/// The last read of one of the keys that have this place.
#[derive(Default)]
struct SharedRead {
    begun: AtomicU64,
    /// With its number among those that were begun. It is locked during a read.
    last: Mutex<Option<(u64, ItemKey, Option<Bytes>)>>,
}

fn place_of(key: &ItemKey, places: usize) -> usize {
    FixedState::default().hash_one(key) as usize % places
}

impl Db {
    pub fn new(store: Arc<dyn Store>) -> Self {
        let own_shard = fastrand::u8(..);
        let shared_reads = std::array::from_fn(|_| SharedRead::default());
        Self(Arc::new(Shared {
            store,
            locks: Locks::default(),
            shared_reads,
            own_shard,
            next_shard: usize::from(own_shard).into(),
        }))
    }

    /// Of so many shards, the one that this process keeps to, so that processes seldom collide.
    pub fn own_shard(&self, shards: u8) -> u8 {
        self.0.own_shard % shards
    }

    /// Each of so many shards in turn, so that this process's own writers seldom collide.
    pub(crate) fn next_shard(&self, shards: usize) -> usize {
        self.0.next_shard.fetch_add(1, Ordering::Relaxed) % shards
    }

    /// The store itself, for work on items whose types do not matter, such as a backup.
    pub fn store(&self) -> &dyn Store {
        &*self.0.store
    }

    /// Waits for this process's other writers of a busy record. Nothing relies on it for correctness.
    /// Whoever needs several takes them in this order: a tally, one page of a list, the change log.
    pub async fn lock<T>(&self, key: &RecordKey<T>) -> OwnedMutexGuard<()> {
        self.0.locks.take(&key.item).await
    }

    pub(crate) async fn read(
        &self,
        keys: &[ItemKey],
        consistency: Consistency,
    ) -> Result<Vec<Option<Bytes>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.store().get(keys, consistency).await?)
    }

    pub(crate) async fn get_bytes(&self, keys: &[ItemKey]) -> Result<Vec<Option<Bytes>>> {
        self.read(keys, Consistency::Strong).await
    }

    /// For items that were committed together with a record that the caller has seen. One that seems
    /// to be missing may only be late, so it is asked for again.
    pub async fn get_expected_bytes(&self, keys: &[ItemKey]) -> Result<Vec<Option<Bytes>>> {
        let mut found = self.get_bytes(keys).await?;
        let (late_keys, places): (Vec<_>, Vec<_>) =
            keys.iter().cloned().zip(&mut found).filter(|(_, value)| value.is_none()).unzip();
        for (place, value) in places.into_iter().zip(self.read(&late_keys, Consistency::Serializable).await?)
        {
            *place = value;
        }
        Ok(found)
    }

    /// The same for one record.
    pub async fn get_expected<T: Record>(&self, key: &RecordKey<T>) -> Result<Option<T>> {
        decode(self.get_expected_bytes(std::slice::from_ref(&key.item)).await?.pop().flatten().as_ref())
    }

    pub async fn get_with<T: Record>(
        &self,
        key: &RecordKey<T>,
        consistency: Consistency,
    ) -> Result<Option<T>> {
        decode(self.read(std::slice::from_ref(&key.item), consistency).await?.pop().flatten().as_ref())
    }

    pub async fn get<T: Record>(&self, key: &RecordKey<T>) -> Result<Option<T>> {
        self.get_with(key, Consistency::Strong).await
    }

    /// The same, for a record that every single link needs, which is more reads than a partition takes.
    /// Callers who come during one read all share the next.
    pub async fn get_shared<T: Record>(&self, key: &RecordKey<T>) -> Result<Option<T>> {
        if self.store().is_local() {
            return self.get(key).await;
        }
        let shared = &self.0.shared_reads[place_of(&key.item, self.0.shared_reads.len())];
        let begun_before_the_call = shared.begun.load(Ordering::SeqCst);
        let mut last = shared.last.lock().await;
        let is_usable =
            |(number, read, _): &&(u64, _, _)| *number > begun_before_the_call && *read == key.item;
        if let Some((.., value)) = last.as_ref().filter(is_usable) {
            return decode(value.as_ref());
        }
        let number = shared.begun.fetch_add(1, Ordering::SeqCst) + 1;
        let value = self.get_bytes(std::slice::from_ref(&key.item)).await?.pop().flatten();
        decode(last.insert((number, key.item.clone(), value)).2.as_ref())
    }

    /// Two records of different types, in one call to the store.
    pub async fn get_both<A: Record, B: Record>(
        &self,
        first: RecordKey<A>,
        second: RecordKey<B>,
    ) -> Result<(Option<A>, Option<B>)> {
        let mut found = self.get_bytes(&[first.item, second.item]).await?.into_iter();
        Ok((decode(found.next().flatten().as_ref())?, decode(found.next().flatten().as_ref())?))
    }

    /// One answer for each key, in order.
    pub async fn get_many<T: Record>(&self, keys: Vec<RecordKey<T>>) -> Result<Vec<Option<T>>> {
        let keys: Vec<_> = keys.into_iter().map(|key| key.item).collect();
        let found = self.get_bytes(&keys).await?;
        compute(found.len(), || found.iter().map(|bytes| decode(bytes.as_ref())).collect())
    }
}

pub(crate) fn decode<T: Record>(bytes: Option<&Bytes>) -> Result<Option<T>> {
    bytes.map(|bytes| T::decode(bytes)).transpose()
}

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::fast::FixedState;
use tokio::sync::{Mutex, MutexGuard};

use crate::Result;
use crate::codec::Record;
use crate::repo::{PendingPages, SerialLease};
use crate::transaction::Transaction;
use linkmill_backend::{Consistency, ItemKey, RecordKind, Store, limits};

/// The way to every repository. Clones share one store.
#[derive(Clone)]
pub struct Db(Arc<Shared>);

struct Shared {
    store: Arc<dyn Store>,
    turns: [Mutex<()>; 256],
    serials: Mutex<SerialLease>,
    pending_pages: PendingPages,
}

/// Where a record of type `T` is kept.
pub(crate) struct Slot<T> {
    pub key: ItemKey,
    record: PhantomData<fn() -> T>,
}

impl<T> Slot<T> {
    pub fn new(table: RecordKind, partition: &[&[u8]], sort: &[&[u8]]) -> Self {
        Self { key: ItemKey::new(table, partition, sort), record: PhantomData }
    }

    pub fn with_sort(&self, sort: &[u8]) -> Self {
        Self { key: self.key.with_sort(sort), record: PhantomData }
    }
}

impl Db {
    pub fn new(store: Arc<dyn Store>) -> Self {
        let turns = std::array::from_fn(|_| Mutex::default());
        Self(Arc::new(Shared {
            store,
            turns,
            serials: Mutex::default(),
            pending_pages: PendingPages::default(),
        }))
    }

    /// Fails while the store can take no new work.
    pub fn check_room(&self) -> Result<()> {
        Ok(self.store().check_room()?)
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.0.store
    }

    pub(crate) fn serial_lease(&self) -> &Mutex<SerialLease> {
        &self.0.serials
    }

    pub(crate) fn pending_pages(&self) -> &PendingPages {
        &self.0.pending_pages
    }

    /// Queues this process's writers of a busy record, who would otherwise spoil each other's
    /// commits. Nothing relies on it for correctness. Records share locks, so never hold two.
    pub(crate) async fn turn<T>(&self, slot: &Slot<T>) -> MutexGuard<'_, ()> {
        self.0.turns[FixedState::default().hash_one(&slot.key) as usize % self.0.turns.len()].lock().await
    }

    pub(crate) fn transaction(&self) -> Transaction<'_> {
        Transaction::new(self)
    }

    pub(crate) async fn get_bytes(&self, keys: &[ItemKey]) -> Result<Vec<Option<Bytes>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.store().get(keys, Consistency::Strong).await?)
    }

    pub(crate) async fn get<T: Record>(&self, slot: &Slot<T>) -> Result<Option<T>> {
        let found = self.get_bytes(std::slice::from_ref(&slot.key)).await?;
        decode(found.first().and_then(Option::as_ref))
    }

    pub(crate) async fn get_many<T: Record>(&self, slots: Vec<Slot<T>>) -> Result<Vec<Option<T>>> {
        let keys: Vec<_> = slots.into_iter().map(|slot| slot.key).collect();
        self.get_bytes(&keys).await?.iter().map(|found| decode(found.as_ref())).collect()
    }

    /// Writes the record, unless there is one. Returns the one that is there afterwards.
    pub(crate) async fn get_or_insert<T: Record>(&self, slot: &Slot<T>, record: T) -> Result<T> {
        let in_the_way = self.store().insert(vec![(slot.key.clone(), record.encode())]).await?;
        Ok(decode(in_the_way.first().and_then(Option::as_ref))?.unwrap_or(record))
    }

    /// Deletes whatever is there, in as many commits as it takes.
    pub(crate) async fn delete_all(&self, keys: Vec<ItemKey>) -> Result<()> {
        for keys in keys.chunks(limits::CHANGES) {
            let mut tx = self.transaction();
            loop {
                keys.iter().cloned().for_each(|key| tx.delete_key(key));
                if tx.commit().await? {
                    break;
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn decode<T: Record>(bytes: Option<&Bytes>) -> Result<Option<T>> {
    bytes.map(|bytes| T::decode(bytes)).transpose()
}

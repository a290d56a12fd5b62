//! Optimistic transactions: read, decide, write, and start over if anything written has changed.
//!
//! ```text
//! let mut tx = db.transaction();
//! loop {
//!     let count = tx.get(&slot).await?.unwrap_or(0);
//!     tx.put(&slot, &(count + 1));
//!     if tx.commit().await? { break; }
//! }
//! ```

use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;

use crate::codec::Record;
use crate::db::{Db, Slot, decode};
use crate::{Error, Result};
use linkmill_backend::{Action, Change, Condition, ItemKey};

const MAX_CONFLICTS: u32 = 100;

pub(crate) struct Transaction<'a> {
    pub db: &'a Db,
    read: HashMap<ItemKey, Option<Bytes>>,
    writes: HashMap<ItemKey, Action>,
    conflicts: u32,
}

impl<'a> Transaction<'a> {
    pub fn new(db: &'a Db) -> Self {
        Self { db, read: HashMap::default(), writes: HashMap::default(), conflicts: 0 }
    }

    /// Reads in one call what later `get`s will ask for.
    pub async fn prefetch(&mut self, mut keys: Vec<ItemKey>) -> Result<()> {
        keys.retain(|key| !self.read.contains_key(key));
        let values = self.db.get_bytes(&keys).await?;
        self.read.extend(keys.into_iter().zip(values));
        Ok(())
    }

    /// Reads the record as it was before this transaction. Writing it then requires that it still is.
    pub async fn get<T: Record>(&mut self, slot: &Slot<T>) -> Result<Option<T>> {
        if !self.read.contains_key(&slot.key) {
            self.prefetch(vec![slot.key.clone()]).await?;
        }
        decode(self.read.get(&slot.key).and_then(Option::as_ref))
    }

    pub fn put<T: Record>(&mut self, slot: &Slot<T>, record: &T) {
        self.put_encoded(slot, record.encode());
    }

    pub fn put_encoded<T>(&mut self, slot: &Slot<T>, record: Bytes) {
        self.change(slot, Action::Put(record));
    }

    /// Goes on as if the record had been read and found missing.
    pub fn expect_absent<T>(&mut self, slot: &Slot<T>) {
        self.read.insert(slot.key.clone(), None);
    }

    pub fn delete<T>(&mut self, slot: &Slot<T>) {
        self.change(slot, Action::Delete);
    }

    pub fn delete_key(&mut self, key: ItemKey) {
        self.writes.insert(key, Action::Delete);
    }

    /// Requires that a record that was read has not changed, without writing it.
    pub fn check<T>(&mut self, slot: &Slot<T>) {
        self.change(slot, Action::Check);
    }

    fn change<T>(&mut self, slot: &Slot<T>, action: Action) {
        self.writes.insert(slot.key.clone(), action);
    }

    /// False if it has to start over. Either way, it forgets all that was read and written.
    pub async fn commit(&mut self) -> Result<bool> {
        let change = |(key, action)| {
            let condition = match self.read.remove(&key) {
                None => Condition::Any,
                Some(None) => Condition::Absent,
                Some(Some(bytes)) => Condition::Equals(bytes),
            };
            Change { key, condition, action }
        };
        let changes: Vec<_> = self.writes.drain().map(change).collect();
        self.read.clear();
        if changes.is_empty() || self.db.store().commit(changes).await? {
            return Ok(true);
        }
        self.conflicts += 1;
        if self.conflicts > MAX_CONFLICTS {
            return Err(Error::unavailable("too many writers want the same record"));
        }
        if self.conflicts > 2 {
            let longest = u64::from(self.conflicts.pow(2)).min(200);
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..longest))).await;
        }
        Ok(false)
    }
}

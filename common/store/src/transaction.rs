//! Optimistic transactions: read, decide, write, and start over if a record has changed meanwhile.
//!
//! ```text
//! db.transact(&actor, async |tx| {
//!     let count = tx.get(&key).await?.unwrap_or(0) + 1;
//!     tx.put(&key, &count);
//!     Ok(count)
//! }).await
//! ```

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use linkmill_backend::{Action, Change, Condition, Consistency, Item, ItemKey, limits};
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use crate::codec::Record;
use crate::db::{Db, decode};
use crate::keys::RecordKey;
use crate::{Actor, Error, Result, Scan};

const MAX_CONFLICTS: u32 = 100;
const CONFLICTS_WITHOUT_A_PAUSE: u32 = 2;
const LONGEST_PAUSE_MS: u32 = 200;

/// One attempt at a transaction. Its writes are held back until the attempt has returned.
pub struct Transaction(Arc<Attempt>);

struct Attempt {
    db: Db,
    actor: Actor,
    is_retry: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    read: HashMap<ItemKey, Option<Bytes>>,
    writes: HashMap<ItemKey, Action>,
    locks: Vec<OwnedMutexGuard<()>>,
}

impl Db {
    /// Runs `step`, and commits what it wrote, all or nothing. If one of those records has changed
    /// since `step` read it, `step` runs again. If `step` fails, nothing is written.
    ///
    /// A record that is only read is not checked, unless `step` calls [`Transaction::check`].
    pub async fn transact<T, F>(&self, actor: &Actor, step: impl Fn(Transaction) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        for conflicts in 0..=MAX_CONFLICTS {
            if conflicts > CONFLICTS_WITHOUT_A_PAUSE {
                let longest = conflicts.pow(2).min(LONGEST_PAUSE_MS);
                tokio::time::sleep(Duration::from_millis(fastrand::u32(..longest).into())).await;
            }
            let attempt = Arc::new(Attempt {
                db: self.clone(),
                actor: actor.clone(),
                is_retry: conflicts > 0,
                state: Mutex::default(),
            });
            let answer = step(Transaction(Arc::clone(&attempt))).await?;
            if attempt.commit().await? {
                return Ok(answer);
            }
        }
        Err(Error::unavailable("too many writers want the same record"))
    }

    /// Deletes whatever is there, in as many commits as it takes.
    pub async fn delete_all(&self, actor: &Actor, keys: &[ItemKey]) -> Result<()> {
        for keys in keys.chunks(limits::CHANGES) {
            self.transact(actor, async |tx| {
                keys.iter().for_each(|key| tx.delete_item(key));
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    /// For a sweep. Each record is looked at again as it is deleted, since it may have been replaced.
    pub async fn delete_where<T: Record>(
        &self,
        partitions: impl IntoIterator<Item = RecordKey<T>>,
        is_over: impl Fn(&T) -> bool,
    ) -> Result<()> {
        let mut all = Scan::ascending(self, partitions).skipping_newer();
        while let Some((key, record)) = all.next().await? {
            let delete = async |tx: Transaction| {
                if tx.get(&key).await?.is_some_and(|record| is_over(&record)) {
                    tx.delete(&key);
                }
                Ok(())
            };
            if is_over(&record) {
                self.transact(&Actor::System, delete).await?;
            }
        }
        Ok(())
    }
}

impl Attempt {
    async fn commit(&self) -> Result<bool> {
        let State { mut read, writes, locks: _locks } = std::mem::take(&mut *self.state.lock());
        let change = |(key, action)| {
            let condition = match read.remove(&key) {
                None => Condition::Any,
                Some(None) => Condition::Absent,
                Some(Some(bytes)) => Condition::Equals(bytes),
            };
            Change { key, condition, action }
        };
        let changes: Vec<_> = writes.into_iter().map(change).collect();
        if changes.is_empty() {
            return Ok(true);
        }
        tracing::trace!(actor = %self.actor, changes = changes.len(), "committing");
        Ok(self.db.store().commit(changes).await?)
    }
}

impl Transaction {
    pub fn db(&self) -> &Db {
        &self.0.db
    }

    /// Whether an earlier attempt's commit was refused. It may still have been applied: when an
    /// adapter sends a commit twice, the second finds the first in its way.
    pub fn is_retry(&self) -> bool {
        self.0.is_retry
    }

    /// Takes [`Db::lock`] for a busy record, and keeps it until this attempt's commit is answered.
    pub async fn lock<T>(&self, key: &RecordKey<T>) {
        let lock = self.0.db.lock(key).await;
        self.0.state.lock().locks.push(lock);
    }

    /// Reads in one call what later `get`s will ask for.
    pub async fn prefetch(&self, mut keys: Vec<ItemKey>) -> Result<()> {
        {
            let state = self.0.state.lock();
            keys.retain(|key| !state.read.contains_key(key));
        }
        let values = self.0.db.get_bytes(&keys).await?;
        self.0.state.lock().read.extend(keys.into_iter().zip(values));
        Ok(())
    }

    /// Reads the record as it was before this transaction, even after a `put` of it.
    pub async fn get<T: Record>(&self, key: &RecordKey<T>) -> Result<Option<T>> {
        if !self.0.state.lock().read.contains_key(&key.item) {
            self.prefetch(vec![key.item.clone()]).await?;
        }
        decode(self.0.state.lock().read.get(&key.item).and_then(Option::as_ref))
    }

    /// Reads the record anew, once no commit is writing it. Use it where an earlier read may have
    /// seen one half of a commit, and this record is in the other.
    pub async fn get_serializable<T: Record>(&self, key: &RecordKey<T>) -> Result<Option<T>> {
        let mut found = self.0.db.read(std::slice::from_ref(&key.item), Consistency::Serializable).await?;
        self.0.state.lock().read.insert(key.item.clone(), found.pop().flatten());
        self.get(key).await
    }

    /// Saves a read where the record cannot exist yet. Writing it then requires that it does not.
    pub fn expect_absent<T>(&self, key: &RecordKey<T>) {
        self.0.state.lock().read.insert(key.item.clone(), None);
    }

    /// Saves the first attempt a read, where the record is nearly sure to be as given. That attempt must write
    /// it, since only the commit shows whether it was.
    pub fn guess<T: Record>(&self, key: &RecordKey<T>, record: Option<&T>) {
        if !self.is_retry() {
            self.0.state.lock().read.insert(key.item.clone(), record.map(T::encode));
        }
    }

    pub fn put<T: Record>(&self, key: &RecordKey<T>, record: &T) {
        self.put_encoded(key, record.encode());
    }

    /// For a large record, so that it is encoded once and not for each attempt.
    pub fn put_encoded<T>(&self, key: &RecordKey<T>, record: Bytes) {
        self.change(key, Action::Put(record));
    }

    /// Writes an item of any type, unless its key is taken.
    pub async fn insert(&self, (key, value): &Item) -> Result<()> {
        self.prefetch(vec![key.clone()]).await?;
        let mut state = self.0.state.lock();
        if state.read.get(key).is_some_and(Option::is_none) {
            state.writes.insert(key.clone(), Action::Put(value.clone()));
        }
        Ok(())
    }

    pub fn delete<T>(&self, key: &RecordKey<T>) {
        self.delete_item(&key.item);
    }

    /// For records of mixed types.
    pub fn delete_item(&self, key: &ItemKey) {
        self.0.state.lock().writes.insert(key.clone(), Action::Delete);
    }

    /// Requires that a record that was read has not changed, without writing it.
    pub fn check<T>(&self, key: &RecordKey<T>) {
        self.change(key, Action::Check);
    }

    /// The keys that it writes or checks so far, in order.
    pub fn changed_keys(&self) -> Vec<ItemKey> {
        let mut keys = Vec::from_iter(self.0.state.lock().writes.keys().cloned());
        keys.sort_unstable();
        keys
    }

    /// How many records it writes or checks so far.
    pub fn changes(&self) -> usize {
        self.0.state.lock().writes.len()
    }

    fn change<T>(&self, key: &RecordKey<T>, action: Action) {
        self.0.state.lock().writes.insert(key.item.clone(), action);
    }
}

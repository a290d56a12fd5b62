//! Queues for this process's writers of a busy record, who would otherwise spoil each other's commits.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use linkmill_backend::ItemKey;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// Each record has a lock of its own. If two shared one, a writer of both would wait for itself.
#[derive(Default)]
pub struct Locks(parking_lot::Mutex<HashMap<ItemKey, Weak<Mutex<()>>>>);

impl Locks {
    pub async fn take(&self, key: &ItemKey) -> OwnedMutexGuard<()> {
        self.of(key).lock_owned().await
    }

    fn of(&self, key: &ItemKey) -> Arc<Mutex<()>> {
        let mut locks = self.0.lock();
        if let Some(lock) = locks.get(key).and_then(Weak::upgrade) {
            return lock;
        }
        // Before the table grows, it forgets those that nobody holds or waits for.
        if locks.len() == locks.capacity() {
            locks.retain(|_, lock| lock.strong_count() > 0);
        }
        let lock = Arc::default();
        locks.insert(key.clone(), Arc::downgrade(&lock));
        lock
    }
}

#[cfg(test)]
mod tests {
    use linkmill_backend::RecordKind;

    use super::*;

    #[test]
    fn only_the_same_record_has_to_wait_and_free_locks_are_forgotten() {
        let (locks, key) =
            (Locks::default(), |n: u32| ItemKey::new(RecordKind::Lists, &[&n.to_be_bytes()], &[]));
        let _held = locks.of(&key(0)).try_lock_owned().unwrap();
        assert!((1..10_000).all(|other| locks.of(&key(other)).try_lock().is_ok()));
        assert!(locks.of(&key(0)).try_lock().is_err() && locks.0.lock().len() < 100);
    }
}

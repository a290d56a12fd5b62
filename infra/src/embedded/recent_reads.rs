//! What readers have just seen. A condition is nearly always about a record that was read a moment
//! ago, and this spares the writer from reading it again.

use std::hash::BuildHasher;

use bytes::Bytes;
use foldhash::fast::RandomState;
use linkmill_backend::ItemKey;
use parking_lot::{Mutex, MutexGuard};

const BUCKETS: usize = 1 << 15;
const VALUE_BYTES: usize = 512;

pub struct RecentReads {
    hasher: RandomState,
    buckets: Vec<Mutex<Bucket>>,
}

#[derive(Default)]
struct Bucket {
    /// How many writes there have been to the keys of this bucket.
    writes: u32,
    read: Option<(ItemKey, Option<Bytes>)>,
}

/// A reader takes this before its read. If it has changed afterwards, a write came in between.
pub struct WriteCount(u32);

impl Default for RecentReads {
    fn default() -> Self {
        Self { hasher: RandomState::default(), buckets: (0..BUCKETS).map(|_| Mutex::default()).collect() }
    }
}

impl RecentReads {
    fn bucket(&self, key: &ItemKey) -> MutexGuard<'_, Bucket> {
        self.buckets[self.hasher.hash_one(key) as usize % BUCKETS].lock()
    }

    pub fn write_count(&self, key: &ItemKey) -> WriteCount {
        WriteCount(self.bucket(key).writes)
    }

    pub fn remember(&self, key: &ItemKey, writes_before: WriteCount, value: &Option<Bytes>) {
        let mut bucket = self.bucket(key);
        if bucket.writes == writes_before.0 && value.as_ref().is_none_or(|value| value.len() <= VALUE_BYTES) {
            bucket.read = Some((key.clone(), value.clone()));
        }
    }

    /// The writer calls this once a write is visible, and before it checks any other condition.
    pub fn forget(&self, key: &ItemKey) {
        let mut bucket = self.bucket(key);
        *bucket = Bucket { writes: bucket.writes.wrapping_add(1), read: None };
    }

    /// Only the writer may call this. For anyone else, a write could make the answer stale at any moment.
    pub fn recall(&self, key: &ItemKey) -> Option<Option<Bytes>> {
        self.bucket(key).read.as_ref().filter(|(read, _)| read == key).map(|(_, value)| value.clone())
    }
}

#[cfg(test)]
mod tests {
    use linkmill_backend::RecordKind;

    use super::*;

    #[test]
    fn a_read_that_a_write_overtook_is_not_kept() {
        let (reads, key, old) =
            (RecentReads::default(), ItemKey::new(RecordKind::Links, &[b"a"], &[]), Some("old".into()));
        reads.remember(&key, reads.write_count(&key), &old);
        assert_eq!(reads.recall(&key), Some(old.clone()));
        let writes_before = reads.write_count(&key);
        reads.forget(&key);
        reads.remember(&key, writes_before, &old);
        assert_eq!(reads.recall(&key), None);
    }
}

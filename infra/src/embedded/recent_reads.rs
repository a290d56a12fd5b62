//! What readers have just seen. A condition is nearly always about a record that was read a moment
//! ago, and this spares the writer from reading it again.

use std::hash::BuildHasher;

use bytes::Bytes;
use foldhash::fast::RandomState;
use linkmill_store::backend::ItemKey;
use parking_lot::{Mutex, MutexGuard};

const SLOTS: usize = 1 << 15;
const VALUE_BYTES: usize = 512;

pub struct RecentReads {
    hasher: RandomState,
    slots: Vec<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    /// How many writes there have been to the keys of this slot.
    writes: u32,
    read: Option<(ItemKey, Option<Bytes>)>,
}

/// Taken before a read. It shows whether a write has come between.
pub struct Ticket(u32);

impl Default for RecentReads {
    fn default() -> Self {
        Self { hasher: RandomState::default(), slots: (0..SLOTS).map(|_| Mutex::default()).collect() }
    }
}

impl RecentReads {
    fn slot(&self, key: &ItemKey) -> MutexGuard<'_, Slot> {
        self.slots[self.hasher.hash_one(key) as usize % SLOTS].lock()
    }

    pub fn ticket(&self, key: &ItemKey) -> Ticket {
        Ticket(self.slot(key).writes)
    }

    pub fn remember(&self, key: &ItemKey, ticket: Ticket, value: &Option<Bytes>) {
        let mut slot = self.slot(key);
        if slot.writes == ticket.0 && value.as_ref().is_none_or(|value| value.len() <= VALUE_BYTES) {
            slot.read = Some((key.clone(), value.clone()));
        }
    }

    /// For the writer, after a write shows and before it checks another condition.
    pub fn forget(&self, key: &ItemKey) {
        let mut slot = self.slot(key);
        *slot = Slot { writes: slot.writes.wrapping_add(1), read: None };
    }

    /// For the writer only, to whom the answer is current.
    pub fn recall(&self, key: &ItemKey) -> Option<Option<Bytes>> {
        self.slot(key).read.as_ref().filter(|(read, _)| read == key).map(|(_, value)| value.clone())
    }
}

#[cfg(test)]
mod tests {
    use linkmill_store::backend::Table;

    use super::*;

    #[test]
    fn a_read_that_a_write_overtook_is_not_kept() {
        let (reads, key, old) =
            (RecentReads::default(), ItemKey::new(Table::Links, &[b"a"], &[]), Some("old".into()));
        reads.remember(&key, reads.ticket(&key), &old);
        assert_eq!(reads.recall(&key), Some(old.clone()));
        let ticket = reads.ticket(&key);
        reads.forget(&key);
        reads.remember(&key, ticket, &old);
        assert_eq!(reads.recall(&key), None);
    }
}

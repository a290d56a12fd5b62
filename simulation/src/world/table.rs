//! A table that gives DynamoDB's guarantees, and no more.
//!
//! A commit checks its conditions and locks its items at one moment. It then writes them one after
//! another, and is answered after the last. Other writers wait for a locked item. Plain readers do
//! not, and so can see half of a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::time::Duration;

use bytes::Bytes;
use foldhash::fast::FixedState;
use linkmill_backend::{Action, Change, Condition, Item, ItemKey, Order, Range};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::network::Network;
use crate::history::{chance, pause};

const REPLICA_LAG: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Table(Mutex<State>);

#[derive(Default)]
struct State {
    items: BTreeMap<ItemKey, Bytes>,
    locked: BTreeSet<ItemKey>,
    /// When each item was last written, and what it was before.
    previous: BTreeMap<ItemKey, (Instant, Option<Bytes>)>,
}

impl State {
    fn write(&mut self, key: ItemKey, value: Option<Bytes>) {
        let before = match value {
            Some(value) => self.items.insert(key.clone(), value),
            None => self.items.remove(&key),
        };
        self.previous.insert(key, (Instant::now(), before));
    }
}

impl Table {
    pub fn read(&self, key: &ItemKey) -> Option<Bytes> {
        self.0.lock().items.get(key).cloned()
    }

    pub fn read_replica(&self, key: &ItemKey) -> Option<Bytes> {
        let previous = self.0.lock().previous.get(key).cloned();
        match previous {
            Some((written_at, before)) if written_at.elapsed() < REPLICA_LAG => before,
            _ => self.read(key),
        }
    }

    pub fn range(&self, range: &Range) -> Vec<Item> {
        let state = self.0.lock();
        let from_start = state.items.range(range.partition.with_sort(&[])..);
        let mut items: Vec<_> =
            from_start.take_while(|(key, _)| key.partition() == range.partition.partition()).collect();
        if range.order == Order::Descending {
            items.reverse();
        }
        let is_passed = |key: &ItemKey| match (&range.after, range.order) {
            (None, _) => false,
            (Some(after), Order::Ascending) => key.sort() <= &after[..],
            (Some(after), Order::Descending) => key.sort() >= &after[..],
        };
        let wanted = items.into_iter().filter(|(key, _)| !is_passed(key)).take(range.limit);
        wanted.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// A page of a scan, which visits the partitions in the order of their hashes.
    pub fn scan(&self, salt: u64, after: Option<&ItemKey>, limit: usize) -> Vec<Item> {
        let (state, hasher) = (self.0.lock(), FixedState::with_seed(salt));
        let after = after.map(|key| (hasher.hash_one(key.partition()), key));
        let places = state.items.keys().map(|key| (hasher.hash_one(key.partition()), key));
        let mut left: Vec<_> = places.filter(|place| Some(*place) > after).collect();
        left.sort_unstable();
        left.into_iter().take(limit).map(|(_, key)| (key.clone(), state.items[key].clone())).collect()
    }

    pub async fn until_unlocked(&self, keys: &[&ItemKey], caller: &Network) {
        let mut trouble = None;
        while keys.iter().any(|key| self.0.lock().locked.contains(key)) {
            trouble.get_or_insert_with(|| caller.trouble());
            pause(fastrand::u64(5..40)).await;
        }
    }

    /// Gives the value that is in the way, if any.
    pub async fn insert(&self, (key, value): Item, caller: &Network) -> Option<Bytes> {
        self.until_unlocked(&[&key], caller).await;
        let in_the_way = self.read(&key);
        if in_the_way.is_none() {
            self.0.lock().write(key, Some(value));
        }
        in_the_way
    }

    pub async fn commit(&self, mut changes: Vec<Change>, caller: &Network) -> bool {
        self.until_unlocked(&Vec::from_iter(changes.iter().map(|change| &change.key)), caller).await;
        let holds = |change: &Change| match &change.condition {
            Condition::Any => true,
            Condition::Absent => self.read(&change.key).is_none(),
            Condition::Equals(expected) => self.read(&change.key).as_ref() == Some(expected),
        };
        if !changes.iter().all(holds) {
            return false;
        }
        self.0.lock().locked.extend(changes.iter().map(|change| change.key.clone()));

        // The changes come in the order of a hash map, which differs from run to run.
        changes.sort_by(|a, b| a.key.cmp(&b.key));
        fastrand::shuffle(&mut changes);
        let faults = caller.faults();
        let is_torn = changes.len() > 1 && chance(faults.torn_commits);
        let first_late = is_torn.then(|| fastrand::usize(1..changes.len()));
        for (index, Change { key, action, .. }) in changes.into_iter().enumerate() {
            if Some(index) == first_late {
                pause(fastrand::u64(1..=faults.longest_tear)).await;
            }
            let mut state = self.0.lock();
            state.locked.remove(&key);
            match action {
                Action::Put(value) => state.write(key, Some(value)),
                Action::Delete => state.write(key, None),
                Action::Check => {}
            }
        }
        true
    }
}

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;

use super::ItemKey;
use crate::Result;

pub type Item = (ItemKey, Bytes);

/// Durable, conditional storage of bytes.
///
/// Success means durable. After an error, a write may have happened. Adapters take batches of any
/// size, ride out throttling, and refuse what [`limits`] refuses.
///
/// Until a commit is answered, readers can see some of its changes without the others, in one call
/// or in several. Writers cannot: a condition is checked against all of a commit, or none of it.
#[async_trait]
pub trait Store: Send + Sync {
    /// One answer for each key, in order. Keys may repeat.
    async fn get(&self, keys: &[ItemKey], consistency: Consistency) -> Result<Vec<Option<Bytes>>>;

    /// Writes each item whose key is free. One answer for each, in order: `None` if it was written,
    /// else the value that the key holds. If the adapter had to send the write twice, that can be
    /// the item's own value. Of two items with one key, the first is written.
    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>>;

    /// Makes all the changes, or none. False if a condition did not hold, or another commit was
    /// in the way.
    async fn commit(&self, changes: Vec<Change>) -> Result<bool>;

    /// Reads consistently. Fewer items than the limit means that there are no more.
    async fn range(&self, range: &Range) -> Result<Vec<Item>>;

    /// Every item, in any order. Items that change meanwhile may show in either state.
    fn dump(&self) -> BoxStream<'static, Result<Item>>;

    /// Every item as of one moment, if this store can give that.
    fn snapshot(&self) -> Option<BoxStream<'static, Result<Item>>> {
        None
    }

    /// For a store that keeps links in the order of their arrival: the next few before a place in that order,
    /// and the place from which to go on. The last place is `u64::MAX`. `None` if there are no more.
    fn links_before(&self, _place: u64) -> Result<Option<(Vec<Item>, u64)>> {
        Ok(None)
    }

    /// Whether it is in this process, so that a read is neither billed nor worth saving.
    fn is_local(&self) -> bool {
        false
    }

    /// For a store whose files keep what was deleted or overwritten: rewrites them without it.
    async fn purge(&self) -> Result<()> {
        Ok(())
    }

    /// Fails while the store should be given no new work, such as on a full disk.
    fn check_room(&self) -> Result<()> {
        Ok(())
    }

    /// What is free on its disk, if it has one.
    fn free_bytes(&self) -> Option<u64> {
        None
    }

    /// Why it can never be written again, until a new process opens it.
    fn failure(&self) -> Option<&str> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consistency {
    /// Also waits for a commit that is writing the item. So whoever has seen one change of a commit
    /// sees its other changes this way. On DynamoDB it costs twice as much.
    Serializable,
    /// Sees every write that had succeeded when the read began.
    Strong,
    /// May come from a replica that lags.
    Eventual,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub key: ItemKey,
    pub condition: Condition,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Any,
    Absent,
    Equals(Bytes),
}

#[derive(Clone, Debug)]
pub enum Action {
    Put(Bytes),
    Delete,
    /// Only the condition matters, which is not [`Condition::Any`].
    Check,
}

#[derive(Clone, Debug)]
pub struct Range {
    /// Any key of the partition.
    pub partition: ItemKey,
    /// The sort key to go on from, in the given order. It is left out itself.
    pub after: Option<Vec<u8>>,
    pub order: Order,
    pub limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

/// DynamoDB's limits, less a margin. Every store enforces them, so that what works on one works on all.
pub mod limits {
    use foldhash::{HashSet, HashSetExt};

    use super::{Action, Change, Condition, ItemKey};
    use crate::{Error, Result};

    pub const VALUE_BYTES: usize = 350_000;
    pub const PARTITION_BYTES: usize = 2000;
    pub const SORT_BYTES: usize = 1000;
    pub const CHANGES: usize = 100;
    /// Keys, values and the values of conditions together.
    pub const COMMIT_BYTES: usize = 3_800_000;

    fn require(holds: bool, rule: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::OverLimit(rule)) }
    }

    pub fn check_item(key: &ItemKey, value: &[u8]) -> Result<()> {
        require(key.partition().len() <= PARTITION_BYTES, "a partition key is too long")?;
        require(key.sort().len() <= SORT_BYTES, "a sort key is too long")?;
        require(value.len() <= VALUE_BYTES, "a value is too large")
    }

    pub fn check_commit(changes: &[Change]) -> Result<()> {
        require(changes.len() <= CHANGES, "a commit has too many changes")?;
        let (mut bytes, mut keys) = (0, HashSet::with_capacity(changes.len()));
        for Change { key, condition, action } in changes {
            let value: &[u8] = if let Action::Put(value) = action { value } else { &[] };
            let expected = if let Condition::Equals(value) = condition { value.len() } else { 0 };
            check_item(key, value)?;
            require(keys.insert(key), "a commit repeats a key")?;
            bytes += key.as_bytes().len() + value.len() + expected;
        }
        require(bytes <= COMMIT_BYTES, "a commit is too large")
    }
}

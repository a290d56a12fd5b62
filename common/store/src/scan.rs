//! Reading several partitions as one ordered sequence, a little at a time.

use std::collections::VecDeque;

use bytes::Bytes;
use futures_util::future::try_join_all;
use linkmill_backend::{Item, Order, Range};

use crate::codec::Record;
use crate::db::Db;
use crate::keys::RecordKey;
use crate::{Error, Result, with_retries};

/// Records can be large, so the first read of a partition is small and later ones double.
const FIRST_READ: usize = 8;
const LARGEST_READ: usize = 256;
/// A cursor can come from a user, and need not be one that was given out.
const CURSOR_BYTES: usize = 500;
/// A filtered page ends early, with a cursor, after this many records that were not wanted.
const MOST_PASSED_OVER: usize = 20_000;

/// A place in a list. The list goes on after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor(pub Vec<u8>);

pub struct PageRequest {
    pub after: Option<Cursor>,
    pub limit: usize,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<Cursor>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

impl PageRequest {
    /// The page of a list that is all in memory, in the order of its items' names.
    pub fn cut<T>(&self, mut items: Vec<T>, name: impl Fn(&T) -> &str) -> Page<T> {
        if let Some(Cursor(after)) = &self.after {
            items.retain(|item| name(item).as_bytes() > after.as_slice());
        }
        items.sort_unstable_by(|a, b| name(a).cmp(name(b)));
        let has_more = items.len() > self.limit;
        items.truncate(self.limit);
        let next = items.last().filter(|_| has_more).map(|last| Cursor(name(last).into()));
        Page { items, next }
    }
}

pub struct Scan<T> {
    db: Db,
    order: Order,
    /// The scan ends at the first sort key that does not begin with this.
    prefix: Vec<u8>,
    skips_newer: bool,
    retries: bool,
    shards: Vec<Shard<T>>,
}

struct Shard<T> {
    partition: RecordKey<T>,
    buffer: VecDeque<Item>,
    next_read: Option<Range>,
}

impl<T: Record> Scan<T> {
    pub fn new(
        db: &Db,
        partitions: impl IntoIterator<Item = RecordKey<T>>,
        order: Order,
        after: Option<Cursor>,
    ) -> Self {
        let after = after.map(|Cursor(mut sort_key)| {
            sort_key.truncate(CURSOR_BYTES);
            sort_key
        });
        let shard = |partition: RecordKey<T>| {
            let first_read =
                Range { partition: partition.item.clone(), after: after.clone(), order, limit: FIRST_READ };
            Shard { partition, buffer: VecDeque::new(), next_read: Some(first_read) }
        };
        let shards = partitions.into_iter().map(shard).collect();
        Self { db: db.clone(), order, prefix: Vec::new(), skips_newer: false, retries: false, shards }
    }

    pub fn ascending(db: &Db, partitions: impl IntoIterator<Item = RecordKey<T>>) -> Self {
        Self::new(db, partitions, Order::Ascending, None)
    }

    /// The records whose sort keys are longer than the prefix, and begin with it.
    pub fn with_prefix(db: &Db, partitions: impl IntoIterator<Item = RecordKey<T>>, prefix: &[u8]) -> Self {
        Self::new(db, partitions, Order::Ascending, Some(Cursor(prefix.to_vec()))).while_prefix(prefix)
    }

    pub fn while_prefix(self, prefix: &[u8]) -> Self {
        Self { prefix: prefix.to_vec(), ..self }
    }

    /// For background work, which leaves a record that it does not understand to a newer process.
    pub fn skipping_newer(self) -> Self {
        Self { skips_newer: true, ..self }
    }

    /// For long work that one failed read would waste: it waits for the store.
    pub fn with_retries(self) -> Self {
        Self { retries: true, ..self }
    }

    pub async fn next(&mut self) -> Result<Option<(RecordKey<T>, T)>> {
        self.next_before(None).await
    }

    /// The next record, if its sort key is below `end`.
    pub async fn next_before(&mut self, end: Option<&[u8]>) -> Result<Option<(RecordKey<T>, T)>> {
        while let Some((key, value)) = self.next_item().await? {
            let sort_key = key.item.sort();
            if !sort_key.starts_with(&self.prefix) || end.is_some_and(|end| sort_key >= end) {
                break;
            }
            match T::decode(&value) {
                Err(Error::Newer(_)) if self.skips_newer => {}
                record => return Ok(Some((key, record?))),
            }
        }
        Ok(None)
    }

    /// The next record's bytes, as they are stored.
    pub async fn next_item(&mut self) -> Result<Option<(RecordKey<T>, Bytes)>> {
        let empty =
            self.shards.iter_mut().filter(|shard| shard.buffer.is_empty() && shard.next_read.is_some());
        try_join_all(empty.map(|shard| shard.refill(&self.db, self.retries)).collect::<Vec<_>>()).await?;
        let with_items = self.shards.iter_mut().filter(|shard| !shard.buffer.is_empty());
        let first = match self.order {
            Order::Ascending => with_items.min_by(|a, b| a.next_sort_key().cmp(&b.next_sort_key())),
            Order::Descending => with_items.max_by(|a, b| a.next_sort_key().cmp(&b.next_sort_key())),
        };
        Ok(first.and_then(Shard::pop))
    }

    /// The first records whose sort key is below `end`, up to `limit`.
    pub async fn before(mut self, end: &[u8], limit: usize) -> Result<Vec<(RecordKey<T>, T)>> {
        let mut all = Vec::new();
        while all.len() < limit {
            let Some(found) = self.next_before(Some(end)).await? else { break };
            all.push(found);
        }
        Ok(all)
    }

    pub async fn all(self) -> Result<Vec<T>> {
        Ok(self.page(usize::MAX).await?.items)
    }

    pub async fn page(self, limit: usize) -> Result<Page<T>> {
        self.filtered_page(limit, |_| true).await
    }

    pub async fn filtered_page(
        mut self,
        limit: usize,
        wanted: impl Fn(&T) -> bool + Send,
    ) -> Result<Page<T>> {
        let (mut items, mut last, mut passed_over) = (Vec::new(), None, 0);
        while let Some((key, record)) = self.next().await? {
            if items.len() == limit || passed_over == MOST_PASSED_OVER {
                return Ok(Page { items, next: last });
            }
            last = Some(Cursor(key.item.sort().to_vec()));
            if wanted(&record) {
                items.push(record);
            } else {
                passed_over += 1;
            }
        }
        Ok(Page { items, next: None })
    }
}

impl<T> Shard<T> {
    fn next_sort_key(&self) -> Option<&[u8]> {
        self.buffer.front().map(|(key, _)| key.sort())
    }

    fn pop(&mut self) -> Option<(RecordKey<T>, Bytes)> {
        let (key, value) = self.buffer.pop_front()?;
        Some((self.partition.with_sort(key.sort()), value))
    }

    async fn refill(&mut self, db: &Db, retries: bool) -> Result<()> {
        let Some(range) = &self.next_read else { return Ok(()) };
        let read = || async { Ok(db.store().range(range).await?) };
        self.buffer = if retries { with_retries(read).await? } else { read().await? }.into();
        let may_have_more = self.buffer.len() == range.limit;
        self.next_read = self.buffer.back().filter(|_| may_have_more).map(|(last, _)| Range {
            after: Some(last.sort().to_vec()),
            limit: LARGEST_READ.min(range.limit * 2),
            ..range.clone()
        });
        Ok(())
    }
}

//! Reading several partitions as one ordered sequence, a little at a time.

use std::collections::VecDeque;

use futures_util::future::try_join_all;

use crate::Result;
use crate::codec::Record;
use crate::db::{Db, Slot};
use linkmill_backend::{Item, Order, Range};

/// Records can be large, so the first read of a partition is small and later ones double.
const FIRST_READ: usize = 8;
const LARGEST_READ: usize = 256;

/// A place in a list. The list goes on after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor(pub Vec<u8>);

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<Cursor>,
}

pub(crate) struct Scan<T> {
    db: Db,
    order: Order,
    /// The scan ends at the first sort key that does not begin with this.
    prefix: Vec<u8>,
    shards: Vec<Shard<T>>,
}

struct Shard<T> {
    slot: Slot<T>,
    buffer: VecDeque<Item>,
    next_read: Option<Range>,
}

/// A record, with where it was found.
pub(crate) struct Found<T> {
    pub slot: Slot<T>,
    pub record: T,
}

impl<T: Record> Scan<T> {
    pub fn new(
        db: &Db,
        partitions: impl IntoIterator<Item = Slot<T>>,
        order: Order,
        after: Option<Cursor>,
    ) -> Self {
        let shard = |slot: Slot<T>| {
            // A cursor can come from a user, and need not be one that was given out.
            let after = after.as_ref().map(|cursor| cursor.0[..cursor.0.len().min(500)].to_vec());
            let next_read = Some(Range { partition: slot.key.clone(), after, order, limit: FIRST_READ });
            Shard { slot, buffer: VecDeque::new(), next_read }
        };
        Self {
            db: db.clone(),
            order,
            prefix: Vec::new(),
            shards: partitions.into_iter().map(shard).collect(),
        }
    }

    pub fn ascending(db: &Db, partitions: impl IntoIterator<Item = Slot<T>>) -> Self {
        Self::new(db, partitions, Order::Ascending, None)
    }

    pub fn while_prefix(self, prefix: &[u8]) -> Self {
        Self { prefix: prefix.to_vec(), ..self }
    }

    pub async fn next(&mut self) -> Result<Option<Found<T>>> {
        let empty =
            self.shards.iter_mut().filter(|shard| shard.buffer.is_empty() && shard.next_read.is_some());
        try_join_all(empty.map(|shard| shard.refill(&self.db)).collect::<Vec<_>>()).await?;
        let heads =
            self.shards.iter().enumerate().filter_map(|(n, shard)| Some((shard.buffer.front()?.0.sort(), n)));
        let first = if self.order == Order::Ascending { heads.min() } else { heads.max() };
        let first = first.filter(|(sort, _)| sort.starts_with(&self.prefix));
        let Some(shard) = first.map(|(_, n)| n).and_then(|n| self.shards.get_mut(n)) else { return Ok(None) };
        let Some((key, value)) = shard.buffer.pop_front() else { return Ok(None) };
        Ok(Some(Found { slot: shard.slot.with_sort(key.sort()), record: T::decode(&value)? }))
    }

    /// The next records whose sort key is below `end`, up to `limit`. The scan is spent afterwards.
    pub async fn before(mut self, end: &[u8], limit: usize) -> Result<Vec<Found<T>>> {
        let mut all = Vec::new();
        while all.len() < limit
            && let Some(found) = self.next().await?.filter(|found| found.slot.key.sort() < end)
        {
            all.push(found);
        }
        Ok(all)
    }

    pub async fn all(self) -> Result<Vec<T>> {
        Ok(self.page(usize::MAX, |_| true).await?.items)
    }

    /// Up to `limit` records that are wanted. It gives up early, with a cursor, among many that are not.
    pub async fn page(mut self, limit: usize, wanted: impl Fn(&T) -> bool + Send) -> Result<Page<T>> {
        let (mut items, mut last, mut passed_over) = (Vec::new(), None, 0);
        while let Some(Found { slot, record }) = self.next().await? {
            if items.len() == limit || passed_over == 20_000 {
                return Ok(Page { items, next: last });
            }
            last = Some(Cursor(slot.key.sort().to_vec()));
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
    async fn refill(&mut self, db: &Db) -> Result<()> {
        let Some(range) = &self.next_read else { return Ok(()) };
        self.buffer = db.store().range(range).await?.into();
        let last = self.buffer.back().filter(|_| self.buffer.len() == range.limit);
        self.next_read = last.map(|(key, _)| Range {
            after: Some(key.sort().to_vec()),
            limit: LARGEST_READ.min(range.limit * 2),
            ..range.clone()
        });
        Ok(())
    }
}

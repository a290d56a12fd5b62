//! The table with DynamoDB's limits for one partition, and with the adapter's for one process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::try_join_all;
use futures_util::stream::BoxStream;
use linkmill_backend::{Action, Change, Consistency, Item, ItemKey, Range, Result, Store};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use super::store::SimulatedStore;

/// A partition takes 1,000 write units or 3,000 read units a second.
const WRITE_UNIT: Duration = Duration::from_millis(1);
const READ_UNIT: Duration = Duration::from_micros(333);
/// How far a partition may be behind before calls have to wait for it. It is short, so that it adds little to a short run.
const BURST: Duration = Duration::from_millis(50);
/// As in `infra/src/dynamodb`.
const ITEMS_IN_A_BATCH: usize = 25;
const BULK_BATCHES_AT_ONCE: usize = 8;

/// Until when each partition's capacity for writes, and for reads, is used up.
#[derive(Default)]
pub struct Partitions {
    busy_until: Mutex<BTreeMap<(Vec<u8>, Duration), Instant>>,
    /// How many units of each kind have been billed.
    billed: Mutex<BTreeMap<Duration, usize>>,
}

impl Partitions {
    /// Write units, and read units.
    pub fn billed(&self) -> [usize; 2] {
        [WRITE_UNIT, READ_UNIT].map(|unit| self.billed.lock().get(&unit).copied().unwrap_or(0))
    }
}

pub struct LimitedStore {
    store: SimulatedStore,
    partitions: Arc<Partitions>,
    bulk_batches: Semaphore,
}

impl LimitedStore {
    pub fn new(store: SimulatedStore, partitions: &Arc<Partitions>) -> Self {
        Self { store, partitions: Arc::clone(partitions), bulk_batches: Semaphore::new(BULK_BATCHES_AT_ONCE) }
    }

    /// Waits until the partitions of these keys have had the time for this many units each.
    async fn spend<'a>(&self, unit: Duration, costs: impl IntoIterator<Item = (&'a ItemKey, usize)>) {
        let now = Instant::now();
        let book = |(key, units): (&ItemKey, usize)| {
            *self.partitions.billed.lock().entry(unit).or_default() += units;
            let mut all = self.partitions.busy_until.lock();
            let busy_until = all.entry((key.partition().to_vec(), unit)).or_insert(now);
            *busy_until = now.max(*busy_until) + unit * units as u32;
            *busy_until
        };
        if let Some(last) = costs.into_iter().map(book).max().filter(|last| *last > now + BURST) {
            sleep_until(last - BURST).await;
        }
    }
}

fn write_units(key: &ItemKey, value_bytes: usize) -> usize {
    (key.as_bytes().len() + value_bytes).div_ceil(1024)
}

#[async_trait]
impl Store for LimitedStore {
    async fn get(&self, keys: &[ItemKey], consistency: Consistency) -> Result<Vec<Option<Bytes>>> {
        let values = self.store.get(keys, consistency).await?;
        let times = if consistency == Consistency::Serializable { 2 } else { 1 };
        let units = |value: &Option<Bytes>| times * value.as_ref().map_or(1, |value| value.len() / 4096 + 1);
        self.spend(READ_UNIT, keys.iter().zip(Vec::from_iter(values.iter().map(units)))).await;
        Ok(values)
    }

    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        let is_bulk = items.len() > ITEMS_IN_A_BATCH;
        let batch = async |batch: &[Item]| {
            let _place = if is_bulk { self.bulk_batches.acquire().await.ok() } else { None };
            let costs: Vec<_> =
                batch.iter().map(|(key, value)| (key, write_units(key, value.len()))).collect();
            self.spend(WRITE_UNIT, costs).await;
            self.store.insert(batch.to_vec()).await
        };
        Ok(try_join_all(items.chunks(ITEMS_IN_A_BATCH).map(batch)).await?.concat())
    }

    /// It is billed whether or not its conditions hold.
    async fn commit(&self, changes: Vec<Change>) -> Result<bool> {
        let times = if changes.len() > 1 { 2 } else { 1 };
        let mut costs = Vec::new();
        for Change { key, action, .. } in &changes {
            // The larger of an item's two states is billed, also for its deletion.
            let new = if let Action::Put(value) = action { value.len() } else { 0 };
            costs.push((key, times * write_units(key, new.max(self.store.size_of(key)))));
        }
        self.spend(WRITE_UNIT, costs).await;
        self.store.commit(changes).await
    }

    async fn range(&self, range: &Range) -> Result<Vec<Item>> {
        let items = self.store.range(range).await?;
        let bytes: usize = items.iter().map(|(_, value)| value.len()).sum();
        self.spend(READ_UNIT, [(&range.partition, bytes / 4096 + 1)]).await;
        Ok(items)
    }

    fn dump(&self) -> BoxStream<'static, Result<Item>> {
        self.store.dump()
    }
}

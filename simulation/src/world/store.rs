//! The table, as a process sees it through its network. A batch is not of one moment.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use linkmill_backend::{Change, Consistency, Item, ItemKey, Range, Result, Store, limits};

use super::network::Network;
use super::table::Table;
use crate::history::{chance, pause_up_to};

#[derive(Clone)]
pub struct SimulatedStore {
    table: Arc<Table>,
    network: Arc<Network>,
}

impl SimulatedStore {
    pub fn new(table: &Arc<Table>, network: &Arc<Network>) -> Self {
        Self { table: Arc::clone(table), network: Arc::clone(network) }
    }

    /// The bytes of the value that the table has now, which a deletion is charged for.
    pub fn size_of(&self, key: &ItemKey) -> usize {
        self.table.read(key).map_or(0, |value| value.len())
    }

    /// Now and then, the rest of a batch is throttled.
    async fn between_items(&self) {
        if chance(self.network.faults().slow_calls / 4.0) {
            let _trouble = self.network.trouble();
            pause_up_to(500).await;
        }
    }

    async fn read_all(self, keys: Vec<ItemKey>, consistency: Consistency) -> Vec<Option<Bytes>> {
        let (mut values, mut order) = (vec![None; keys.len()], Vec::from_iter(0..keys.len()));
        fastrand::shuffle(&mut order);
        for index in order {
            let key = &keys[index];
            values[index] = match consistency {
                Consistency::Eventual => self.table.read_replica(key),
                Consistency::Strong => self.table.read(key),
                Consistency::Serializable => {
                    self.table.until_unlocked(&[key], &self.network).await;
                    self.table.read(key)
                }
            };
            self.between_items().await;
        }
        values
    }

    async fn insert_all(self, items: Vec<Item>) -> Vec<Option<Bytes>> {
        let mut answers = Vec::new();
        for item in items {
            // An insert that the adapter had to send twice finds its own value in the way.
            let own_value = chance(self.network.faults().failed_calls).then(|| item.1.clone());
            answers.push(self.table.insert(item, &self.network).await.or(own_value));
            self.between_items().await;
            // A large batch is many requests, and a process can die between two.
            if self.network.dead.is_cancelled() {
                break;
            }
        }
        answers
    }

    /// The adapter tries each page for a long time, so a failed call only delays it.
    async fn scan_page(&self, salt: u64, after: Option<ItemKey>) -> Vec<Item> {
        pause_up_to(300).await;
        loop {
            let (table, after, limit) = (Arc::clone(&self.table), after.clone(), fastrand::usize(1..40));
            if let Ok(page) = self.network.call(async move { table.scan(salt, after.as_ref(), limit) }).await
            {
                return page;
            }
        }
    }
}

#[async_trait]
impl Store for SimulatedStore {
    async fn get(&self, keys: &[ItemKey], consistency: Consistency) -> Result<Vec<Option<Bytes>>> {
        self.network.call(self.clone().read_all(keys.to_vec(), consistency)).await
    }

    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        items.iter().try_for_each(|(key, value)| limits::check_item(key, value))?;
        self.network.call(self.clone().insert_all(items)).await
    }

    async fn commit(&self, changes: Vec<Change>) -> Result<bool> {
        limits::check_commit(&changes)?;
        let Self { table, network } = self.clone();
        self.network.call(async move { table.commit(changes, &network).await }).await
    }

    async fn range(&self, range: &Range) -> Result<Vec<Item>> {
        let (table, range) = (Arc::clone(&self.table), range.clone());
        self.network.call(async move { table.range(&range) }).await
    }

    fn dump(&self) -> BoxStream<'static, Result<Item>> {
        let salt = fastrand::u64(..);
        let pages = stream::unfold((self.clone(), None), move |(store, after)| async move {
            let page = store.scan_page(salt, after).await;
            let last = page.last()?.0.clone();
            Some((stream::iter(page), (store, Some(last))))
        });
        pages.flatten().map(Ok).boxed()
    }
}

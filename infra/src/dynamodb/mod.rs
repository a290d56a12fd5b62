//! The store on one DynamoDB table.

mod batches;
mod clients;
mod commit;
mod insert;
mod item;
mod read;
mod retry;
mod table;
mod units;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use linkmill_backend::{Change, Consistency, Item, ItemKey, Range, Result, Store};
use prometheus_client::registry::Registry;

use self::batches::Gate;
use self::clients::Clients;
pub use self::clients::{DynamoSettings, ExplicitAws};
use self::units::Units;

#[derive(Clone)]
pub struct DynamoStore {
    table: String,
    clients: Clients,
    units: Units,
    bulk_reads: Gate,
    bulk_writes: Gate,
}

impl DynamoStore {
    /// Returns once the table can be used.
    pub async fn connect(settings: DynamoSettings, registry: &mut Registry) -> Result<Self> {
        let clients = Clients::new(&settings).await?;
        table::ensure(&clients.writer, &settings.table, settings.create_table).await?;
        Ok(Self {
            table: settings.table,
            clients,
            units: Units::register(registry),
            bulk_reads: Gate::new(),
            bulk_writes: Gate::new(),
        })
    }
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, keys: &[ItemKey], consistency: Consistency) -> Result<Vec<Option<Bytes>>> {
        read::get(self, keys, consistency).await
    }

    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        insert::insert(self, &items).await
    }

    async fn commit(&self, changes: Vec<Change>) -> Result<bool> {
        commit::commit(self, changes).await
    }

    async fn range(&self, range: &Range) -> Result<Vec<Item>> {
        read::range(self, range).await
    }

    fn dump(&self) -> BoxStream<'static, Result<Item>> {
        read::dump(self.clone())
    }
}

//! Which store and which queue to use, for `serve`, `restore` and `upgrade`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use linkmill_backend::Store;
use linkmill_engine::MemoryBudget;
use linkmill_infra::{DynamoSettings, DynamoStore, StoreLimits};
use prometheus_client::registry::Registry;

use super::machine::{LEAST_MEMORY_MB, OpenFiles, usual_memory};
use crate::given;
use crate::store_folder::StoreFolder;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum StoreKind {
    Embedded,
    Dynamodb,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct StoreArgs {
    /// Where links are kept. DynamoDB is reached with the standard AWS_* variables
    #[arg(long = "store", env = "LINKMILL_STORE", default_value = "embedded", value_name = "STORE")]
    pub kind: StoreKind,
    /// The HMAC key of generated keys, 32 bytes or more [default: generated once]
    #[arg(long, env = "LINKMILL_SECRET", hide_env_values = true, value_name = "TEXT")]
    secret: Option<String>,
    /// Memory for all caches and buffers together [default: half of the machine's, and 2048 at most]
    #[arg(long, env = "LINKMILL_MEMORY_MB", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(i64::from(LEAST_MEMORY_MB)..))]
    memory_mb: Option<u32>,
    /// Memory for the embedded store's own cache [default: a 32nd of --memory-mb]
    #[arg(long, env = "LINKMILL_STORE_CACHE_MB", value_name = "N")]
    store_cache_mb: Option<u32>,
    /// The table. `serve` and `restore` make it if it is missing
    #[arg(long, env = "LINKMILL_DYNAMODB_TABLE", default_value = "linkmill", value_name = "NAME")]
    pub dynamodb_table: String,
    /// For a read-only gateway on a replica: the region in which the table is written
    #[arg(long, env = "LINKMILL_DYNAMODB_HOME_REGION", value_name = "REGION")]
    dynamodb_home_region: Option<String>,
    /// The same, as an endpoint
    #[arg(long, env = "LINKMILL_DYNAMODB_HOME_ENDPOINT", value_name = "URL")]
    dynamodb_home_endpoint: Option<String>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct QueueArgs {
    /// RabbitMQ [default: the embedded queue]
    #[arg(long, env = "LINKMILL_AMQP_URL", hide_env_values = true, value_name = "URL")]
    amqp_url: Option<String>,
    /// The prefix of queues and Redis keys. Each store needs its own
    #[arg(long, env = "LINKMILL_NAMESPACE", default_value = "linkmill", value_name = "NAME")]
    pub namespace: String,
}

impl QueueArgs {
    pub fn amqp_url(&self) -> Option<&str> {
        given(&self.amqp_url)
    }
}

/// What opening a store may do besides.
#[derive(Clone, Copy)]
struct Opening {
    creates_table: bool,
    creates_folder: bool,
    upgrades_folder: bool,
}

impl StoreArgs {
    pub fn secret(&self) -> Option<&str> {
        given(&self.secret)
    }

    pub fn memory(&self) -> MemoryBudget {
        self.memory_mb.map_or_else(usual_memory, |mebibytes| MemoryBudget(u64::from(mebibytes) << 20))
    }

    pub fn is_replica(&self) -> bool {
        given(&self.dynamodb_home_region).or(given(&self.dynamodb_home_endpoint)).is_some()
    }

    pub async fn open_to_serve(
        &self,
        data_dir: &Path,
        read_only: bool,
        registry: &mut Registry,
    ) -> Result<Arc<dyn Store>> {
        let opening = Opening { creates_table: !read_only, creates_folder: true, upgrades_folder: true };
        self.open(data_dir, opening, registry).await
    }

    pub async fn open_to_restore(&self, data_dir: &Path) -> Result<Arc<dyn Store>> {
        let opening = Opening { creates_table: true, creates_folder: true, upgrades_folder: false };
        self.open(data_dir, opening, &mut Registry::default()).await
    }

    pub async fn open_to_upgrade(&self, data_dir: &Path) -> Result<Arc<dyn Store>> {
        let opening = Opening { creates_table: false, creates_folder: false, upgrades_folder: true };
        self.open(data_dir, opening, &mut Registry::default()).await
    }

    async fn open(
        &self,
        data_dir: &Path,
        opening: Opening,
        registry: &mut Registry,
    ) -> Result<Arc<dyn Store>> {
        match self.kind {
            StoreKind::Embedded => {
                let store = self.open_folder(data_dir, opening).await;
                store.with_context(|| format!("cannot open the store in {}", data_dir.display()))
            }
            StoreKind::Dynamodb => {
                let store = self.open_table(opening, registry).await;
                store.with_context(|| format!("cannot open the DynamoDB table {}", self.dynamodb_table))
            }
        }
    }

    async fn open_folder(&self, data_dir: &Path, opening: Opening) -> Result<Arc<dyn Store>> {
        ensure!(
            opening.creates_folder || StoreFolder::exists_in(data_dir),
            "there is none: check --data-dir and --store"
        );
        let limits = StoreLimits {
            cache_bytes: self
                .store_cache_mb
                .map_or(self.memory().store_cache(), |size| u64::from(size) << 20),
            open_files: OpenFiles::of_this_process().store,
        };
        let folder = StoreFolder::lock(data_dir, limits)?;
        Ok(if opening.upgrades_folder { folder.open_upgraded().await? } else { folder.open()? })
    }

    async fn open_table(&self, opening: Opening, registry: &mut Registry) -> Result<Arc<dyn Store>> {
        let settings = DynamoSettings {
            table: self.dynamodb_table.clone(),
            create_table: opening.creates_table,
            home_region: given(&self.dynamodb_home_region).map(str::to_owned),
            home_endpoint: given(&self.dynamodb_home_endpoint).map(str::to_owned),
            explicit: None,
        };
        Ok(Arc::new(DynamoStore::connect(settings, registry).await?))
    }
}

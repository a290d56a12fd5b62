//! Which store to use, for `serve` and for `restore`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use linkmill_backend::Store;
use linkmill_infra::{DynamoSettings, DynamoStore, EmbeddedStore};
use prometheus_client::registry::Registry;

use super::config::given;
use crate::data_dir::DataDir;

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
    /// Memory for the embedded store's own cache
    #[arg(long, env = "LINKMILL_STORE_CACHE_MB", default_value_t = 128, value_name = "N")]
    store_cache_mb: u32,
    /// The table, which is made if it is missing
    #[arg(long, env = "LINKMILL_DYNAMODB_TABLE", default_value = "linkmill", value_name = "NAME")]
    dynamodb_table: String,
    /// For a read-only gateway on a replica: the region in which the table is written
    #[arg(long, env = "LINKMILL_DYNAMODB_HOME_REGION", value_name = "REGION")]
    dynamodb_home_region: Option<String>,
    /// The same, as an endpoint
    #[arg(long, env = "LINKMILL_DYNAMODB_HOME_ENDPOINT", value_name = "URL")]
    dynamodb_home_endpoint: Option<String>,
}

impl StoreArgs {
    pub fn secret(&self) -> Option<&str> {
        given(&self.secret)
    }

    pub fn is_replica(&self) -> bool {
        given(&self.dynamodb_home_region).or(given(&self.dynamodb_home_endpoint)).is_some()
    }

    pub async fn open(
        &self,
        data_dir: &Path,
        read_only: bool,
        registry: &mut Registry,
    ) -> Result<Arc<dyn Store>> {
        if self.kind == StoreKind::Embedded {
            let path = DataDir(data_dir).store()?;
            let store = EmbeddedStore::open(&path, u64::from(self.store_cache_mb) << 20);
            return Ok(Arc::new(
                store.with_context(|| format!("cannot open the store in {}", data_dir.display()))?,
            ));
        }
        let settings = DynamoSettings {
            table: self.dynamodb_table.clone(),
            create_table: !read_only,
            home_region: given(&self.dynamodb_home_region).map(str::to_owned),
            home_endpoint: given(&self.dynamodb_home_endpoint).map(str::to_owned),
            explicit: None,
        };
        let store = DynamoStore::connect(settings, registry).await;
        Ok(Arc::new(
            store.with_context(|| format!("cannot open the DynamoDB table {}", self.dynamodb_table))?,
        ))
    }
}

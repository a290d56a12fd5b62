//! A process's back ends and its roles, inside the test's own process.

use std::path::Path;
use std::sync::Arc;

use clap::Parser;
use futures_util::TryStreamExt;
use linkmill::server::{Backends, Config, Roles, ServeArgs};
use linkmill_backend::{Item, Queue, Store};
use linkmill_engine::Credentials;
use linkmill_infra::{DynamoSettings, EmbeddedQueue, EmbeddedStore, RabbitQueue, StoreLimits};
use linkmill_model::{Clock, Site};
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{ADMIN_KEY, BASE_URL, Client, SECRET, Settings};
use crate::backends::open;

/// The store that a process with these settings and this data folder uses.
pub async fn open_store(settings: &Settings, dir: &Path) -> Arc<dyn Store> {
    let Some(table) = settings.get("LINKMILL_DYNAMODB_TABLE").cloned() else {
        return Arc::new(EmbeddedStore::open(&dir.join("store"), StoreLimits::SMALL).unwrap());
    };
    Arc::new(
        open::dynamodb_with(DynamoSettings { table, ..open::dynamo_settings(&open::url("DYNAMODB")) })
            .await
            .unwrap(),
    )
}

/// The queue that a process with these settings and this store uses.
pub async fn open_queue(settings: &Settings, store: &Arc<dyn Store>) -> Arc<dyn Queue> {
    match settings.get("LINKMILL_NAMESPACE") {
        Some(namespace) => Arc::new(RabbitQueue::connect(&open::url("AMQP"), namespace).await.unwrap()),
        None => Arc::new(EmbeddedQueue::open(Arc::clone(store)).await.unwrap()),
    }
}

/// In the order of their keys.
pub async fn all_items(store: &dyn Store) -> Vec<Item> {
    let mut items: Vec<_> = store.dump().try_collect().await.unwrap();
    items.sort();
    items
}

/// From flags of `linkmill serve`. Webhooks may reach loopback.
pub fn config_of(flags: &[&str]) -> Config {
    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        args: ServeArgs,
    }
    Config::new(&Flags::parse_from([&["serve", "--webhook-allow", "127.0.0.1"], flags].concat()).args)
        .unwrap()
}

/// They end when this is dropped.
pub struct RunningRoles {
    pub api: Client,
    stop: CancellationToken,
    task: AbortOnDropHandle<()>,
}

impl RunningRoles {
    pub async fn start(config: Config, store: Arc<dyn Store>, queue: Arc<dyn Queue>, clock: Clock) -> Self {
        let backends =
            Backends { store, queue, cache: None, clock, registry: Registry::with_prefix("linkmill") };
        let (site, credentials) =
            (Site::parse(BASE_URL).unwrap(), Credentials::new(SECRET, ADMIN_KEY).unwrap());
        let stop = CancellationToken::new();
        let roles = Roles::new(config, site, credentials, backends, stop.clone()).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let api = Client::new(&format!("http://{}", listener.local_addr().unwrap()));
        let run = async { roles.run(listener, &tokio::runtime::Handle::current()).await.unwrap() };
        Self { api, stop, task: AbortOnDropHandle::new(tokio::spawn(run)) }
    }

    /// As on SIGTERM. It closes the queue.
    pub async fn stop(self) {
        self.stop.cancel();
        self.task.await.unwrap();
    }
}

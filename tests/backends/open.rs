//! Each test gets a folder, a table or a prefix of its own.

use std::path::Path;
use std::sync::Arc;

use linkmill_infra::{
    DynamoSettings, DynamoStore, EmbeddedQueue, EmbeddedStore, ExplicitAws, RabbitQueue, RedisCache,
    StoreLimits,
};
use prometheus_client::registry::Registry;
use url::Url;

/// The address in `LINKMILL_TEST_{service}_URL`.
pub fn url(service: &str) -> String {
    linkmill::install_tls_provider();
    std::env::var(format!("LINKMILL_TEST_{service}_URL")).expect("run this through scripts/with-services")
}

pub fn with_password(url: &str, password: Option<&str>) -> String {
    let mut url = Url::parse(url).unwrap();
    url.set_password(password).unwrap();
    url.into()
}

pub fn new_name() -> String {
    format!("test-{:016x}", fastrand::u64(..))
}

pub fn dynamo_settings(endpoint: &str) -> DynamoSettings {
    let explicit = ExplicitAws {
        endpoint: endpoint.to_owned(),
        region: "us-east-1".to_owned(),
        access_key: "test".to_owned(),
        secret_key: "test".to_owned(),
    };
    DynamoSettings {
        table: new_name(),
        create_table: true,
        home_region: None,
        home_endpoint: None,
        explicit: Some(explicit),
    }
}

pub async fn dynamodb_with(settings: DynamoSettings) -> linkmill_backend::Result<DynamoStore> {
    DynamoStore::connect(settings, &mut Registry::default()).await
}

pub async fn dynamodb() -> DynamoStore {
    dynamodb_with(dynamo_settings(&url("DYNAMODB"))).await.unwrap()
}

pub async fn rabbitmq() -> RabbitQueue {
    RabbitQueue::connect(&url("AMQP"), &new_name()).await.unwrap()
}

pub async fn redis() -> RedisCache {
    RedisCache::connect(&url("REDIS"), &new_name()).await.unwrap()
}

pub async fn embedded_store(folder: &Path) -> EmbeddedStore {
    EmbeddedStore::open(folder, StoreLimits::SMALL).unwrap()
}

pub async fn embedded_queue(folder: &Path) -> EmbeddedQueue {
    EmbeddedQueue::open(Arc::new(embedded_store(folder).await)).await.unwrap()
}

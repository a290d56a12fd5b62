//! Where requests go, and how long they may take.

use std::time::Duration;

use aws_config::SdkConfig;
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::timeout::TimeoutConfig;
use aws_sdk_dynamodb::config::{
    BehaviorVersion, Builder, Credentials, Region, SharedCredentialsProvider, SharedHttpClient,
};
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use linkmill_backend::{Consistency, Result};

use crate::reconnect::misconfigured;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// The time until the answer begins. It is short for reads, since a redirect may be waiting.
const READ_TIMEOUT: Duration = Duration::from_millis(2500);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// The time until the answer ends, which can be 16 MB later.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct DynamoSettings {
    pub table: String,
    pub create_table: bool,
    /// With a home region or endpoint, only eventually consistent reads go to the ordinary one.
    pub home_region: Option<String>,
    pub home_endpoint: Option<String>,
    /// Takes the place of the standard `AWS_*` chain, and of the proxy variables.
    pub explicit: Option<ExplicitAws>,
}

#[derive(Clone)]
pub struct ExplicitAws {
    pub endpoint: String,
    pub region: String,
    pub access_key: String,
    pub secret_key: String,
}

#[derive(Clone)]
pub struct Clients {
    pub writer: Client,
    home_reader: Client,
    near_reader: Client,
}

impl Clients {
    pub async fn new(settings: &DynamoSettings) -> Result<Self> {
        let shared = load(settings.explicit.clone()).await;
        if shared.region().is_none() {
            return Err(misconfigured("DynamoDB needs a region: set AWS_REGION"));
        }
        let near = Builder::from(&shared);
        let mut home = near.clone();
        if let Some(region) = &settings.home_region {
            home = home.region(Region::new(region.clone()));
        }
        if let Some(endpoint) = &settings.home_endpoint {
            home = home.endpoint_url(endpoint);
        }
        Ok(Self {
            writer: client(home.clone(), WRITE_TIMEOUT),
            home_reader: client(home, READ_TIMEOUT),
            near_reader: client(near, READ_TIMEOUT),
        })
    }

    pub fn reader(&self, consistency: Consistency) -> &Client {
        match consistency {
            Consistency::Serializable | Consistency::Strong => &self.home_reader,
            Consistency::Eventual => &self.near_reader,
        }
    }
}

/// The SDK's own client would need aws-lc, which is slow to build.
fn http_client(proxies: ProxyConfig) -> SharedHttpClient {
    aws_smithy_http_client::Builder::new().build_with_connector_fn(move |timeouts, runtime| {
        let mut connector = Connector::builder().tls_provider(Provider::Rustls(CryptoMode::Ring));
        connector.set_connector_settings(timeouts.cloned());
        connector.set_sleep_impl(runtime.and_then(|runtime| runtime.sleep_impl()));
        connector.proxy_config(proxies.clone()).build()
    })
}

async fn load(explicit: Option<ExplicitAws>) -> SdkConfig {
    let Some(ExplicitAws { endpoint, region, access_key, secret_key }) = explicit else {
        let http = http_client(ProxyConfig::from_env());
        return aws_config::defaults(BehaviorVersion::latest()).http_client(http).load().await;
    };
    let credentials = Credentials::new(access_key, secret_key, None, None, "settings");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .http_client(http_client(ProxyConfig::disabled()))
        .endpoint_url(endpoint)
        .region(Region::new(region))
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .build()
}

fn client(config: Builder, answer_timeout: Duration) -> Client {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(answer_timeout)
        .operation_timeout(REQUEST_TIMEOUT)
        .build();
    // The SDK's retries would hide that an earlier try may have been applied.
    Client::from_conf(config.timeout_config(timeouts).retry_config(RetryConfig::disabled()).build())
}

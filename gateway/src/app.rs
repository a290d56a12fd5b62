//! What all requests share.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use linkmill_backend::Rate;
use linkmill_files::InputLimits;
use linkmill_model::Secret;
use linkmill_model::team::ApiKey;
use linkmill_model::webhook::AddressPolicy;
use linkmill_store::{Bus, Db, DirectoryCache};
use prometheus_client::registry::Registry;
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::api::{KeyCache, Slots};
use crate::clicks::{AgentCache, ClickBuffer};
use crate::health::Health;
use crate::limiter::Limiter;
use crate::metrics::Metrics;
use crate::redirect::LinkCache;
use crate::waiters::Waiters;

pub struct Settings {
    pub service: Service,
    pub cache_bytes: u64,
    pub trusted_proxies: Vec<IpNet>,
    pub country_header: Option<http::HeaderName>,
    pub geoip: Option<GeoIp>,
    /// For each public address, if there is a limit.
    pub redirect_rate: Option<Rate>,
    pub webhook_addresses: AddressPolicy,
    pub job_limits: InputLimits,
    /// Queued messages beyond which new jobs are refused.
    pub max_backlog: u64,
    pub max_connections: usize,
    pub idle_timeout: Duration,
    /// How long to go on serving, while not ready, after being told to stop.
    pub drain_delay: Duration,
    /// How long the process then has to finish. Requests in hand get half of it.
    pub drain_timeout: Duration,
}

pub type GeoIp = maxminddb::Reader<Vec<u8>>;

pub struct Credentials {
    pub secret: Secret,
    /// The same as text, for backups.
    pub(crate) secret_text: SecretString,
    pub(crate) admin_key_hash: [u8; 32],
}

impl Credentials {
    pub const ADMIN_KEY_BYTES: usize = 16;

    /// `None` if either is too short.
    pub fn new(secret: &str, admin_key: &str) -> Option<Self> {
        let admin_key_hash =
            (admin_key.len() >= Self::ADMIN_KEY_BYTES).then(|| ApiKey::hash_of(admin_key))?;
        Some(Self { secret: Secret::new(secret)?, secret_text: secret.into(), admin_key_hash })
    }
}

/// What a process answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Everything,
    /// Redirects and reads, and changes no record.
    ReadOnly,
    /// Redirects from a replica of the store, and reads. It still spends `maxClicks`, at home.
    Replica,
    /// Only health and metrics, in a process that is not a gateway.
    Operations,
}

pub struct App {
    pub settings: Settings,
    pub credentials: Credentials,
    pub db: Db,
    pub bus: Bus,
    pub directory: Arc<DirectoryCache>,
    pub links: LinkCache,
    pub clicks: ClickBuffer,
    pub agents: AgentCache,
    pub limiter: Limiter,
    pub api_keys: KeyCache,
    pub slots: Slots,
    pub waiters: Waiters,
    pub health: Health,
    pub metrics: Metrics,
    pub registry: Registry,
    /// Canceled when the process has been told to stop.
    pub stopping: CancellationToken,
}

/// The other end of a connection.
#[derive(Clone, Copy)]
pub struct Peer {
    pub address: IpAddr,
    pub is_trusted_proxy: bool,
    /// Tells connections apart.
    pub number: usize,
}

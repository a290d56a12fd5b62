use std::time::Duration;

use ipnet::IpNet;
use linkmill_backend::Rate;

pub struct GatewaySettings {
    pub serves: Serves,
    pub cache_bytes: u64,
    pub trusted_proxies: Vec<IpNet>,
    pub country_header: Option<http::HeaderName>,
    /// Whose pages may call the API.
    pub cors_origins: Vec<http::HeaderValue>,
    /// The company's, for signing in.
    pub provider: Option<crate::Provider>,
    pub geoip: Option<GeoIp>,
    /// For each public address, if there is a limit.
    pub redirect_rate: Option<Rate>,
    pub max_connections: usize,
    /// Connections past that limit that are being told so. Any more are just closed.
    pub max_refusals: usize,
    pub idle_timeout: Duration,
    /// How long to go on serving, while not ready, after being told to stop.
    pub drain_delay: Duration,
    /// How long the process then has to finish. Requests in hand get half of it.
    pub drain_timeout: Duration,
}

pub type GeoIp = maxminddb::Reader<Vec<u8>>;

/// What a process answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Serves {
    Everything,
    /// Only health and metrics, in a process that is a worker or a notifier.
    Operations,
}

//! Checking the settings. Every bad one is reported, all at once.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use linkmill_backend::Rate;
use linkmill_engine::{Credentials, EngineSettings, StoreMode};
use linkmill_files::InputLimits;
use linkmill_gateway::{GatewaySettings, Serves};
use linkmill_model::rows::Rows;
use linkmill_model::webhook::AddressPolicy;
use linkmill_model::{AllowedSchemes, KeyMaker, Secret, Site, limits};
use reqwest::Url;
use reqwest::header::HeaderValue;
use tracing_subscriber::EnvFilter;

use super::args::ServeArgs;
use super::machine::OpenFiles;
use super::store_args::StoreKind;
use crate::given;

const YEAR_SECONDS: u64 = 365 * 86_400;
const USUAL_CONNECTIONS: usize = 20_000;

#[derive(Debug, Default, thiserror::Error)]
#[error("the settings cannot be used:\n  {}", .0.join("\n  "))]
pub struct BadSettings(Vec<String>);

pub struct Config {
    pub listen: SocketAddr,
    /// `None` until the port is known.
    pub site: Option<Site>,
    pub allowed_schemes: AllowedSchemes,
    pub has_worker: bool,
    pub has_notifier: bool,
    pub webhook_connections: usize,
    pub engine: EngineSettings,
    pub gateway: GatewaySettings,
}

impl BadSettings {
    fn require(&mut self, holds: bool, problem: &str) {
        self.0.extend((!holds).then(|| problem.to_owned()));
    }

    fn take<T>(&mut self, name: &str, parsed: Result<T, impl Display>) -> Option<T> {
        parsed.map_err(|why| self.0.push(format!("LINKMILL_{name}: {why}"))).ok()
    }

    fn number<T: FromStr + PartialOrd + Display + Copy>(
        &mut self,
        name: &str,
        text: &str,
        range: RangeInclusive<T>,
    ) -> T {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        let why = || format!("{text:?} is not a whole number from {} to {}", range.start(), range.end());
        self.take(name, number.ok_or_else(why)).unwrap_or(*range.start())
    }

    fn seconds(&mut self, name: &str, text: &str, least: u64) -> Duration {
        Duration::from_secs(self.number(name, text, least..=100 * YEAR_SECONDS))
    }

    fn networks(&mut self, name: &str, list: &Option<String>) -> Vec<IpNet> {
        let network = |text: &str| {
            let parsed = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| format!("{text:?} is not a network such as 10.0.0.0/8"))
        };
        entries(list).filter_map(|text| self.take(name, network(text))).collect()
    }
}

fn entries(list: &Option<String>) -> impl Iterator<Item = &str> {
    given(list).unwrap_or("").split([',', ' ']).filter(|text| !text.is_empty())
}

fn rate(text: &str) -> Result<Rate, String> {
    let parse = || {
        let (count, unit) = text.split_once('/')?;
        let seconds = match unit.trim() {
            "s" | "sec" | "second" => 1,
            "m" | "min" | "minute" => 60,
            "h" | "hour" => 3600,
            "d" | "day" => 86_400,
            _ => return None,
        };
        Some(Rate::per(count.trim().parse().ok().filter(|count| *count > 0)?, Duration::from_secs(seconds)))
    };
    parse().ok_or_else(|| format!("{text:?} is not a rate such as 5/s, 10/min or 100/hour"))
}

/// As a browser writes it.
fn origin(text: &str) -> Result<HeaderValue, String> {
    let is_whole = |url: &Url| url.path() == "/" && !text.contains('*') && url.origin().is_tuple();
    let origin = Url::parse(text)
        .ok()
        .filter(is_whole)
        .and_then(|url| url.origin().ascii_serialization().parse().ok());
    origin.ok_or_else(|| format!("{text:?} is not an origin such as https://crm.example.com"))
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let address = text.to_socket_addrs().ok().and_then(|mut found| found.next());
    address.ok_or_else(|| format!("{text:?} is not an address such as 127.0.0.1:8080"))
}

impl Config {
    pub fn new(args: &ServeArgs) -> Result<Self, BadSettings> {
        let mut bad = BadSettings::default();
        let roles: Vec<_> = args.roles.split(',').map(str::trim).collect();
        let has = |role| roles.contains(&role);
        let are_known = roles.iter().all(|role| ["gateway", "worker", "notifier"].contains(role));
        bad.require(are_known, "LINKMILL_ROLES: the roles are gateway, worker and notifier");
        let serves = if has("gateway") { Serves::Everything } else { Serves::Operations };
        let listen = bad.take("LISTEN", address(&args.listen));
        let files = OpenFiles::of_this_process();
        let gateway = gateway_settings(args, serves, files, &mut bad);
        let site = given(&args.base_url).and_then(|url| bad.take("BASE_URL", Site::parse(url)));
        let allowed_schemes = given(&args.allow_schemes)
            .and_then(|list| bad.take("ALLOW_SCHEMES", AllowedSchemes::parse(list)));
        let engine = engine_settings(args, &mut bad);
        bad.take("LOG", EnvFilter::try_new(&args.log));
        bad.require(
            ["text", "json"].contains(&args.log_format.as_str()),
            "LINKMILL_LOG_FORMAT: the formats are text and json",
        );
        bad.require(
            args.store.secret().is_none_or(|text| Secret::new(text).is_some()),
            "LINKMILL_SECRET: it must have 32 bytes or more",
        );
        let is_fit = |key: &str| {
            key.len() >= Credentials::ADMIN_KEY_BYTES && key.bytes().all(|byte| byte.is_ascii_graphic())
        };
        bad.require(
            given(&args.admin_key).is_none_or(is_fit),
            "LINKMILL_ADMIN_KEY: it must have 16 or more ASCII characters, and no space",
        );

        bad.require(
            !args.read_only || has("gateway"),
            "--read-only is for gateways, and LINKMILL_ROLES has none",
        );
        bad.require(
            args.read_only || !args.store.is_replica(),
            "a gateway on a replica must be started with --read-only",
        );
        check_store(args, has("gateway") && (has("worker") || args.read_only), &mut bad);

        let (has_worker, has_notifier) =
            (has("worker") && !args.read_only, has("notifier") && !args.read_only);
        match listen.filter(|_| bad.0.is_empty()) {
            Some(listen) => Ok(Self {
                listen,
                site,
                allowed_schemes: allowed_schemes.unwrap_or_default(),
                has_worker,
                has_notifier,
                webhook_connections: files.webhooks,
                engine,
                gateway,
            }),
            None => Err(bad),
        }
    }
}

fn check_store(args: &ServeArgs, works_alone: bool, bad: &mut BadSettings) {
    if args.store.kind == StoreKind::Embedded {
        bad.require(works_alone, "only one process can open the embedded store, so LINKMILL_ROLES must have both gateway and worker");
        bad.require(!args.store.is_replica(), "a home region or endpoint needs LINKMILL_STORE=dynamodb");
        return;
    }
    let shared = [
        ("BASE_URL", given(&args.base_url)),
        ("SECRET", args.store.secret()),
        ("ADMIN_KEY", given(&args.admin_key)),
        ("AMQP_URL", args.queue.amqp_url()),
    ];
    for (name, value) in shared {
        bad.require(
            value.is_some(),
            &format!("LINKMILL_{name} is needed with DynamoDB, since all processes must share it"),
        );
    }
}

fn engine_settings(args: &ServeArgs, bad: &mut BadSettings) -> EngineSettings {
    EngineSettings {
        store_name: args.store.dynamodb_table.clone(),
        store_mode: match args.read_only {
            false => StoreMode::ReadWrite,
            true if args.store.is_replica() => StoreMode::Replica,
            true => StoreMode::ReadOnly,
        },
        key_length: given(&args.key_length).map(|text| bad.number("KEY_LENGTH", text, KeyMaker::LENGTHS)),
        retention: bad.seconds("RETENTION_SECONDS", &args.retention_seconds, 1),
        click_retention: Duration::from_hours(
            24 * bad.number("CLICK_RETENTION_DAYS", &args.click_retention_days, 1..=36_500),
        ),
        folding: linkmill_engine::Folding::within(args.store.memory().click_log_tail()),
        webhook_addresses: AddressPolicy { allowed: bad.networks("WEBHOOK_ALLOW", &args.webhook_allow) },
        job_limits: InputLimits {
            rows: bad.number("MAX_ROWS", &args.max_rows, 1..=5 * limits::JOB_ROWS),
            bytes: bad.number("MAX_JOB_BYTES", &args.max_job_bytes, 1..=4 * limits::JOB_BYTES),
            chunk_rows: Rows::MAX_ROWS,
        },
        memory: args.store.memory(),
        max_backlog: bad.number("MAX_BACKLOG", &args.max_backlog, 1..=1_000_000_000),
    }
}

fn gateway_settings(
    args: &ServeArgs,
    serves: Serves,
    files: OpenFiles,
    bad: &mut BadSettings,
) -> GatewaySettings {
    let trusted_proxies = bad.networks("TRUSTED_PROXIES", &args.trusted_proxies);
    let country_header =
        given(&args.country_header).and_then(|name| bad.take("COUNTRY_HEADER", name.parse()));
    bad.require(
        country_header.is_none() || !trusted_proxies.is_empty(),
        "LINKMILL_COUNTRY_HEADER is believed only from LINKMILL_TRUSTED_PROXIES, which is empty",
    );
    let memory = args.store.memory();
    let connections = given(&args.max_connections)
        .map_or(USUAL_CONNECTIONS.min(memory.connections()), |text| {
            bad.number("MAX_CONNECTIONS", text, 1..=10_000_000)
        });
    GatewaySettings {
        serves,
        cache_bytes: given(&args.cache_mb)
            .map_or(memory.link_cache(), |text| bad.number("CACHE_MB", text, 1..=1 << 20) << 20),
        trusted_proxies,
        country_header,
        cors_origins: entries(&args.cors_origins)
            .filter_map(|text| bad.take("CORS_ORIGINS", origin(text)))
            .collect(),
        geoip: args
            .geoip_file
            .as_ref()
            .and_then(|path| bad.take("GEOIP_FILE", linkmill_gateway::GeoIp::open_readfile(path))),
        redirect_rate: given(&args.redirect_limit).and_then(|text| bad.take("REDIRECT_LIMIT", rate(text))),
        max_connections: connections.min(files.connections),
        max_refusals: files.refusals,
        idle_timeout: bad.seconds("IDLE_SECONDS", &args.idle_seconds, 1),
        drain_delay: bad.seconds("DRAIN_DELAY_SECONDS", &args.drain_delay_seconds, 0),
        drain_timeout: bad.seconds("DRAIN_SECONDS", &args.drain_seconds, 1),
    }
}

//! Checking the settings. Every bad one is reported, all at once.

use std::net::SocketAddr;
use std::time::Duration;

use linkmill_engine::{Credentials, EngineSettings, StoreMode};
use linkmill_files::InputLimits;
use linkmill_gateway::{GatewaySettings, Provider, Serves};
use linkmill_model::rows::Rows;
use linkmill_model::webhook::AddressPolicy;
use linkmill_model::{AllowedSchemes, KeyMaker, Secret, Site, host_of, limits};
use tracing_subscriber::EnvFilter;

use super::args::ServeArgs;
use super::daily_backups::BackupFolder;
use super::machine::OpenFiles;
use super::store_args::StoreKind;
use super::values::{BadSettings, address, entries, origin, rate};
use crate::given;

const USUAL_CONNECTIONS: usize = 20_000;

pub struct Config {
    pub listen: SocketAddr,
    /// `None` until the port is known.
    pub site: Option<Site>,
    pub allowed_schemes: AllowedSchemes,
    pub admin_site: Option<Site>,
    pub backups: Option<BackupFolder>,
    pub has_worker: bool,
    pub has_notifier: bool,
    pub webhook_connections: usize,
    pub engine: EngineSettings,
    pub gateway: GatewaySettings,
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
        let admin_site = given(&args.admin_url).and_then(|url| bad.take("ADMIN_URL", Site::parse(url)));
        let differs_only_in_port = |(site, admin): (&Site, &Site)| {
            site.host() != admin.host() && host_of(site.host().as_str()).0 == host_of(admin.host().as_str()).0
        };
        bad.require(
            !site.as_ref().zip(admin_site.as_ref()).is_some_and(differs_only_in_port),
            "LINKMILL_ADMIN_URL needs a host of its own: another port on the base URL's host keeps nobody out",
        );
        let keep = bad.number("BACKUP_KEEP", &args.backup_keep, 1..=10_000);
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
        match listen.filter(|_| bad.is_empty()) {
            Some(listen) => Ok(Self {
                listen,
                site,
                allowed_schemes: allowed_schemes.unwrap_or_default(),
                admin_site,
                backups: args.backup_dir.clone().map(|path| BackupFolder { path, keep }),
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

fn provider(args: &ServeArgs, bad: &mut BadSettings) -> Option<Provider> {
    match [&args.oidc_issuer, &args.oidc_client_id, &args.oidc_client_secret].map(given) {
        [None, None, None] => None,
        [Some(issuer), Some(id), secret] => bad.take("OIDC_ISSUER", Provider::new(issuer, id, secret)),
        _ => {
            bad.require(
                false,
                "signing in through a provider needs both LINKMILL_OIDC_ISSUER and LINKMILL_OIDC_CLIENT_ID",
            );
            None
        }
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
        provider: provider(args, bad),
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

//! The settings of `linkmill serve`, as they are given. `config` checks them.

use std::path::PathBuf;

use linkmill_model::limits;

use super::store_args::{QueueArgs, StoreArgs};

const EXAMPLES: &str = "\
Examples:
  linkmill serve
  linkmill serve --listen 0.0.0.0:8080 --base-url https://go.example.com
  linkmill serve --store dynamodb --roles worker    (with the variables that docs/cluster.md lists)";

/// Values are taken as text, so that all the bad ones can be reported at once.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, about = None, long_about = None)]
pub struct ServeArgs {
    /// The address to serve
    #[arg(long, env = "LINKMILL_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    pub listen: String,
    /// The start of short URLs [default: http:// and the listen address]
    #[arg(long, env = "LINKMILL_BASE_URL", value_name = "URL")]
    pub base_url: Option<String>,
    /// Serve the console and the API only here, and on loopback, such as https://admin.example.com
    #[arg(long, env = "LINKMILL_ADMIN_URL", value_name = "URL")]
    pub admin_url: Option<String>,
    /// The roles of this process
    #[arg(long, env = "LINKMILL_ROLES", default_value = "gateway,worker,notifier")]
    pub roles: String,
    /// Only redirect and read
    #[arg(long, env = "LINKMILL_READ_ONLY", value_parser = clap::builder::BoolishValueParser::new())]
    pub read_only: bool,
    /// The API key with every right, 16 bytes or more [default: generated once]
    #[arg(long, env = "LINKMILL_ADMIN_KEY", hide_env_values = true, value_name = "KEY")]
    pub admin_key: Option<String>,
    /// The length of generated keys, 4 to 9 [default: the store's; at first 7]
    #[arg(long, env = "LINKMILL_KEY_LENGTH", value_name = "N")]
    pub key_length: Option<String>,
    #[command(flatten)]
    pub store: StoreArgs,
    #[command(flatten)]
    pub queue: QueueArgs,
    /// Redis or Valkey, as a shared cache and for shared rate limits
    #[arg(long, env = "LINKMILL_REDIS_URL", hide_env_values = true, value_name = "URL")]
    pub redis_url: Option<String>,

    /// Networks whose X-Forwarded-For and country header are believed, such as 10.0.0.0/8
    #[arg(
        long,
        env = "LINKMILL_TRUSTED_PROXIES",
        value_name = "CIDRS",
        help_heading = "Visitors and webhooks"
    )]
    pub trusted_proxies: Option<String>,
    /// The header in which a trusted proxy names the visitor's country
    #[arg(
        long,
        env = "LINKMILL_COUNTRY_HEADER",
        value_name = "NAME",
        help_heading = "Visitors and webhooks"
    )]
    pub country_header: Option<String>,
    /// A MaxMind-format file to look countries up in
    #[arg(long, env = "LINKMILL_GEOIP_FILE", value_name = "FILE", help_heading = "Visitors and webhooks")]
    pub geoip_file: Option<PathBuf>,
    /// Networks that webhooks may reach although they are not public
    #[arg(
        long,
        env = "LINKMILL_WEBHOOK_ALLOW",
        value_name = "CIDRS",
        help_heading = "Visitors and webhooks"
    )]
    pub webhook_allow: Option<String>,
    /// Schemes that destinations may have besides http and https, or none [default: mailto,tel,sms]
    #[arg(
        long,
        env = "LINKMILL_ALLOW_SCHEMES",
        value_name = "SCHEMES",
        help_heading = "Visitors and webhooks"
    )]
    pub allow_schemes: Option<String>,
    /// Origins whose pages may call the API with a key, such as https://crm.example.com
    #[arg(
        long,
        env = "LINKMILL_CORS_ORIGINS",
        value_name = "ORIGINS",
        help_heading = "Visitors and webhooks"
    )]
    pub cors_origins: Option<String>,

    /// The company's OpenID Connect provider, such as https://accounts.google.com
    #[arg(long, env = "LINKMILL_OIDC_ISSUER", value_name = "URL", help_heading = "Signing in")]
    pub oidc_issuer: Option<String>,
    /// This server's client id there
    #[arg(long, env = "LINKMILL_OIDC_CLIENT_ID", value_name = "ID", help_heading = "Signing in")]
    pub oidc_client_id: Option<String>,
    /// Its client secret, if it has one
    #[arg(
        long,
        env = "LINKMILL_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        help_heading = "Signing in"
    )]
    pub oidc_client_secret: Option<String>,

    /// A limit on all redirects for each public address, such as 10/min
    #[arg(long, env = "LINKMILL_REDIRECT_LIMIT", value_name = "RATE", help_heading = "Limits")]
    pub redirect_limit: Option<String>,
    /// Memory for cached links; a million take about 300 [default: nearly a quarter of --memory-mb]
    #[arg(long, env = "LINKMILL_CACHE_MB", value_name = "N", help_heading = "Limits")]
    pub cache_mb: Option<String>,
    /// Rows in a job
    #[arg(
        long,
        env = "LINKMILL_MAX_ROWS",
        default_value_t = limits::JOB_ROWS.to_string(),
        value_name = "N",
        help_heading = "Limits"
    )]
    pub max_rows: String,
    /// A job's size, unpacked
    #[arg(
        long,
        env = "LINKMILL_MAX_JOB_BYTES",
        default_value_t = limits::JOB_BYTES.to_string(),
        value_name = "N",
        help_heading = "Limits"
    )]
    pub max_job_bytes: String,
    /// Queued chunks, or single links, at which new ones are refused
    #[arg(
        long,
        env = "LINKMILL_MAX_BACKLOG",
        default_value = "100000",
        value_name = "N",
        help_heading = "Limits"
    )]
    pub max_backlog: String,
    /// Open connections [default: 20000, or as many as the memory allows]
    #[arg(long, env = "LINKMILL_MAX_CONNECTIONS", value_name = "N", help_heading = "Limits")]
    pub max_connections: Option<String>,
    /// How long a client may be idle or stalled
    #[arg(
        long,
        env = "LINKMILL_IDLE_SECONDS",
        default_value = "75",
        value_name = "N",
        help_heading = "Limits"
    )]
    pub idle_seconds: String,
    /// How long ended jobs and webhook deliveries are kept
    #[arg(
        long,
        env = "LINKMILL_RETENTION_SECONDS",
        default_value = "2592000",
        value_name = "N",
        help_heading = "Limits"
    )]
    pub retention_seconds: String,
    /// How long single clicks and conversions are kept. Totals stay
    #[arg(
        long,
        env = "LINKMILL_CLICK_RETENTION_DAYS",
        default_value = "400",
        value_name = "N",
        help_heading = "Limits"
    )]
    pub click_retention_days: String,

    /// A folder that gets a backup every day
    #[arg(long, env = "LINKMILL_BACKUP_DIR", value_name = "DIR", help_heading = "Operation")]
    pub backup_dir: Option<PathBuf>,
    /// How many of those to keep
    #[arg(
        long,
        env = "LINKMILL_BACKUP_KEEP",
        default_value = "14",
        value_name = "N",
        help_heading = "Operation"
    )]
    pub backup_keep: String,
    /// How long to go on serving, while not ready, after SIGTERM
    #[arg(
        long,
        env = "LINKMILL_DRAIN_DELAY_SECONDS",
        default_value = "0",
        value_name = "N",
        help_heading = "Operation"
    )]
    pub drain_delay_seconds: String,
    /// How long the work in hand then has to finish
    #[arg(
        long,
        env = "LINKMILL_DRAIN_SECONDS",
        default_value = "20",
        value_name = "N",
        help_heading = "Operation"
    )]
    pub drain_seconds: String,
    /// What to log; linkmill=debug adds a line for each API request
    #[arg(
        long,
        env = "LINKMILL_LOG",
        default_value = "warn,linkmill=info",
        value_name = "FILTER",
        help_heading = "Operation"
    )]
    pub log: String,
    /// text or json
    #[arg(
        long,
        env = "LINKMILL_LOG_FORMAT",
        default_value = "text",
        value_name = "FORMAT",
        help_heading = "Operation"
    )]
    pub log_format: String,
}

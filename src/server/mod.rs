//! `linkmill serve`.

mod args;
mod config;
mod daily_backups;
mod machine;
mod roles;
mod store_args;
mod values;

use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use linkmill_backend::{Queue, SharedCache};
use linkmill_engine::{Credentials, Engine};
use linkmill_gateway::Serves;
use linkmill_infra::{EmbeddedQueue, RabbitQueue, RedisCache};
use linkmill_model::{Clock, Site};
use linkmill_store::Db;
use linkmill_store::format::{StoreState, state_of};
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

pub use args::ServeArgs;
pub use config::Config;
pub use roles::{Backends, Roles};
pub(crate) use store_args::{QueueArgs, StoreArgs};
pub use values::BadSettings;

use crate::data_dir::{self, DataDir};
use crate::given;

pub(crate) async fn serve(args: ServeArgs, data_dir: &Path) -> Result<()> {
    let config = Config::new(&args)?;
    init_logging(&args.log, args.log_format == "json");
    let listener = listen(config.listen).with_context(|| {
        format!("cannot listen on {}: choose another address with --listen", config.listen)
    })?;
    let address = listener.local_addr()?;
    let url = local_url(address);
    let site = config.site.clone().map_or_else(|| Site::parse(&url), Ok).map_err(|why| anyhow!(why))?;
    if config.site.is_none() && address.ip().is_unspecified() {
        tracing::warn!(
            "short URLs begin with {url}, which works only on this machine: set LINKMILL_BASE_URL"
        );
    }
    // With an admin URL, the API does not answer under any other address than a loopback one.
    let is_local = address.ip().is_loopback() || address.ip().is_unspecified();
    let url = config.admin_site.as_ref().filter(|_| !is_local).map_or(url, Site::base_url);
    let (memory_mb, connections) = (config.engine.memory.0 >> 20, config.gateway.max_connections);
    let backends = open_backends(&args, data_dir).await?;
    let credentials = credentials(&args, &Db::new(Arc::clone(&backends.store)), &DataDir(data_dir)).await?;
    let _in_use = DataDir(data_dir).mark_admin_key_in_use();
    let has_console = config.gateway.serves == Serves::Everything && !args.read_only;

    let (stop, interrupted) = (CancellationToken::new(), crate::interrupted()?);
    let roles = Roles::new(config, site.clone(), credentials, backends, stop.clone()).await?;
    let first_link = if has_console { first_link(&roles.engine).await } else { None };
    if data_dir.is_dir()
        && let Err(error) = DataDir(data_dir).write(data_dir::URL, &url)
    {
        tracing::warn!("client commands will need LINKMILL_URL: {error:#}");
    }
    tracing::info!(%address, base_url = site.base_url(), roles = args.roles, read_only = args.read_only, memory_mb, connections, "serving");
    if has_console && args.log_format == "text" {
        print_next_steps(&args, &url, &roles.engine.config().peek().site, first_link, data_dir);
    } else if let Some(link) = first_link {
        tracing::info!(link, "open this link to become the operator");
    }

    let background =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("background").build()?;
    let unpublished = roles.unpublished_clicks();
    let signals = async {
        interrupted.await;
        tracing::info!("stopping; a second signal stops at once");
        stop.cancel();
        crate::interrupted()?.await;
        bail!("stopped at once, and lost {} clicks", unpublished.count())
    };
    let done = tokio::select! {
        done = roles.run(listener, background.handle()) => done,
        forced = signals => forced,
    };
    background.shutdown_background();
    done
}

pub(crate) fn init_logging(filter: &str, as_json: bool) {
    let logs = tracing_subscriber::fmt().with_env_filter(EnvFilter::new(filter)).with_writer(io::stderr);
    if as_json {
        logs.json().flatten_event(true).with_span_list(false).init();
    } else {
        logs.with_ansi(io::stderr().is_terminal()).with_target(false).init();
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    // A campaign's visitors come all at once.
    socket.listen(8192)
}

async fn open_backends(args: &ServeArgs, data_dir: &Path) -> Result<Backends> {
    let mut registry = Registry::with_prefix("linkmill");
    let store = args.store.open_to_serve(data_dir, args.read_only, &mut registry).await?;
    let queue: Arc<dyn Queue> = match args.queue.amqp_url() {
        Some(url) => Arc::new(
            RabbitQueue::connect(url, &args.queue.namespace).await.context("cannot use LINKMILL_AMQP_URL")?,
        ),
        None => Arc::new(EmbeddedQueue::open(Arc::clone(&store)).await?),
    };
    let cache: Option<Arc<dyn SharedCache>> = match given(&args.redis_url) {
        Some(url) => Some(Arc::new(
            RedisCache::connect(url, &args.queue.namespace).await.context("cannot use LINKMILL_REDIS_URL")?,
        )),
        None => None,
    };
    Ok(Backends { store, queue, cache, clock: Clock::system(), registry })
}

async fn credentials(args: &ServeArgs, db: &Db, dir: &DataDir<'_>) -> Result<Credentials> {
    let secret = match args.store.secret() {
        Some(secret) => secret.to_owned(),
        // A new secret could never be the right one for a store that is in use.
        None if state_of(db).await? != StoreState::Empty => dir
            .read(data_dir::SECRET)?
            .context("this store was set up with a secret that is not in its folder: set LINKMILL_SECRET")?,
        None => dir.read_or_generate(data_dir::SECRET)?,
    };
    let admin_key = given(&args.admin_key)
        .map_or_else(|| dir.read_or_generate(data_dir::ADMIN_KEY), |key| Ok(key.to_owned()))?;
    Credentials::new(&secret, &admin_key)
        .context("the secret or the admin key in the data folder is too short")
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

/// A server must start without it, as on a full disk.
async fn first_link(engine: &Engine) -> Option<String> {
    let made = engine.invitations().create_first().await;
    made.inspect_err(|error| tracing::warn!(%error, "could not make the first operator's link")).ok()??.url
}

fn print_next_steps(args: &ServeArgs, url: &str, site: &Site, first_link: Option<String>, data_dir: &Path) {
    let key = match given(&args.admin_key) {
        Some(_) => "the value of LINKMILL_ADMIN_KEY".to_owned(),
        None => format!("in {}", data_dir.join(data_dir::ADMIN_KEY).display()),
    };
    let is_usual = data_dir == Path::new(crate::client::DEFAULT_DATA_DIR) || !data_dir.is_dir();
    let flag = if is_usual { String::new() } else { format!(" --data-dir {}", data_dir.display()) };
    let program = std::env::args().next().unwrap_or_default();
    let console = match first_link {
        Some(link) => format!(
            "To sign in to the console as its operator, open this link, which works once:\n\n  {link}\n"
        ),
        None => format!(
            "The console is at {}/console. For a link that signs in an operator, run: {program} users invite --operator{flag}",
            site.admin_url()
        ),
    };
    eprintln!(
        "\nlinkmill is ready. In another terminal, from this folder, try:\n\n  \
         {program} shorten https://example.com/offer{flag}\n  \
         {program} shorten your-list.csv -o out.csv{flag}\n\n\
         {console}\n\
         The API is described at {url}/api/docs. Its admin key is {key}\n"
    );
}

//! Starting a process's roles on back ends that are open, and stopping them in order.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use linkmill_backend::{Queue, SharedCache, Store};
use linkmill_engine::{BlockingPool, Credentials, Engine, Resources};
use linkmill_gateway::{Gateway, Unpublished};
use linkmill_model::{Clock, Site};
use linkmill_notifier::{HttpSender, Notifier};
use linkmill_store::{Bus, Db};
use linkmill_worker::Worker;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::config::Config;
use super::daily_backups::DailyBackups;

const LOOK_AT_STORE_EVERY: Duration = Duration::from_millis(250);
/// The probes tell of a failed store for this long, and the requests in hand are answered.
const TIME_TO_SHOW_FAILURE: Duration = Duration::from_secs(3);

pub struct Backends {
    pub store: Arc<dyn Store>,
    pub queue: Arc<dyn Queue>,
    pub cache: Option<Arc<dyn SharedCache>>,
    pub clock: Clock,
    pub registry: Registry,
}

pub struct Roles {
    pub engine: Engine,
    gateway: Gateway,
    backups: Option<DailyBackups>,
    worker: Option<Worker>,
    notifier: Option<Notifier>,
    store: Arc<dyn Store>,
    bus: Bus,
    stop: CancellationToken,
    /// From `stop` to the end, whatever is left undone.
    deadline: Duration,
}

impl Roles {
    /// Refuses a store that this process does not agree with.
    pub async fn new(
        config: Config,
        mut site: Site,
        credentials: Credentials,
        backends: Backends,
        stop: CancellationToken,
    ) -> Result<Self> {
        let Backends { store, queue, cache, clock, mut registry } = backends;
        let bus = Bus::new(queue);
        let resources = Resources {
            db: Db::new(Arc::clone(&store)),
            bus: bus.clone(),
            shared_cache: cache.clone(),
            clock,
            threads: Arc::new(BlockingPool),
        };
        (site.allowed_schemes, site.admin) = (config.allowed_schemes, config.admin_site.map(Box::new));
        let engine = Engine::start(config.engine, site, credentials, resources, stop.clone()).await?;

        let worker = config.has_worker.then(|| Worker::new(engine.clone(), &mut registry));
        let new_sender =
            || HttpSender::new(engine.settings().webhook_addresses.clone(), engine.clock().clone());
        let sender =
            config.has_notifier.then(new_sender).transpose().context("cannot set up HTTPS for webhooks")?;
        let notifier = sender
            .map(|sender| Notifier::new(engine.clone(), sender, config.webhook_connections, &mut registry));
        let deadline = config.gateway.drain_delay + config.gateway.drain_timeout;
        let backups = config
            .backups
            .map(|folder| DailyBackups::new(engine.clone(), folder, &mut registry))
            .transpose()?;
        let gateway = Gateway::new(engine.clone(), config.gateway, cache, registry);
        Ok(Self { engine, gateway, backups, worker, notifier, store, bus, stop, deadline })
    }

    pub fn unpublished_clicks(&self) -> Arc<Unpublished> {
        self.gateway.unpublished_clicks()
    }

    /// Fails if the store has, or if clicks were lost at the stop.
    ///
    /// The notifier and the worker's long tasks run on `background`, so that they never hold up a redirect.
    pub async fn run(self, listener: TcpListener, background: &Handle) -> Result<()> {
        let unpublished = self.unpublished_clicks();
        let (gateway_is_done, mut others) = (CancellationToken::new(), JoinSet::new());
        if let Some(worker) = self.worker {
            others.spawn(worker.run(background.clone(), gateway_is_done.clone()));
        }
        if let Some(notifier) = self.notifier {
            others.spawn_on(notifier.run(self.stop.clone()), background);
        }
        let _backups = self.backups.map(|backups| AbortOnDropHandle::new(background.spawn(backups.run())));
        let run = async {
            // The worker stops after the gateway, whose last requests and last clicks still need it.
            self.gateway.serve(listener).await;
            gateway_is_done.cancel();
            while others.join_next().await.is_some() {}
            self.bus.queue().close().await;
        };
        let overdue = async {
            self.stop.cancelled().await;
            tokio::time::sleep(self.deadline).await;
        };
        let store_has_failed = async {
            while self.store.failure().is_none() {
                tokio::time::sleep(LOOK_AT_STORE_EVERY).await;
            }
            tracing::error!(cause = self.store.failure(), "the store has failed, so this process is ending");
            tokio::time::sleep(TIME_TO_SHOW_FAILURE).await;
        };
        tokio::select! {
            () = run => {}
            () = overdue => tracing::warn!("stopping with work unfinished: jobs will resume"),
            () = store_has_failed => {}
        }
        match (self.store.failure(), unpublished.count()) {
            (None, 0) => Ok(()),
            (None, lost) => {
                bail!("{lost} clicks were lost, since the queue did not take them before the stop")
            }
            (Some(cause), lost) => {
                bail!(
                    "the store has failed ({cause}), and {lost} clicks were lost. Start again to recover it"
                )
            }
        }
    }
}

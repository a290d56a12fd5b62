//! One linkmill process: the real roles, on simulated back ends and a clock of its own.

use std::fmt;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use linkmill_backend::SharedCache;
use linkmill_engine::{Credentials, Engine, EngineSettings, Folding, MemoryBudget, Resources, StoreMode};
use linkmill_files::InputLimits;
use linkmill_gateway::{Gateway, GatewaySettings, Listener, Serves};
use linkmill_model::rows::Rows;
use linkmill_model::{Clock, Site, Time, limits};
use linkmill_notifier::Notifier;
use linkmill_store::{Bus, Db};
use linkmill_worker::Worker;
use prometheus_client::registry::Registry;
use tokio::io::DuplexStream;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::World;
use super::cache::SimulatedCache;
use super::network::Network;
use super::queue::{Broker, SimulatedQueue};
use super::receiver::SimulatedSender;
use super::threads::TakingTurns;

pub const HOST: &str = "go.example";
pub const ADMIN_KEY: &str = "the admin key of the simulation";
const SECRET: &str = "the secret of the simulation, which is long enough";
const FIRST_DAY: Time = Time::from_seconds(1_900_000_000);
const TIME_TO_STOP: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Gateway,
    /// A read-only gateway in another region.
    Replica,
    Worker,
    Notifier,
    Everything,
}

impl Role {
    pub fn takes_changes(self) -> bool {
        matches!(self, Self::Gateway | Self::Everything)
    }

    pub fn redirects(self) -> bool {
        self.takes_changes() || self == Self::Replica
    }
}

pub struct Process {
    pub role: Role,
    pub network: Arc<Network>,
    started_at: u64,
    broker: Arc<Broker>,
    clock_offset: Arc<AtomicI64>,
    connections: mpsc::UnboundedSender<DuplexStream>,
    stopping: CancellationToken,
    roles: TaskTracker,
    was_killed: AtomicBool,
}

struct Connections(mpsc::UnboundedReceiver<DuplexStream>);

impl Listener for Connections {
    type Stream = DuplexStream;

    async fn accept(&mut self) -> io::Result<(DuplexStream, SocketAddr)> {
        Ok((self.0.recv().await.ok_or(io::ErrorKind::BrokenPipe)?, (Ipv4Addr::LOCALHOST, 0).into()))
    }
}

impl Process {
    /// `None` if the store failed it.
    pub async fn start(world: &World, role: Role) -> Option<Arc<Self>> {
        let (network, stopping) = (world.new_network(), CancellationToken::new());
        let clock_offset = Arc::new(AtomicI64::new(fastrand::i64(-5000..=5000)));
        let cache: Arc<dyn SharedCache> =
            Arc::new(SimulatedCache { cache: Arc::clone(&world.cache), network: Arc::clone(&network) });
        let resources = Resources {
            db: Db::new(world.store_through(&network)),
            bus: Bus::new(Arc::new(SimulatedQueue::new(&world.broker, &network))),
            shared_cache: Some(Arc::clone(&cache)),
            clock: clock(world, Arc::clone(&clock_offset)),
            threads: Arc::new(TakingTurns),
        };
        let site = Site::parse(&format!("https://{HOST}")).unwrap();
        let credentials = Credentials::new(SECRET, ADMIN_KEY).unwrap();
        let engine =
            Engine::start(engine_settings(world, role), site, credentials, resources, stopping.clone())
                .await
                .ok()?;

        let (roles, mut registry) = (TaskTracker::new(), Registry::default());
        let (connections, incoming) = mpsc::unbounded_channel();
        if matches!(role, Role::Worker | Role::Everything) {
            roles.spawn(
                Worker::new(engine.clone(), &mut registry)
                    .run(tokio::runtime::Handle::current(), stopping.clone()),
            );
        }
        if matches!(role, Role::Notifier | Role::Everything) {
            let sender =
                SimulatedSender { receiver: Arc::clone(&world.receiver), network: Arc::clone(&network) };
            roles.spawn(Notifier::new(engine.clone(), sender, 2048, &mut registry).run(stopping.clone()));
        }
        if role.redirects() {
            roles.spawn(
                Gateway::new(engine, gateway_settings(), Some(cache), registry).serve(Connections(incoming)),
            );
        }
        roles.close();
        Some(Arc::new(Self {
            role,
            network,
            started_at: world.history.now(),
            broker: Arc::clone(&world.broker),
            clock_offset,
            connections,
            stopping,
            roles,
            was_killed: AtomicBool::new(false),
        }))
    }

    pub fn connect(&self) -> DuplexStream {
        let (client, server) = tokio::io::duplex(4096);
        let _ = self.connections.send(server);
        client
    }

    /// How far its clock is ahead, in milliseconds.
    pub fn set_clock(&self, offset: i64) {
        self.clock_offset.store(offset, Relaxed);
    }

    pub fn is_running(&self) -> bool {
        !self.stopping.is_cancelled() && !self.network.dead.is_cancelled()
    }

    pub fn was_killed(&self) -> bool {
        self.was_killed.load(Relaxed)
    }

    pub fn kill(&self) {
        self.was_killed.store(true, Relaxed);
        self.end();
    }

    /// As on SIGTERM.
    pub async fn stop(&self) {
        self.stopping.cancel();
        match tokio::time::timeout(TIME_TO_STOP, self.roles.wait()).await {
            Ok(()) => self.end(),
            Err(_) => self.kill(),
        }
    }

    fn end(&self) {
        self.network.dead.cancel();
        self.broker.take_back_from(&self.network);
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}@{}", self.role, self.started_at)
    }
}

fn clock(world: &World, offset: Arc<AtomicI64>) -> Clock {
    let history = world.history.clone();
    let read = move || Time::from_millis(FIRST_DAY.millis() + history.now() as i64 + offset.load(Relaxed));
    let make_id = |now: Time| {
        let random = std::array::from_fn(|_| fastrand::u8(..));
        uuid::Builder::from_unix_timestamp_millis(now.millis() as u64, &random).into_uuid()
    };
    Clock::new(read).with_ids(make_id)
}

fn engine_settings(world: &World, role: Role) -> EngineSettings {
    let chunk_rows = if world.partitions.is_some() { Rows::MAX_ROWS } else { 3 };
    EngineSettings {
        store_name: "simulation".into(),
        store_mode: if role == Role::Replica { StoreMode::Replica } else { StoreMode::ReadWrite },
        key_length: None,
        job_limits: InputLimits { rows: limits::JOB_ROWS, bytes: limits::JOB_BYTES, chunk_rows },
        memory: MemoryBudget::USUAL,
        max_backlog: 100_000,
        retention: Duration::from_hours(30 * 24),
        click_retention: Duration::from_hours(400 * 24),
        folding: Folding { visits_for_a_block: 1, ..Folding::USUAL },
        webhook_addresses: Default::default(),
    }
}

fn gateway_settings() -> GatewaySettings {
    GatewaySettings {
        serves: Serves::Everything,
        cache_bytes: 1 << 20,
        trusted_proxies: Vec::new(),
        country_header: None,
        cors_origins: Vec::new(),
        provider: None,
        geoip: None,
        redirect_rate: None,
        max_connections: 1000,
        max_refusals: 500,
        idle_timeout: Duration::from_secs(60),
        drain_delay: Duration::ZERO,
        drain_timeout: TIME_TO_STOP,
    }
}

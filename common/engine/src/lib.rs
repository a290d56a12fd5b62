//! What the product does. The gateway, the worker and the notifier each drive a part of it.
//!
//! [`Engine`] leads to one service for each subject, such as `engine.links().edit(…)`. A service takes
//! what the API takes, applies every rule, and gives what the API shows. The services share a
//! `Context`, whose stateful pieces are in `parts/`.

mod audit;
mod backups;
mod caller;
mod campaigns;
mod clicks;
mod context;
mod conversions;
mod dead_letters;
mod domains;
mod jobs;
mod links;
mod memory;
mod parts;
mod passwords;
mod people;
mod recipients;
mod reports;
mod settings;
mod start_up;
mod statistics;
mod teams;
mod threads;
mod visits;
mod webhooks;

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::{Lane, SharedCache};
use linkmill_model::{Clock, KeyMaker, Site};
use linkmill_store::format::{Format, StoreState, state_of};
use linkmill_store::{Bus, Db, Result, keys};
use tokio_util::sync::CancellationToken;

pub use audit::Audit;
pub use backups::{Backup, Backups, LeaseWatch, Restore};
pub use caller::Caller;
pub use campaigns::Campaigns;
pub use clicks::{ClickExport, Clicks};
pub use conversions::Conversions;
pub use dead_letters::DeadLetters;
pub use domains::{Blocklist, Domains};
pub use jobs::{FileUpload, Fingerprint, JobResults, Jobs, KeptLinks, SingleLink, StallWatch, SubmitError};
pub use linkmill_clicks::Folding;
pub use links::{Export, LinkName, Links};
pub use memory::MemoryBudget;
pub use parts::created_links::CreatedLink;
pub use parts::permits::{Permit, Permits};
pub use parts::pool::Share;
pub use parts::site_config::SiteConfigCache;
pub use people::{Invitations, Sessions, SignedIn, Users};
pub use recipients::Recipients;
pub use reports::Reports;
pub use settings::{Credentials, EngineSettings, StoreMode};
pub use start_up::StartError;
pub use statistics::Statistics;
pub use teams::{ApiKeys, Workspaces};
pub use threads::{BlockingPool, Threads};
pub use visits::{LinkSource, Visits};
pub use webhooks::{Deliveries, Endpoints, Lease, Receiver, Subscriptions};

use crate::context::Context;

/// Clones share everything.
#[derive(Clone)]
pub struct Engine(Arc<Context>);

/// What an engine runs on.
pub struct Resources {
    pub db: Db,
    pub bus: Bus,
    pub shared_cache: Option<Arc<dyn SharedCache>>,
    pub clock: Clock,
    pub threads: Arc<dyn Threads>,
}

macro_rules! services {
    ($($method:ident: $service:ident,)*) => {
        impl Engine {
            $(pub fn $method(&self) -> $service<'_> { $service(&self.0) })*
        }
    };
}

services! {
    api_keys: ApiKeys,
    audit: Audit,
    backups: Backups,
    blocklist: Blocklist,
    campaigns: Campaigns,
    clicks: Clicks,
    conversions: Conversions,
    dead_letters: DeadLetters,
    deliveries: Deliveries,
    domains: Domains,
    endpoints: Endpoints,
    invitations: Invitations,
    jobs: Jobs,
    links: Links,
    recipients: Recipients,
    reports: Reports,
    sessions: Sessions,
    statistics: Statistics,
    subscriptions: Subscriptions,
    users: Users,
    visits: Visits,
    workspaces: Workspaces,
}

impl Engine {
    /// Sets up an empty store, and refuses one that this process does not agree with.
    /// `stopping` is canceled when the process has been told to stop.
    pub async fn start(
        settings: EngineSettings,
        site: Site,
        credentials: Credentials,
        resources: Resources,
        stopping: CancellationToken,
    ) -> Result<Self, StartError> {
        let Resources { db, bus, shared_cache, clock, threads } = resources;
        let state = state_of(&db).await?;
        let key_length = start_up::check_or_set_up(&db, &credentials.secret, &settings, clock.now()).await?;
        let is_upgraded = !matches!(state, StoreState::Outdated(_));
        let may_write = is_upgraded && settings.store_mode == StoreMode::ReadWrite;
        domains::default_host::take(&db, site.host(), may_write).await?;
        let config = Arc::new(SiteConfigCache::load(&db, site).await?);
        // A store of format 1 has none.
        let store_id = db.get_expected(&keys::store_id()).await?.unwrap_or(0);
        Ok(Self(Arc::new(Context {
            changes: parts::changes::ChangeFeed::start(&db, &config).await?,
            shared_links: shared_cache
                .map(|cache| parts::shared_links::SharedLinks::new(&db, cache, store_id)),
            key_maker: KeyMaker::new(credentials.secret.clone(), key_length),
            is_upgraded: is_upgraded.into(),
            backlog: Default::default(),
            campaign_pages: Default::default(),
            chunk_steps: Default::default(),
            permits: Permits::new(settings.memory, threads.cores()),
            recent_keys: Default::default(),
            unstored_sessions: Default::default(),
            waiters: Default::default(),
            db,
            bus,
            clock,
            config,
            credentials,
            settings,
            stopping,
            store_id,
            threads,
        })))
    }

    pub fn db(&self) -> &Db {
        &self.0.db
    }

    pub fn bus(&self) -> &Bus {
        &self.0.bus
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub fn threads(&self) -> &Arc<dyn Threads> {
        &self.0.threads
    }

    pub fn config(&self) -> &SiteConfigCache {
        &self.0.config
    }

    pub fn settings(&self) -> &EngineSettings {
        &self.0.settings
    }

    pub fn credentials(&self) -> &Credentials {
        &self.0.credentials
    }

    pub fn key_maker(&self) -> &KeyMaker {
        &self.0.key_maker
    }

    pub fn stopping(&self) -> &CancellationToken {
        &self.0.stopping
    }

    /// Refuses a change that this process may not make, or not yet.
    pub fn require_writable(&self) -> Result<()> {
        self.0.require_writable()
    }

    pub fn permits(&self) -> &Permits {
        &self.0.permits
    }

    /// As the last probe found it.
    pub fn queue_is_up(&self) -> bool {
        self.0.backlog.queue_is_up()
    }

    /// As the last probe found it.
    pub fn queue_depth(&self, lane: Lane) -> u64 {
        self.0.backlog.depth(lane)
    }

    pub async fn store_is_up(&self) -> bool {
        self.0.db.get(&Format::key()).await.is_ok()
    }

    /// Returns once the store has the current format. Background work must not begin before that,
    /// since processes of the older version may still be reading the store.
    pub async fn until_upgraded(&self) {
        while !self.0.is_upgraded() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    /// What every process has to keep doing. It never returns.
    pub async fn watch(&self) {
        tokio::join!(self.0.backlog.watch(&self.0.bus), self.0.watch_for_upgrade());
    }

    /// What a gateway has to keep doing besides: follow edits, and listen for the ends of jobs.
    /// It never returns.
    pub async fn follow(&self) {
        // Apart from the change feed, so that a shared cache that hangs delays no edit.
        let shared_cache = async {
            self.until_upgraded().await;
            if let Some(shared) = &self.0.shared_links {
                shared.follow(|| self.0.changes.seen()).await;
            }
        };
        tokio::join!(self.0.changes.follow(), shared_cache, self.0.waiters.listen(&self.0.bus));
    }
}

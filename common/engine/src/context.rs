//! What all services share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use linkmill_backend::DiskFull;
use linkmill_model::{Clock, Code, KeyMaker};
use linkmill_store::format::{Format, StoreState, state_of};
use linkmill_store::{Bus, Db, Error, Result};
use tokio_util::sync::CancellationToken;

use crate::audit::Auditor;
use crate::caller::Caller;
use crate::domains::default_host;
use crate::parts::backlog::Backlog;
use crate::parts::changes::ChangeFeed;
use crate::parts::chunk_steps::ChunkStep;
use crate::parts::created_links::CampaignPage;
use crate::parts::permits::Permits;
use crate::parts::recent_keys::RecentKeys;
use crate::parts::shared_commits::SharedCommits;
use crate::parts::shared_links::SharedLinks;
use crate::parts::site_config::SiteConfigCache;
use crate::parts::waiters::Waiters;
use crate::people::UnstoredSessions;
use crate::settings::{Credentials, EngineSettings, StoreMode};
use crate::threads::Threads;

const UPGRADE_POLL: Duration = Duration::from_millis(500);

pub struct Context {
    pub db: Db,
    pub bus: Bus,
    /// See [`keys::store_id`](linkmill_store::keys::store_id).
    pub store_id: u64,
    pub clock: Clock,
    pub threads: Arc<dyn Threads>,
    pub settings: EngineSettings,
    pub credentials: Credentials,
    pub key_maker: KeyMaker,
    pub config: Arc<SiteConfigCache>,
    pub changes: ChangeFeed,
    pub shared_links: Option<SharedLinks>,
    pub backlog: Backlog,
    pub campaign_pages: SharedCommits<CampaignPage>,
    pub chunk_steps: SharedCommits<ChunkStep>,
    pub permits: Permits,
    pub recent_keys: RecentKeys,
    pub unstored_sessions: UnstoredSessions,
    pub waiters: Waiters,
    pub is_upgraded: AtomicBool,
    pub stopping: CancellationToken,
}

impl Context {
    /// Until the store is upgraded, processes of the older version may share it, and the shared
    /// cache too. This one then writes nothing that they could not read.
    pub fn is_upgraded(&self) -> bool {
        self.is_upgraded.load(SeqCst)
    }

    pub fn require_writable(&self) -> Result<()> {
        if self.settings.store_mode != StoreMode::ReadWrite {
            return Err(Code::ReadOnly.because("this server was started with --read-only").into());
        }
        if !self.is_upgraded() {
            let message = "links redirect, but nothing can be changed until `linkmill upgrade` has finished";
            return Err(Code::Upgrading.because(message).into());
        }
        Ok(())
    }

    /// For a write that must not keep anyone from reading. False if this server may not write, or its disk is full.
    pub async fn write_if_possible(&self, write: impl Future<Output = Result<()>>) -> Result<bool> {
        if self.require_writable().is_err() {
            return Ok(false);
        }
        match write.await {
            Err(Error::Unavailable(cause)) if cause.is::<DiskFull>() => Ok(false),
            written => written.map(|()| true),
        }
    }

    pub fn auditor(&self, caller: &Caller) -> Auditor {
        Auditor::new(&caller.actor, &self.clock)
    }

    pub async fn watch_for_upgrade(&self) {
        if self.is_upgraded() {
            return;
        }
        tracing::warn!(
            "the store is not in format {} yet: links redirect, but changes, jobs, click counts and webhooks wait. \
             Once every process runs this version, run `linkmill upgrade`",
            Format::CURRENT.number
        );
        loop {
            if let Ok(StoreState::Current) = state_of(&self.db).await {
                break;
            }
            self.bus.announce_awaiting_upgrade(&self.settings.store_name);
            tokio::time::sleep(UPGRADE_POLL).await;
        }
        let (host, may_write) =
            (self.config.peek().site.host().clone(), self.settings.store_mode == StoreMode::ReadWrite);
        if let Err(error) = default_host::take(&self.db, &host, may_write).await {
            tracing::warn!(%error, "the base URL's host could not be recorded, and will be at the next start");
        }
        self.is_upgraded.store(true, SeqCst);
        tracing::info!("the store has been upgraded: all work goes on");
    }
}

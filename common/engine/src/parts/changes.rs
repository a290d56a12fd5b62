//! Following the change log, so that an edit made anywhere shows on this gateway.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use linkmill_model::LinkId;
use linkmill_store::records::LogPosition;
use linkmill_store::repo::change_log::{self, Changed};
use linkmill_store::{Db, Result};
use parking_lot::Mutex;

use super::recent_changes::RecentChanges;
use super::site_config::SiteConfigCache;

const POLL: Duration = Duration::from_millis(200);

type Listener = Box<dyn Fn(&Changed) + Send + Sync>;

pub struct ChangeFeed {
    db: Db,
    config: Arc<SiteConfigCache>,
    listener: OnceLock<Listener>,
    seen: Mutex<LogPosition>,
    polls_begun: AtomicU64,
    /// The number of the last poll that succeeded. It is locked during a poll.
    last_poll: tokio::sync::Mutex<u64>,
    /// Links that were edited through this gateway, while the log could not be read afterwards.
    unseen_edits: Mutex<Vec<LinkId>>,
    pub recent: RecentChanges,
}

impl ChangeFeed {
    pub async fn start(db: &Db, config: &Arc<SiteConfigCache>) -> Result<Self> {
        let (position, _) = change_log::end(db).await?;
        Ok(Self {
            db: db.clone(),
            config: Arc::clone(config),
            listener: OnceLock::new(),
            seen: Mutex::new(position),
            polls_begun: AtomicU64::new(0),
            last_poll: Default::default(),
            unseen_edits: Mutex::default(),
            recent: RecentChanges::default(),
        })
    }

    /// A process has one listener: its cache of links.
    pub fn set_listener(&self, listener: Listener) {
        let _ = self.listener.set(listener);
    }

    /// While the store is down nothing can be edited, and the cache goes on serving.
    pub async fn follow(&self) {
        loop {
            self.catch_up().await;
            tokio::time::sleep(POLL).await;
        }
    }

    /// Makes every change that is committed by now show on this gateway, if the store can be reached.
    pub async fn catch_up(&self) {
        self.poll_once_more(None).await;
    }

    /// After an edit through this gateway, which must show even if the store has failed since.
    pub async fn catch_up_with_edit(&self, id: &LinkId) {
        self.recent.note(&Changed::Links(vec![id.clone()]));
        self.poll_once_more(Some(id)).await;
        self.tell_listener(&Changed::Links(vec![id.clone()]));
    }

    /// Callers who come during one poll all share the next.
    async fn poll_once_more(&self, edited: Option<&LinkId>) {
        let begun_before_the_call = self.polls_begun.load(SeqCst);
        let mut last_poll = self.last_poll.lock().await;
        if *last_poll > begun_before_the_call {
            return;
        }
        let number = self.polls_begun.fetch_add(1, SeqCst) + 1;
        match self.poll().await {
            Ok(()) => {
                *last_poll = number;
                self.unseen_edits.lock().clear();
            }
            Err(error) => {
                tracing::debug!(%error, "could not read the change log");
                self.unseen_edits.lock().extend(edited.cloned());
            }
        }
    }

    async fn poll(&self) -> Result<()> {
        let (mut position, config_version) = change_log::end(&self.db).await?;
        let config = self.config.at_least(&config_version).await;
        if config.as_ref().is_ok_and(|config| config.version != self.config.peek().version) {
            // Every change to a link that came before this configuration has to be applied with it.
            (position, _) = change_log::end(&self.db).await?;
        }
        let changed = change_log::between(&self.db, &self.seen(), &position).await?;
        // Before the cache drops the links, so that its next read asks for a state that is new enough.
        self.recent.note(&changed);
        *self.seen.lock() = position;
        self.tell_listener(&changed);
        self.config.show(config?);
        Ok(())
    }

    fn tell_listener(&self, changed: &Changed) {
        if let Some(listener) = self.listener.get() {
            listener(changed);
        }
    }

    pub fn seen(&self) -> LogPosition {
        *self.seen.lock()
    }

    pub fn trusts_shared_cache_for(&self, id: &LinkId) -> bool {
        !self.unseen_edits.lock().contains(id)
    }
}

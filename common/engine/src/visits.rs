//! What answering a visit needs from the store.

use std::sync::Arc;

use linkmill_backend::Consistency;
use linkmill_model::{Domain, Link, LinkId, VisitedText};
use linkmill_store::repo::change_log::Changed;
use linkmill_store::repo::links::{self, NewestLinks};
use linkmill_store::repo::spellings::{self, Meant};
use linkmill_store::{Actor, Error, Result, keys};

use crate::context::Context;
use crate::parts::permits::Permit;
use crate::parts::shared_links::Lookup;
use crate::settings::StoreMode;

#[derive(Clone, Copy)]
pub struct Visits<'a>(pub(crate) &'a Arc<Context>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkSource {
    SharedCache,
    Store,
}

impl Visits<'_> {
    /// `evict` is called with the links that have changed, from now on.
    pub fn on_change(self, evict: impl Fn(&Changed) + Send + Sync + 'static) {
        self.0.changes.set_listener(Box::new(evict));
    }

    /// Reads the changes that other gateways have just made.
    pub async fn catch_up(self) {
        self.0.changes.catch_up().await;
    }

    /// The link, deleted or not, with every edit that this gateway has seen. `None` comes only from
    /// a consistent read of the store.
    pub async fn find(self, id: &LinkId) -> Result<(Option<Link>, LinkSource)> {
        let Context { shared_links, changes, .. } = &**self.0;
        let may_use_shared_cache = self.0.is_upgraded() && changes.trusts_shared_cache_for(id);
        let Some(shared) = shared_links.as_ref().filter(|_| may_use_shared_cache) else {
            return Ok((self.read_from_store(id).await?, LinkSource::Store));
        };
        match shared.get(id, &changes.seen()).await {
            Lookup::Hit(link) => Ok((Some(*link), LinkSource::SharedCache)),
            Lookup::Miss(stamp) => {
                let link = self.read_from_store(id).await?;
                if let (Some(stamp), Some(link)) = (stamp, &link) {
                    shared.fill(stamp, id, link.clone()).await;
                }
                Ok((link, LinkSource::Store))
            }
        }
    }

    /// The link that a path asks for although it is not exactly that link's key.
    pub async fn meant_by(self, domain: &Domain, text: VisitedText<'_>) -> Result<Option<Meant>> {
        spellings::meant_by(&self.0.db, domain, text).await
    }

    /// How many jobs this process has heard of ending. Each may have made new keys.
    pub fn jobs_ended(self) -> u64 {
        self.0.waiters.jobs_ended()
    }

    /// Those that are most likely to be visited soon.
    pub fn newest_links(self) -> NewestLinks {
        NewestLinks::new(&self.0.db)
    }

    async fn read_from_store(self, id: &LinkId) -> Result<Option<Link>> {
        let key = keys::link(id);
        if self.0.changes.recent.may_include(id) {
            return self.0.db.get_with(&key, Consistency::Serializable).await;
        }
        // A replica's `None` proves nothing, since the link may be new.
        if self.0.settings.store_mode == StoreMode::Replica
            && let Ok(Some(link)) = self.0.db.get_with(&key, Consistency::Eventual).await
        {
            return Ok(Some(link));
        }
        self.0.db.get(&key).await
    }

    /// How many visits have been counted against the link's `maxClicks`.
    pub async fn spent_clicks(self, link: &Link) -> Result<u64> {
        Ok(links::spent_clicks(&self.0.db, &[link]).await?.into_iter().sum())
    }

    /// Counts one visit against the link's `maxClicks`. False if none is left.
    pub async fn spend_click(self, link: &Link) -> Result<bool> {
        if self.0.settings.store_mode == StoreMode::ReadOnly {
            return Err(Error::unavailable("a read-only server cannot count against a limit"));
        }
        let key = keys::spent_clicks(link.serial);
        self.0
            .db
            .transact(&Actor::Visitor, async |tx| {
                tx.lock(&key).await;
                let spent = tx.get(&key).await?.unwrap_or(0);
                let has_one_left = link.clicks_left(spent) != Some(0);
                if has_one_left {
                    tx.put(&key, &(spent + 1));
                }
                Ok(has_one_left)
            })
            .await
    }

    /// Waits a moment for a place among the password checks that are under way.
    pub async fn password_permit(self) -> Result<Permit> {
        Ok(self.0.permits.password().await?)
    }

    /// It takes a core for tens of milliseconds, hence the permit.
    pub fn is_right_password(self, _: &Permit, password: &str, hash: &str) -> bool {
        crate::passwords::verify(password, hash)
    }
}

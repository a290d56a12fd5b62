//! Sessions, by their cookies. Each request reads its session and that one's holder, so an end shows at once.

use std::sync::Arc;

use linkmill_model::api::Me;
use linkmill_model::audit::{Action, Values};
use linkmill_model::people::{Holder, Session};
use linkmill_model::{Code, hash_of_token, random_token};
use linkmill_store::{Actor, Result, keys};
use quick_cache::sync::Cache;
use serde_json::json;

use super::users;
use crate::caller::Caller;
use crate::context::Context;
use crate::teams::ApiKeys;

#[derive(Clone, Copy)]
pub struct Sessions<'a>(pub(crate) &'a Arc<Context>);

pub struct SignedIn {
    pub cookie: String,
    pub is_remembered: bool,
    pub me: Me,
}

/// While a server cannot write, the sessions that begin or end on it are known only to it. `None` is one that has ended.
pub struct UnstoredSessions(Cache<[u8; 32], Option<Session>>);

impl Default for UnstoredSessions {
    fn default() -> Self {
        Self(Cache::new(10_000))
    }
}

impl Sessions<'_> {
    pub async fn authenticate(self, cookie: &str) -> Result<Caller> {
        let ended = || Code::Unauthorized.because("the session has ended: sign in again");
        let session = self.find(&hash_of_token(cookie)).await?;
        let Session { holder, .. } =
            session.filter(|it| self.0.clock.now() < it.expires_at).ok_or_else(ended)?;
        Ok(self.caller_of(&holder).await?.ok_or_else(ended)?)
    }

    async fn find(self, hash: &[u8; 32]) -> Result<Option<Session>> {
        match self.0.unstored_sessions.0.get(hash) {
            Some(session) => Ok(session),
            None => self.0.db.get(&keys::session(hash)).await,
        }
    }

    pub(super) fn holder_of(self, actor: &Actor) -> Holder {
        match actor {
            Actor::Person(user) => Holder::Person(user.email.clone(), user.stamp),
            Actor::ApiKey(key) => Holder::ApiKey(key.workspace.clone(), key.hash),
            _ => Holder::AdminKey(
                self.0.credentials.secret.digest("admin key", &self.0.credentials.admin_key_hash),
            ),
        }
    }

    /// The holder as they are now. `None` if they are gone, or their sessions have been ended.
    pub(super) async fn caller_of(self, holder: &Holder) -> Result<Option<Caller>> {
        let actor = match holder {
            Holder::Person(email, _) => {
                self.0.db.get(&keys::user(email)).await?.map(Arc::new).map(Actor::Person)
            }
            Holder::ApiKey(workspace, hash) => {
                let key = ApiKeys(self.0).find_by_hash(workspace, hash).await?;
                key.filter(|key| key.expired_by(self.0.clock.now()).is_none()).map(Actor::ApiKey)
            }
            Holder::AdminKey(_) => Some(Actor::Operator),
        };
        Ok(actor.filter(|actor| self.holder_of(actor) == *holder).map(Caller::of))
    }

    /// `method` tells the audit trail how they have proved who they are.
    pub(super) async fn begin(self, actor: Actor, method: &str, is_remembered: bool) -> Result<SignedIn> {
        let (cookie, expires_at) = (random_token(), self.0.clock.now() + Session::lifetime(is_remembered));
        let (hash, session) =
            (hash_of_token(&cookie), Session { holder: self.holder_of(&actor), expires_at });
        let caller = Caller::of(actor);
        let (auditor, values) = (self.0.auditor(&caller), Values::of_new(json!({"method": method})));
        let store = self.0.db.transact(&caller.actor, async |tx| {
            tx.put(&keys::session(&hash), &session);
            match &caller.actor {
                Actor::Person(user) => users::note_everywhere(&tx, &auditor, user, Action::SignedIn, &values),
                actor => {
                    let trail = caller.key().map(|key| &key.workspace);
                    auditor.put(&tx, trail, Action::SignedIn, actor, values.clone());
                }
            }
            Ok(())
        });
        if !self.0.write_if_possible(store).await? {
            tracing::info!(actor = ?caller.actor.to_string(), "signed in on this process only, since it cannot write");
            self.0.unstored_sessions.0.insert(hash, Some(session));
        }
        Ok(SignedIn { cookie, is_remembered, me: ApiKeys(self.0).describe(&caller) })
    }

    /// It is safe to repeat.
    pub async fn end(self, cookie: &str) -> Result<()> {
        let hash = hash_of_token(cookie);
        if self.find(&hash).await?.is_some() {
            self.0
                .write_if_possible(self.0.db.delete_all(&Actor::System, &[keys::session(&hash).item]))
                .await?;
            self.0.unstored_sessions.0.insert(hash, None);
        }
        Ok(())
    }

    pub async fn erase_expired(self) -> Result<()> {
        let now = self.0.clock.now();
        self.0.db.delete_where(keys::sessions(), |session| session.expires_at <= now).await
    }
}

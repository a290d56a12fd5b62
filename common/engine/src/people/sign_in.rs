//! The ways to prove who one is. The gateway limits how often they may be tried.

use std::sync::Arc;

use linkmill_model::api::{PasswordChange, SignIn};
use linkmill_model::audit::{Action, Values};
use linkmill_model::people::{Email, User};
use linkmill_model::{Code, Problem};
use linkmill_store::{Actor, Result, keys};

use super::{Invitations, Sessions, SignedIn, users};
use crate::audit::Auditor;
use crate::passwords;
use crate::teams::ApiKeys;

/// It does not say which, or anyone could find out who works here.
fn wrong() -> Problem {
    Code::Unauthorized.because("the address or the password is wrong")
}

impl Sessions<'_> {
    pub async fn sign_in(self, SignIn { email, password, key, remember }: SignIn) -> Result<SignedIn> {
        match (email, password, key) {
            (Some(email), Some(password), None) => {
                let user = self.owner_of(&email, &password).await?;
                self.begin(Actor::Person(Arc::new(user)), "password", remember).await
            }
            (None, None, Some(key)) => {
                self.begin(ApiKeys(self.0).authenticate(key.trim()).await?.actor, "key", remember).await
            }
            _ => Err(Code::InvalidField.because("give email and password, or else key").into()),
        }
    }

    /// For an address that the company's provider has verified. `None` if nobody has invited it.
    pub async fn sign_in_verified(self, email: &Email) -> Result<Option<SignedIn>> {
        let Some(user) = Invitations(self.0).accept_all_of(email).await? else { return Ok(None) };
        self.begin(Actor::Person(Arc::new(user)), "provider", false).await.map(Some)
    }

    /// It ends all the person's sessions, and begins a new one.
    pub async fn change_password(self, change: PasswordChange) -> Result<SignedIn> {
        self.0.require_writable()?;
        let old = self.owner_of(&change.email, &change.password).await?;
        let hash = passwords::hash_for_person(&self.0.permits, &change.new_password).await;
        let new = old.clone().with_password(hash.map_err(|problem| problem.with_field("newPassword"))?);
        let actor = Actor::Person(Arc::new(new.clone()));
        let (key, auditor) = (keys::user(&old.email), Auditor::new(&actor, &self.0.clock));
        let change = self.0.db.transact(&actor, async |tx| {
            let stored = tx.get(&key).await?;
            if stored.as_ref() != Some(&old) && stored.as_ref() != Some(&new) {
                return Err(users::has_just_changed().into());
            }
            tx.put(&key, &new);
            users::note_everywhere(&tx, &auditor, &new, Action::PasswordSet, &Values::NONE);
            Ok(())
        });
        change.await?;
        self.begin(actor, "password", false).await
    }

    async fn owner_of(self, email: &str, password: &str) -> Result<User> {
        let user = self.0.db.get(&keys::user(&Email::parse(email)?)).await?;
        let is_right = passwords::is_of(&self.0.permits, password, user.as_ref()).await?;
        Ok(user.filter(|_| is_right).ok_or_else(wrong)?)
    }
}

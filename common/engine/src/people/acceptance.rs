//! Opening and accepting a one-use link. A role is given only here, to whoever proves to be its person.

use std::sync::Arc;

use linkmill_model::Code;
use linkmill_model::api::{Acceptance, InvitationView};
use linkmill_model::audit::{Action, Values};
use linkmill_model::people::{Email, Invitation, InvitationId, Offer, Proof, User};
use linkmill_store::{Actor, Error, Result, keys};

use super::{Invitations, Sessions, SignedIn, users};
use crate::audit::Auditor;
use crate::passwords;
use crate::teams::require_workspace;

impl Invitations<'_> {
    async fn open(self, token: &str) -> Result<Invitation> {
        // It may have been pasted with white space, or as the whole link.
        let token = token.rsplit('/').next().unwrap_or(token).trim();
        let id = InvitationId::parse(token).ok_or_else(Invitation::unusable)?;
        match self.0.db.get(&keys::invitation(&id)).await? {
            Some(found) if found.is_for_token(token) && self.is_usable(&found).await? => Ok(found),
            _ => Err(Invitation::unusable().into()),
        }
    }

    /// It ends when its maker's sessions do. Otherwise someone could invite themselves before they are removed, and so
    /// could a thief before the password is changed.
    pub(super) async fn is_usable(self, invitation: &Invitation) -> Result<bool> {
        let maker = Sessions(self.0).caller_of(&invitation.maker).await?;
        let may_offer = maker.is_some_and(|maker| maker.rights().may_offer(&invitation.offer));
        Ok(may_offer && self.0.clock.now() < invitation.expires_at)
    }

    /// `None` if its person has changed in a way that makes it void.
    pub(super) async fn proof_needed(self, invitation: &Invitation) -> Result<Option<Proof>> {
        let known = match &invitation.email {
            Some(email) => self.0.db.get(&keys::user(email)).await?,
            None => None,
        };
        Ok(invitation.proof_needed(known.as_ref()).ok())
    }

    pub async fn look_up(self, token: &str) -> Result<InvitationView> {
        let invitation = self.open(token).await?;
        let needs = self.proof_needed(&invitation).await?.ok_or_else(Invitation::unusable)?;
        Ok(InvitationView { needs: Some(needs), ..(&invitation).into() })
    }

    pub async fn accept(self, Acceptance { token, password, email }: Acceptance) -> Result<SignedIn> {
        self.0.require_writable()?;
        let invitation = self.open(&token).await?;
        let missing =
            || Code::InvalidField.because("this link names no address: give email").with_field("email");
        let email = invitation.email.clone().map_or_else(|| Email::parse(&email.ok_or_else(missing)?), Ok)?;
        let known = self.0.db.get(&keys::user(&email)).await?;
        let user = known.clone().unwrap_or_else(|| User::new(email, self.0.clock.now()));
        let user = match invitation.proof_needed(known.as_ref())? {
            Proof::NewPassword => {
                user.with_password(passwords::hash_for_person(&self.0.permits, &password).await?)
            }
            Proof::Password if passwords::is_of(&self.0.permits, &password, Some(&user)).await? => user,
            Proof::Password => {
                let message = "this address has a password here already, and that is not it";
                return Err(Code::Unauthorized.because(message).with_field("password").into());
            }
            Proof::Provider => {
                let message =
                    "this person has no password, and accepts by signing in through the company's provider";
                return Err(Code::Conflict.because(message).into());
            }
        };
        let user = self.use_up(&invitation, known.as_ref(), user).await?;
        Sessions(self.0).begin(Actor::Person(Arc::new(user)), "invitation", false).await
    }

    /// For someone whose address the company's provider has vouched for. Gives them as they then are.
    ///
    /// If they have a password, it accepts nothing. Whoever first invited the address may have set that, and would
    /// gain each new role.
    pub(super) async fn accept_all_of(self, email: &Email) -> Result<Option<User>> {
        let mut known = self.0.db.get(&keys::user(email)).await?;
        if known.as_ref().is_some_and(|user| user.password_hash.is_some())
            || self.0.require_writable().is_err()
        {
            return Ok(known);
        }
        for invitation in self.all_for(email).await? {
            if !matches!(invitation.offer, Offer::NewPassword(..)) && self.is_usable(&invitation).await? {
                let user = known.clone().unwrap_or_else(|| User::new(email.clone(), self.0.clock.now()));
                match self.use_up(&invitation, known.as_ref(), user).await {
                    Ok(user) => known = Some(user),
                    Err(Error::Refused(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(known)
    }

    /// Replaces `known`, whose proof has been checked, by `user` with what the invitation offers.
    async fn use_up(self, invitation: &Invitation, known: Option<&User>, user: User) -> Result<User> {
        let (before, user) =
            (user.rights.clone(), user.with_rights(|rights| invitation.offer.grant(rights))?);
        let actor = Actor::Person(Arc::new(user.clone()));
        let (key, auditor) = (keys::invitation(&invitation.id()), Auditor::new(&actor, &self.0.clock));
        let use_up = self.0.db.transact(&actor, async |tx| {
            // An earlier attempt's commit may have been applied although it was refused.
            if tx.is_retry()
                && known != Some(&user)
                && tx.get_serializable(&keys::user(&user.email)).await?.as_ref() == Some(&user)
            {
                return Ok(());
            }
            if tx.get(&key).await?.as_ref() != Some(invitation) {
                return Err(Invitation::unusable().into());
            }
            if tx.get(&keys::user(&user.email)).await?.as_ref() != known {
                return Err(users::has_just_changed().into());
            }
            match &invitation.offer {
                Offer::Role(workspace, _) => drop(require_workspace(&tx, workspace).await?),
                Offer::NewPassword(..) => {
                    users::note_everywhere(&tx, &auditor, &user, Action::PasswordSet, &Values::NONE)
                }
                Offer::Operator => {}
            }
            tx.delete(&key);
            users::put(&tx, &auditor, &before, &user);
            Ok(())
        });
        use_up.await.map(|()| user)
    }
}

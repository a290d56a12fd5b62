//! Making and withdrawing one-use links. `acceptance.rs` is what their receivers do with them.

use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{InvitationView, NewInvitation, PeopleQuery};
use linkmill_model::audit::{Action, Values};
use linkmill_model::people::{Email, Invitation, InvitationId, Offer};
use linkmill_model::team::Access;
use linkmill_model::{Code, Problem, WorkspaceName};
use linkmill_store::{Actor, Page, PageRequest, Result, Scan, Transaction, keys};
use serde_json::json;

use super::{Sessions, Users};
use crate::audit::Auditor;
use crate::caller::Caller;
use crate::context::Context;
use crate::teams::Workspaces;

#[derive(Clone, Copy)]
pub struct Invitations<'a>(pub(crate) &'a Arc<Context>);

/// The workspaces whose admins may see it, and `None` for the server's operators.
fn concerned(offer: &Offer) -> Vec<Option<&WorkspaceName>> {
    match offer {
        Offer::Role(workspace, _) => vec![Some(workspace)],
        Offer::Operator => vec![None],
        Offer::NewPassword(rights, _) => rights.places().collect(),
    }
}

fn note(tx: &Transaction, auditor: &Auditor, invitation: &Invitation, action: Action) {
    let view = InvitationView::from(invitation);
    let fields = json!({"kind": view.kind, "role": view.role, "expiresAt": view.expires_at});
    let values = if action == Action::InvitationWithdrawn {
        Values::of_removed(fields)
    } else {
        Values::of_new(fields)
    };
    let subject = view.email.as_deref().unwrap_or("whoever opens the link");
    for trail in concerned(&invitation.offer) {
        auditor.put(tx, trail, action, subject, values.clone());
    }
}

impl Invitations<'_> {
    /// Those that still work.
    pub async fn list(
        self,
        caller: &Caller,
        query: PeopleQuery,
        page: PageRequest,
    ) -> Result<Page<InvitationView>> {
        let only = caller.workspace_or_server(query.workspace.as_deref(), query.all)?;
        let rights = caller.rights();
        let is_wanted = |Invitation { offer, .. }: &Invitation| {
            rights.may_offer(offer) && (only.is_none() || concerned(offer).contains(&only.as_ref()))
        };
        let all = Scan::new(&self.0.db, keys::invitations(), Order::Ascending, page.after);
        let (Page { items, next }, mut usable) =
            (all.filtered_page(page.limit, is_wanted).await?, Vec::new());
        for invitation in &items {
            if self.is_usable(invitation).await? && self.proof_needed(invitation).await?.is_some() {
                usable.push(invitation.into());
            }
        }
        Ok(Page { items: usable, next })
    }

    pub(super) async fn all_for(self, email: &Email) -> Result<Vec<Invitation>> {
        let prefix = InvitationId::prefix_for(email);
        let mut all = Scan::with_prefix(&self.0.db, keys::invitations(), prefix.as_bytes()).all().await?;
        all.retain(|invitation| invitation.email.as_ref() == Some(email));
        Ok(all)
    }

    /// Someone who is removed from a workspace, or with `None` from the server, must not come back by a link that they kept.
    pub(super) async fn withdraw_all_for(
        self,
        caller: &Caller,
        email: &Email,
        from: Option<&WorkspaceName>,
    ) -> Result<()> {
        for invitation in self.all_for(email).await? {
            if from.is_none() || invitation.offer.workspace() == from {
                self.withdraw(caller, invitation.id().as_str()).await?;
            }
        }
        Ok(())
    }

    /// It replaces an earlier invitation of that address to that workspace.
    pub async fn create(self, caller: &Caller, new: NewInvitation) -> Result<InvitationView> {
        let invalid =
            |field, message: &str| Err(Code::InvalidField.because(message).with_field(field).into());
        let email = new.email.as_deref().map(Email::parse).transpose()?;
        let offer = match new {
            NewInvitation { operator: true, role: None, workspace: None, .. } => Offer::Operator,
            NewInvitation { operator: true, .. } => {
                return invalid(
                    "operator",
                    "an operator is an admin of every workspace: give no role or workspace",
                );
            }
            _ if email.is_none() => return invalid("email", "email is missing"),
            NewInvitation { role, workspace, .. } => {
                let workspace = Workspaces(self.0).find(&caller.acting_in(workspace.as_deref())?).await?;
                Offer::Role(workspace.name, role.unwrap_or(Access::Write))
            }
        };
        self.store(caller, email, offer).await
    }

    /// Their present password works until the link is used.
    pub async fn create_for_new_password(self, caller: &Caller, email: &str) -> Result<InvitationView> {
        let user = Users(self.0).find(caller, email).await?;
        self.store(caller, Some(user.email), Offer::NewPassword(user.rights, user.stamp)).await
    }

    /// The link for a server's first operator. Only the first call on a store gives one.
    pub async fn create_first(self) -> Result<Option<InvitationView>> {
        let is_first = self.0.db.transact(&Actor::System, async |tx| {
            let is_first = tx.get(&keys::first_link_made()).await?.is_none();
            if is_first {
                tx.put(&keys::first_link_made(), &());
            }
            Ok(is_first)
        });
        if self.0.require_writable().is_err() || !is_first.await? {
            return Ok(None);
        }
        self.store(&Caller::of(Actor::Operator), None, Offer::Operator).await.map(Some)
    }

    async fn store(self, caller: &Caller, email: Option<Email>, offer: Offer) -> Result<InvitationView> {
        caller.require_no_limits()?;
        if !caller.rights().may_offer(&offer) {
            let why = match offer {
                Offer::NewPassword(..) => {
                    "this person is an operator, or is in a workspace that you are no admin of: ask an operator"
                }
                _ => "only an operator can invite an operator",
            };
            return Err(Code::Forbidden.because(why).into());
        }
        let action = match offer {
            Offer::NewPassword(..) => Action::PasswordLinkCreated,
            _ => Action::InvitationCreated,
        };
        let (maker, auditor) = (Sessions(self.0).holder_of(&caller.actor), self.0.auditor(caller));
        let (invitation, token) = Invitation::generate(email, offer, maker, self.0.clock.now());
        let store = self.0.db.transact(&caller.actor, async |tx| {
            tx.put(&keys::invitation(&invitation.id()), &invitation);
            note(&tx, &auditor, &invitation, action);
            Ok(())
        });
        store.await?;
        Ok(InvitationView::from(&invitation).with_url(&self.0.config.peek().site, &token))
    }

    pub async fn withdraw(self, caller: &Caller, id: &str) -> Result<()> {
        let unknown = || Problem::not_found("invitation");
        let (key, auditor) =
            (keys::invitation(&InvitationId::parse(id).ok_or_else(unknown)?), self.0.auditor(caller));
        let withdraw = self.0.db.transact(&caller.actor, async |tx| {
            let invitation = tx.get(&key).await?.filter(|it| caller.rights().may_offer(&it.offer));
            note(&tx, &auditor, &invitation.ok_or_else(unknown)?, Action::InvitationWithdrawn);
            tx.delete(&key);
            Ok(())
        });
        withdraw.await
    }

    pub async fn erase_expired(self) -> Result<()> {
        let now = self.0.clock.now();
        self.0.db.delete_where(keys::invitations(), |invitation| invitation.expires_at <= now).await
    }
}

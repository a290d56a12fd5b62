//! People's roles. They get each by an invitation.

use std::collections::BTreeSet;
use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{PeopleQuery, UserPatch, UserView};
use linkmill_model::audit::{Action, Values};
use linkmill_model::people::{Email, Rights, User};
use linkmill_model::{Code, Problem, WorkspaceName};
use linkmill_store::{Page, PageRequest, Result, Scan, Transaction, keys};
use serde_json::json;

use super::Invitations;
use crate::audit::Auditor;
use crate::caller::Caller;
use crate::context::Context;
use crate::teams::Workspaces;

#[derive(Clone, Copy)]
pub struct Users<'a>(pub(crate) &'a Arc<Context>);

/// An admin knows only of the people of their workspace.
fn visible_to(caller: &Caller, user: Option<User>) -> Result<User, Problem> {
    let is_visible = |user: &User| caller.is_operator() || user.rights.roles.contains_key(&caller.workspace);
    user.filter(is_visible).ok_or_else(|| Problem::not_found("person"))
}

/// A password is checked before its transaction, since that takes long.
pub(super) fn has_just_changed() -> Problem {
    Code::Conflict.because("this person has just been changed: try again")
}

fn email_in(name: &str) -> Result<Email, Problem> {
    Email::parse(name).map_err(|_| Problem::not_found("person"))
}

/// Writes the person, with an entry in each trail where their rights differ from `before`.
pub(super) fn put(tx: &Transaction, auditor: &Auditor, before: &Rights, user: &User) {
    let (email, after) = (&user.email, &user.rights);
    if after.is_empty() {
        tx.delete(&keys::user(email))
    } else {
        tx.put(&keys::user(email), user)
    }

    let note = |trail, old: Option<&str>, new: Option<&str>| {
        let role = |name| json!({"role": name});
        let (action, values) = match (old, new) {
            (None, Some(_)) => (Action::UserJoined, Some(Values::of_new(role(new)))),
            (Some(_), None) => (Action::UserRemoved, Some(Values::of_removed(role(old)))),
            _ => (Action::UserEdited, Values::of_edit(role(old), role(new))),
        };
        values.into_iter().for_each(|values| auditor.put(tx, trail, action, email, values));
    };
    for workspace in BTreeSet::from_iter(before.roles.keys().chain(after.roles.keys())) {
        let role = |rights: &Rights| rights.roles.get(workspace).map(|role| role.name());
        note(Some(workspace), role(before), role(after));
    }
    note(None, before.is_operator.then_some("operator"), after.is_operator.then_some("operator"));
}

/// For what concerns the person wherever they work, such as a sign-in.
pub(super) fn note_everywhere(
    tx: &Transaction,
    auditor: &Auditor,
    user: &User,
    action: Action,
    values: &Values,
) {
    user.rights.places().for_each(|trail| auditor.put(tx, trail, action, &user.email, values.clone()));
}

impl Users<'_> {
    /// By address.
    pub async fn list(
        self,
        caller: &Caller,
        query: PeopleQuery,
        page: PageRequest,
    ) -> Result<Page<UserView>> {
        let only = caller.workspace_or_server(query.workspace.as_deref(), query.all)?;
        let is_wanted = |user: &User| only.as_ref().is_none_or(|only| user.rights.roles.contains_key(only));
        let all = Scan::new(&self.0.db, keys::users(), Order::Ascending, page.after);
        let view =
            |user| UserView::new(user, only.as_ref().unwrap_or(&caller.workspace), caller.is_operator());
        Ok(all.filtered_page(page.limit, is_wanted).await?.map(view))
    }

    pub(super) async fn find(self, caller: &Caller, email: &str) -> Result<User> {
        Ok(visible_to(caller, self.0.db.get(&keys::user(&email_in(email)?)).await?)?)
    }

    pub async fn get(self, caller: &Caller, workspace: Option<&str>, email: &str) -> Result<UserView> {
        Ok(UserView::new(
            self.find(caller, email).await?,
            &caller.acting_in(workspace)?,
            caller.is_operator(),
        ))
    }

    pub async fn edit(
        self,
        caller: &Caller,
        workspace: Option<&str>,
        email: &str,
        patch: UserPatch,
    ) -> Result<UserView> {
        let workspace = Workspaces(self.0).find(&caller.acting_in(workspace)?).await?.name;
        if patch.operator.is_some() {
            caller.require_operator()?;
        }
        let held = self.find(caller, email).await?.rights;
        // An admin who has invited them, or reset their password, may know it. Only a link that the person
        // gets keeps that admin from gaining the same.
        if (patch.role.is_some() && !held.roles.contains_key(&workspace))
            || patch.operator > Some(held.is_operator)
        {
            let message = "a person joins a workspace, or becomes an operator, only by an invitation: invite them, or name a workspace that they are in";
            return Err(Code::Conflict.because(message).into());
        }
        if patch.role > held.roles.get(&workspace).copied() {
            caller.require_no_limits()?;
        }
        let edit = |rights: &mut Rights| {
            if let Some((role, new)) = rights.roles.get_mut(&workspace).zip(patch.role) {
                *role = new;
            }
            rights.is_operator &= patch.operator.unwrap_or(true);
        };
        Ok(UserView::new(
            self.change(caller, &email_in(email)?, edit).await?,
            &workspace,
            caller.is_operator(),
        ))
    }

    /// Someone who is left with no role is forgotten, with their password.
    pub async fn remove(self, caller: &Caller, query: PeopleQuery, email: &str) -> Result<()> {
        let from = caller.workspace_or_server(query.workspace.as_deref(), query.all)?;
        let User { email, rights, .. } = self.find(caller, email).await?;
        if from.as_ref().is_some_and(|workspace| !rights.roles.contains_key(workspace)) {
            return Err(Problem::not_found("person in this workspace").into());
        }
        Invitations(self.0).withdraw_all_for(caller, &email, from.as_ref()).await?;
        let remove = |rights: &mut Rights| match &from {
            Some(workspace) => _ = rights.roles.remove(workspace),
            None => *rights = Rights::default(),
        };
        self.change(caller, &email, remove).await.map(drop)
    }

    /// For a workspace that is being deleted.
    pub(crate) async fn remove_all_from(self, caller: &Caller, workspace: &WorkspaceName) -> Result<()> {
        let mut all = Scan::ascending(&self.0.db, keys::users());
        while let Some((_, user)) = all.next().await? {
            if user.rights.roles.contains_key(workspace) {
                self.change(caller, &user.email, |rights| _ = rights.roles.remove(workspace)).await?;
            }
        }
        Ok(())
    }

    async fn change(self, caller: &Caller, email: &Email, change: impl Fn(&mut Rights)) -> Result<User> {
        let auditor = self.0.auditor(caller);
        let change = self.0.db.transact(&caller.actor, async |tx| {
            let old = visible_to(caller, tx.get(&keys::user(email)).await?)?;
            let new = old.clone().with_rights(&change)?;
            put(&tx, &auditor, &old.rights, &new);
            Ok(new)
        });
        change.await
    }
}

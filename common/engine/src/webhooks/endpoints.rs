//! A workspace's webhook endpoints, and its signing secrets.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use linkmill_model::api::{EndpointPatch, EndpointView, NewEndpoint, RotateQuery, WebhookSecret};
use linkmill_model::audit::{Action, Values};
use linkmill_model::team::Workspace;
use linkmill_model::webhook::{Endpoint, EndpointId, EventType, SigningKeys};
use linkmill_model::{Code, Editable, Precondition, Problem, Versioned, WorkspaceName, hex, host_of, limits};
use linkmill_store::{Page, PageRequest, Result, Scan, Transaction, keys};
use serde_json::{Value, json};

use super::subscriptions::{Subscriptions, follow};
use crate::caller::Caller;
use crate::context::Context;
use crate::teams::{Workspaces, require_workspace};

const USUAL_OVERLAP_SECONDS: u32 = 86_400;

#[derive(Clone, Copy)]
pub struct Endpoints<'a>(pub(crate) &'a Arc<Context>);

impl Endpoints<'_> {
    pub(super) async fn find(self, workspace: &WorkspaceName, id: EndpointId) -> Result<Endpoint> {
        Ok(self
            .0
            .db
            .get(&keys::endpoint(workspace, id))
            .await?
            .ok_or_else(|| Problem::not_found("endpoint"))?)
    }

    pub(super) async fn all(self, workspace: &WorkspaceName) -> Result<Vec<Endpoint>> {
        Scan::ascending(&self.0.db, keys::endpoints(workspace)).all().await
    }

    /// Oldest first.
    pub async fn list(self, caller: &Caller, page: PageRequest) -> Result<Page<EndpointView>> {
        let with_sort_key =
            |endpoint: Endpoint| (format!("{:020} {}", endpoint.created_at.millis(), endpoint.id), endpoint);
        let all = self.all(&caller.workspace).await?.into_iter().map(with_sort_key).collect();
        let Page { items, next } = page.cut(all, |(sort_key, _)| sort_key);
        let views = items.into_iter().map(|(_, endpoint)| self.view(caller, endpoint));
        Ok(Page { items: try_join_all(Vec::from_iter(views)).await?, next })
    }

    async fn view(self, caller: &Caller, endpoint: Endpoint) -> Result<EndpointView> {
        let clicks = Subscriptions(self.0).progress(&caller.workspace, &endpoint).await?;
        Ok(EndpointView { clicks, ..endpoint.into() })
    }

    async fn versioned(self, caller: &Caller, endpoint: Endpoint) -> Result<Versioned<EndpointView>> {
        Ok(Versioned { version: endpoint.version(), view: self.view(caller, endpoint).await? })
    }

    pub async fn get(self, caller: &Caller, id: EndpointId) -> Result<Versioned<EndpointView>> {
        self.versioned(caller, self.find(&caller.workspace, id).await?).await
    }

    pub async fn create(self, caller: &Caller, new: NewEndpoint) -> Result<EndpointView> {
        let endpoint = Endpoint {
            id: EndpointId::generate(),
            url: self.checked_url(&new.url)?,
            events: checked_events(new.events.unwrap_or(EventType::OF_JOBS.to_vec()))?,
            keys: SigningKeys::generate(),
            disabled: false,
            silent_since: None,
            created_at: self.0.clock.now(),
        };
        let (key, auditor) = (keys::endpoint(&caller.workspace, endpoint.id), self.0.auditor(caller));
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                // Its id is random, so if it is there, an earlier attempt of this call has added it.
                if tx.get(&key).await?.is_some() {
                    return Ok(());
                }
                let mut workspace = require_workspace(&tx, &caller.workspace).await?;
                if workspace.endpoints >= limits::WEBHOOK_ENDPOINTS {
                    let message = format!("a workspace has {} endpoints at most", limits::WEBHOOK_ENDPOINTS);
                    return Err(Code::LimitReached.because(message).into());
                }
                workspace.endpoints += 1;
                tx.put(&keys::workspace(&caller.workspace), &workspace);
                tx.put(&key, &endpoint);
                let values = Values::of_new(self.audited(&endpoint));
                auditor.put(&tx, Some(&caller.workspace), Action::WebhookAdded, endpoint.id, values);
                follow(&tx, &caller.workspace, endpoint.id, Some(&endpoint)).await
            })
            .await?;
        self.view(caller, endpoint).await
    }

    pub async fn edit(
        self,
        caller: &Caller,
        id: EndpointId,
        patch: EndpointPatch,
        precondition: &Precondition,
    ) -> Result<Versioned<EndpointView>> {
        let url = patch.url.map(|url| self.checked_url(&url)).transpose()?;
        let events = patch.events.map(checked_events).transpose()?;
        let edit = |endpoint: &mut Endpoint| {
            endpoint.url = url.as_ref().unwrap_or(&endpoint.url).clone();
            endpoint.events = events.as_ref().unwrap_or(&endpoint.events).clone();
            endpoint.disabled = patch.disabled.unwrap_or(endpoint.disabled);
            // Whoever edits it may have repaired the receiver, so it gets a fresh start.
            endpoint.silent_since = None;
        };
        self.versioned(caller, self.change(caller, id, precondition, edit).await?).await
    }

    pub async fn remove(self, caller: &Caller, id: EndpointId, precondition: &Precondition) -> Result<()> {
        self.find(&caller.workspace, id).await?;
        let (key, auditor) = (keys::endpoint(&caller.workspace, id), self.0.auditor(caller));
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                if let Some(endpoint) = tx.get(&key).await? {
                    precondition.check(&endpoint)?;
                    let mut workspace = require_workspace(&tx, &caller.workspace).await?;
                    workspace.endpoints = workspace.endpoints.saturating_sub(1);
                    tx.put(&keys::workspace(&caller.workspace), &workspace);
                    tx.delete(&key);
                    let values = Values::of_removed(self.audited(&endpoint));
                    auditor.put(&tx, Some(&caller.workspace), Action::WebhookRemoved, id, values);
                    follow(&tx, &caller.workspace, id, None).await?;
                }
                Ok(())
            })
            .await
    }

    pub async fn rotate_secret(
        self,
        caller: &Caller,
        id: EndpointId,
        query: &RotateQuery,
    ) -> Result<EndpointView> {
        let rotate = |endpoint: &mut Endpoint| self.rotate(&mut endpoint.keys, query);
        self.view(caller, self.change(caller, id, &Precondition::None, rotate).await?).await
    }

    /// The secret that signs the workspace's deliveries to a job's `callbackUrl`.
    pub async fn callback_secret(self, caller: &Caller) -> Result<WebhookSecret> {
        let workspace = Workspaces(self.0).find(&caller.workspace).await?;
        Ok(WebhookSecret { secret: workspace.callback_keys.secret() })
    }

    pub async fn rotate_callback_secret(self, caller: &Caller, query: &RotateQuery) -> Result<WebhookSecret> {
        let auditor = self.0.auditor(caller);
        let rotate = |tx: &Transaction, workspace: &mut Workspace| {
            self.rotate(&mut workspace.callback_keys, query);
            auditor.put(tx, Some(&caller.workspace), Action::SecretRotated, "callbacks", Values::NONE);
        };
        let workspace = Workspaces(self.0).change(caller, &caller.workspace, rotate).await?;
        Ok(WebhookSecret { secret: workspace.callback_keys.secret() })
    }

    fn rotate(self, keys: &mut SigningKeys, query: &RotateQuery) {
        let overlap = Duration::from_secs(query.overlap_seconds.unwrap_or(USUAL_OVERLAP_SECONDS).into());
        keys.rotate(overlap, self.0.clock.now());
    }

    fn checked_url(self, url: &str) -> Result<String, Problem> {
        let checked = self.0.settings.webhook_addresses.check_url(url);
        checked.map(String::from).map_err(|problem| problem.with_field("url"))
    }

    /// Many receivers have a secret in their URL's path. So the trail gets only the host, and a mark that changes
    /// with the rest.
    fn audited(self, endpoint: &Endpoint) -> Value {
        let mark = hex(&self.0.credentials.secret.digest("webhook URL", endpoint.url.as_bytes())[..3]);
        let url = format!("{}/… ({mark})", host_of(&endpoint.url).0);
        json!({"url": url, "events": endpoint.events, "disabled": endpoint.disabled})
    }

    async fn change(
        self,
        caller: &Caller,
        id: EndpointId,
        precondition: &Precondition,
        change: impl Fn(&mut Endpoint),
    ) -> Result<Endpoint> {
        let (workspace, auditor) = (&caller.workspace, self.0.auditor(caller));
        let key = keys::endpoint(workspace, id);
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                let old = tx.get(&key).await?.ok_or_else(|| Problem::not_found("endpoint"))?;
                precondition.check(&old)?;
                let mut endpoint = old.clone();
                change(&mut endpoint);
                if endpoint.keys == old.keys {
                    let values = [&old, &endpoint].map(|it| self.audited(it));
                    auditor.put_edit(&tx, workspace, Action::WebhookEdited, id, values);
                } else {
                    auditor.put(&tx, Some(workspace), Action::SecretRotated, id, Values::NONE);
                }
                tx.put(&key, &endpoint);
                follow(&tx, workspace, id, Some(&endpoint)).await?;
                Ok(endpoint)
            })
            .await
    }
}

/// In their usual order, and each once.
fn checked_events(events: Vec<EventType>) -> Result<Vec<EventType>, Problem> {
    if events.is_empty() {
        return Err(Code::InvalidField.because("events must name at least one event").with_field("events"));
    }
    Ok(EventType::ALL.into_iter().filter(|event| events.contains(event)).collect())
}

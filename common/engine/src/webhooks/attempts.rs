//! One attempt at one delivery: lease it, and record how sending it went.

use std::time::Duration;

use linkmill_model::audit::Action;
use linkmill_model::webhook::{Delivery, Endpoint, EndpointId, Reply, SigningKeys};
use linkmill_model::{Code, Time, WorkspaceName};
use linkmill_store::records::Due;
use linkmill_store::{Actor, Result, keys};
use serde_json::json;

use super::deliveries::Deliveries;
use super::endpoints::Endpoints;
use super::subscriptions;
use crate::audit::Auditor;
use crate::teams::Workspaces;

/// The right to make one attempt. If nothing is recorded in time, the delivery is due again.
pub struct Lease {
    pub delivery: Delivery,
    began: Time,
}

/// Where a delivery goes, and what signs it.
pub struct Receiver {
    pub url: String,
    pub keys: SigningKeys,
    /// `None` for a job's callback.
    endpoint: Option<Endpoint>,
}

impl Deliveries<'_> {
    /// `None` if another notifier was first, or the delivery is no longer due at that time.
    pub async fn lease(self, due: &Due, length: Duration) -> Result<Option<Lease>> {
        let began = self.0.clock.now();
        let take = |delivery: &mut Delivery| {
            let is_still_due = delivery.due_at == Some(due.at);
            delivery.due_at = Some(began + length);
            is_still_due
        };
        let Some(delivery) = self.change(&Actor::System, &due.workspace, due.id, take).await? else {
            return Ok(None);
        };
        Ok(Some(Lease { delivery: self.blank_if_deleted(delivery).await?, began }))
    }

    /// The URL and the keys as they are now, so that a corrected URL and a new secret apply to retries.
    /// It is refused if the receiver is gone or disabled.
    pub async fn receiver_of(self, delivery: &Delivery) -> Result<Receiver> {
        if delivery.url.is_empty() {
            return Err(Code::Conflict
                .because("the callback's URL has been erased with its recipient")
                .into());
        }
        if delivery.id.endpoint == EndpointId::CALLBACK {
            let workspace = Workspaces(self.0).find(&delivery.workspace).await?;
            return Ok(Receiver { url: delivery.url.clone(), keys: workspace.callback_keys, endpoint: None });
        }
        let endpoint = Endpoints(self.0).find(&delivery.workspace, delivery.id.endpoint).await?;
        if endpoint.disabled {
            return Err(Code::Conflict.because("the endpoint is disabled").into());
        }
        Ok(Receiver { url: endpoint.url.clone(), keys: endpoint.keys.clone(), endpoint: Some(endpoint) })
    }

    /// Records the reply, and schedules the next attempt if one is needed. Without a receiver, nothing was sent.
    pub async fn record(self, lease: &Lease, receiver: Option<&Receiver>, reply: &Reply) -> Result<()> {
        let Delivery { workspace, id, due_at: leased_until, .. } = &lease.delivery;
        let url = receiver.map_or(&lease.delivery.url, |receiver| &receiver.url);
        if let Some(endpoint) = receiver.and_then(|receiver| receiver.endpoint.as_ref()) {
            self.note_attempt(workspace, endpoint, reply).await?;
        }
        let record = |delivery: &mut Delivery| {
            delivery.log_attempt(lease.began, url, reply);
            // Otherwise someone has asked for it again meanwhile, and that request stands.
            if delivery.due_at == *leased_until {
                delivery.schedule_after(reply, self.0.clock.now(), fastrand::f64());
            }
            true
        };
        self.change(&Actor::System, workspace, *id, record).await.map(drop)
    }

    pub(super) async fn note_attempt(
        self,
        workspace: &WorkspaceName,
        tried: &Endpoint,
        reply: &Reply,
    ) -> Result<()> {
        let now = self.0.clock.now();
        let mut noted = tried.clone();
        noted.note_attempt(reply, now);
        // Nearly every attempt changes nothing, and then costs no call to the store.
        if noted == *tried {
            return Ok(());
        }
        let (key, auditor) =
            (keys::endpoint(workspace, tried.id), Auditor::new(&Actor::System, &self.0.clock));
        self.0
            .db
            .transact(&Actor::System, async |tx| {
                // The attempt says nothing about an endpoint whose URL has been corrected meanwhile.
                if let Some(mut endpoint) = tx.get(&key).await?.filter(|endpoint| endpoint.url == tried.url) {
                    let was_disabled = endpoint.disabled;
                    endpoint.note_attempt(reply, now);
                    let values =
                        [was_disabled, endpoint.disabled].map(|disabled| json!({"disabled": disabled}));
                    auditor.put_edit(&tx, workspace, Action::WebhookEdited, endpoint.id, values);
                    tx.put(&key, &endpoint);
                    if endpoint.disabled {
                        subscriptions::follow(&tx, workspace, endpoint.id, Some(&endpoint)).await?;
                    }
                }
                Ok(())
            })
            .await
    }
}

//! One attempt at one delivery: lease it, and record how sending it went.

use std::time::Duration;

use linkmill_model::webhook::{Delivery, EndpointId, Reply, SigningKeys};
use linkmill_model::{Code, Precondition, Time};
use linkmill_store::records::Due;
use linkmill_store::{Actor, Result};

use super::deliveries::Deliveries;
use super::endpoints::Endpoints;
use crate::teams::Workspaces;

/// The right to make one attempt. If nothing is recorded in time, the delivery is due again.
pub struct Lease {
    pub delivery: Delivery,
    began: Time,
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
        let delivery = self.change(&Actor::System, &due.workspace, due.id, take).await?;
        Ok(delivery.map(|delivery| Lease { delivery, began }))
    }

    /// The URL and the keys as they are now, so that a corrected URL and a new secret apply to retries.
    /// It is refused if the receiver is gone or disabled.
    pub async fn receiver_of(self, delivery: &Delivery) -> Result<(String, SigningKeys)> {
        if delivery.id.endpoint == EndpointId::CALLBACK {
            let workspace = Workspaces(self.0).find(&delivery.workspace).await?;
            return Ok((delivery.url.clone(), workspace.callback_keys));
        }
        let endpoint = Endpoints(self.0).find(&delivery.workspace, delivery.id.endpoint).await?;
        if endpoint.disabled {
            return Err(Code::Conflict.because("the endpoint is disabled").into());
        }
        Ok((endpoint.url, endpoint.keys))
    }

    /// Records what `url` answered, and schedules the next attempt if one is needed.
    pub async fn record(self, lease: &Lease, url: &str, reply: &Reply) -> Result<()> {
        let Delivery { workspace, id, due_at: leased_until, .. } = &lease.delivery;
        if reply.says_gone() && id.endpoint != EndpointId::CALLBACK {
            // An endpoint whose URL has been corrected meanwhile stays enabled.
            let endpoints = Endpoints(self.0);
            endpoints
                .change(&Actor::System, workspace, id.endpoint, &Precondition::None, |endpoint| {
                    endpoint.disabled |= endpoint.url == url
                })
                .await?;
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
}

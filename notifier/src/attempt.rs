//! One attempt at one delivery: lease it, send it, and record how that went.

use std::time::Duration;

use linkmill_model::Time;
use linkmill_model::webhook::{Attempt, Delivery, DeliveryState, EndpointId, SigningKeys};
use linkmill_store::{Due, Error, Result};

use crate::sender::{self, Reply};
use crate::{Notifier, schedule};

/// If nothing is recorded by then, the notifier has died and the delivery is due again.
const LEASE: Duration = sender::TIMEOUT.saturating_add(Duration::from_secs(5));
const ATTEMPTS_KEPT: usize = 30;
const GONE: u16 = 410;

impl Notifier {
    /// True if it was delivered.
    pub(crate) async fn attempt(&self, due: &Due) -> Result<bool> {
        let (deliveries, began) = (self.db.deliveries(), Time::now());
        let lease = Some(began + LEASE);
        let take = |delivery: &mut Delivery| std::mem::replace(&mut delivery.due_at, lease) == Some(due.at);
        let Some(delivery) = deliveries.change(&due.workspace, due.id, take).await? else { return Ok(false) };

        let (url, reply) = match self.receiver_of(&delivery).await {
            Ok((url, keys)) => {
                let reply = self.sender.send(&url, &keys, &delivery).await;
                (url, reply)
            }
            Err(Error::Refused(problem)) => (delivery.url, Reply::unsent(problem.message)),
            Err(error) => return Err(error),
        };
        if reply.status == Some(GONE) && due.id.endpoint != EndpointId::CALLBACK {
            self.db
                .endpoints()
                .change(&due.workspace, due.id.endpoint, |endpoint| endpoint.disabled |= endpoint.url == url)
                .await?;
        }
        let record = |delivery: &mut Delivery| {
            delivery.url.clone_from(&url);
            delivery.attempts.push(Attempt { at: began, status: reply.status, error: reply.error.clone() });
            delivery.attempts.drain(..delivery.attempts.len().saturating_sub(ATTEMPTS_KEPT));
            // Otherwise someone has asked for it again meanwhile, and that stands.
            if delivery.due_at == lease {
                settle(delivery, &reply);
            }
            true
        };
        deliveries.change(&due.workspace, due.id, record).await?;
        let is_delivered = reply.error.is_none();
        self.attempts.get_or_create(&[("outcome", if is_delivered { "delivered" } else { "failed" })]).inc();
        Ok(is_delivered)
    }

    /// As they are now, so that a corrected URL and a new secret apply to retries.
    async fn receiver_of(&self, delivery: &Delivery) -> Result<(String, SigningKeys)> {
        if delivery.id.endpoint == EndpointId::CALLBACK {
            return Ok((
                delivery.url.clone(),
                self.db.workspaces().get(&delivery.workspace).await?.callback_keys,
            ));
        }
        let endpoint = self.db.endpoints().get(&delivery.workspace, delivery.id.endpoint).await?;
        if endpoint.disabled {
            return Err(linkmill_model::Code::Conflict.because("the endpoint is disabled").into());
        }
        Ok((endpoint.url, endpoint.keys))
    }
}

fn settle(delivery: &mut Delivery, reply: &Reply) {
    if reply.error.is_none() {
        (delivery.state, delivery.due_at) = (DeliveryState::Delivered, None);
        return;
    }
    delivery.failures += 1;
    let is_worth_retrying = reply.was_tried && reply.status != Some(GONE);
    let pause =
        schedule::pause(delivery.failures, reply.retry_after, fastrand::f64()).filter(|_| is_worth_retrying);
    delivery.due_at = pause.map(|pause| Time::now() + pause);
    delivery.state = if pause.is_some() { DeliveryState::Pending } else { DeliveryState::Failed };
}

//! Sending `link.clicked`. Each endpoint has a place in its workspace's click log, and is sent one batch at a time.

use std::sync::Arc;
use std::time::Duration;

use linkmill_clicks::log::Log;
use linkmill_model::api::{ClickItems, ClickProgress, ClicksWebhookBody};
use linkmill_model::webhook::{Endpoint, EndpointId, EventType, Reply, Subscription};
use linkmill_model::{Time, WorkspaceName};
use linkmill_store::{Actor, Error, Result, Scan, Transaction, keys};

use super::deliveries::Deliveries;
use crate::clicks::{Chosen, views_of};
use crate::context::Context;

#[derive(Clone, Copy)]
pub struct Subscriptions<'a>(pub(crate) &'a Arc<Context>);

/// The right to send one batch. If nothing is recorded in time, it is due again.
pub struct LeasedBatch {
    subscription: Subscription,
    pub endpoint: Endpoint,
    /// Its `webhook-id` and its body. `None` if all its visits were bots' or refused.
    pub message: Option<(String, String)>,
}

/// Begins, ends, stops or restarts the subscription of an endpoint that is being written. `None` is one that is removed.
pub(super) async fn follow(
    tx: &Transaction,
    workspace: &WorkspaceName,
    id: EndpointId,
    endpoint: Option<&Endpoint>,
) -> Result<()> {
    let key = keys::subscription(workspace, id);
    let stored = tx.get(&key).await?;
    let Some(endpoint) = endpoint.filter(|endpoint| endpoint.events.contains(&EventType::Clicked)) else {
        stored.iter().for_each(|_| tx.delete(&key));
        return Ok(());
    };
    let end = tx.get(&keys::log_head(workspace)).await?.map_or(0, |head| head.end);
    let mut subscription = stored.unwrap_or_else(|| Subscription::new(workspace.clone(), id, end));
    // A healthy one may be in the middle of an attempt, which must not be made twice.
    if endpoint.disabled || subscription.due_at.is_none() || subscription.failures > 0 {
        (subscription.due_at, subscription.failures) = ((!endpoint.disabled).then(Time::default), 0);
    }
    tx.put(&key, &subscription);
    Ok(())
}

impl Subscriptions<'_> {
    /// Those that have visits to go through, and need not wait.
    pub async fn due(self) -> Result<Vec<Subscription>> {
        let mut all = Scan::ascending(&self.0.db, keys::subscriptions()).skipping_newer().all().await?;
        all.retain(|subscription| subscription.is_due(self.0.clock.now()));
        // Ids are random, and a simulation must be able to repeat the order.
        all.sort_by(|a, b| a.workspace.cmp(&b.workspace));
        let heads = self.0.db.get_many(all.iter().map(|it| keys::log_head(&it.workspace)).collect()).await?;
        let is_behind = |(subscription, head): &(Subscription, _)| {
            Option::as_ref(head).is_some_and(|it| subscription.waiting(it) > 0)
        };
        Ok(all.into_iter().zip(heads).filter(is_behind).map(|(subscription, _)| subscription).collect())
    }

    /// `None` if there is nothing to send now, or another notifier was first.
    pub async fn lease(
        self,
        workspace: &WorkspaceName,
        id: EndpointId,
        length: Duration,
    ) -> Result<Option<LeasedBatch>> {
        let (db, key) = (&self.0.db, keys::subscription(workspace, id));
        let leased = db.transact(&Actor::System, async |tx| {
            let now = self.0.clock.now();
            let Some(mut subscription) = tx.get(&key).await?.filter(|it| it.is_due(now)) else {
                return Ok(None);
            };
            let log = Log::open(db, workspace).await?;
            let endpoint = tx.get(&keys::endpoint(workspace, id)).await?;
            let Some(endpoint) = endpoint.filter(|it| !it.disabled && subscription.waiting(&log.head) > 0)
            else {
                return Ok(None);
            };
            subscription.begin_attempt(&log.head, now + length);
            tx.put(&key, &subscription);
            Ok(Some((subscription, endpoint, log)))
        });
        let Some((subscription, endpoint, log)) = leased.await? else { return Ok(None) };

        let segments = log.read(subscription.batch.clone()).await?;
        let items = views_of(self.0, &log, &Chosen::among(&segments, |_, _, visit| visit.is_click())).await?;
        let mut message = None;
        if let Some((timestamp, last)) = items.last().map(|click| (click.time, click.id.clone())) {
            let body =
                ClicksWebhookBody { r#type: EventType::Clicked, timestamp, data: ClickItems { items } };
            message =
                Some((format!("msg_{last}_{id}"), serde_json::to_string(&body).map_err(Error::unavailable)?));
        }
        Ok(Some(LeasedBatch { subscription, endpoint, message }))
    }

    /// `reply` is `None` if there was nothing to send.
    pub async fn record(
        self,
        LeasedBatch { subscription: leased, endpoint, .. }: &LeasedBatch,
        reply: Option<&Reply>,
    ) -> Result<()> {
        let key = keys::subscription(&leased.workspace, leased.endpoint);
        let record = self.0.db.transact(&Actor::System, async |tx| {
            let Some(mut subscription) = tx.get(&key).await?.filter(|it| it.batch == leased.batch) else {
                return Ok(());
            };
            let due_at = subscription.due_at;
            subscription.end_attempt(reply, self.0.clock.now(), fastrand::f64());
            // The endpoint has been edited meanwhile, or another notifier has taken over, and that stands.
            if due_at != leased.due_at {
                subscription.due_at = due_at;
            }
            tx.put(&key, &subscription);
            Ok(())
        });
        record.await?;
        if let Some(reply) = reply {
            Deliveries(self.0).note_attempt(&leased.workspace, endpoint, reply).await?;
        }
        Ok(())
    }

    pub(super) async fn progress(
        self,
        workspace: &WorkspaceName,
        endpoint: &Endpoint,
    ) -> Result<Option<ClickProgress>> {
        if !endpoint.events.contains(&EventType::Clicked) {
            return Ok(None);
        }
        let both = self.0.db.get_both(keys::subscription(workspace, endpoint.id), keys::log_head(workspace));
        let (subscription, head) = both.await?;
        Ok(subscription.map(|subscription| ClickProgress::new(subscription, &head.unwrap_or_default())))
    }
}

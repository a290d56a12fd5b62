//! Turning a job's end into a delivery for each receiver.

use std::sync::Arc;

use linkmill_model::Time;
use linkmill_model::api::{JobView, WebhookBody};
use linkmill_model::job::JobId;
use linkmill_model::webhook::{Delivery, DeliveryId, DeliveryState, EndpointId, EventType};
use linkmill_store::{Due, Error, Result};

use crate::Notifier;

impl Notifier {
    pub(crate) async fn spawn_fan_out(self: &Arc<Self>, job: JobId) {
        let slot = Arc::clone(&self.event_slots).acquire_owned().await;
        let notifier = Arc::clone(self);
        self.tasks.spawn(async move {
            match notifier.fan_out(job).await {
                Ok(deliveries) => {
                    deliveries.iter().filter_map(Due::of).for_each(|due| notifier.spawn_attempt(due))
                }
                Err(error) => tracing::warn!(%error, %job, "a job's webhooks have to wait for the store"),
            }
            drop(slot);
        });
    }

    async fn fan_out(&self, job: JobId) -> Result<Vec<Delivery>> {
        let Some(event) = self.db.deliveries().event(job).await? else { return Ok(Vec::new()) };
        let (r#type, now) = (EventType::of(event.job.status), Time::now());
        let timestamp = event.job.finished_at.unwrap_or(now);
        let body = WebhookBody { r#type, timestamp, data: JobView::new(event.job, &self.site) };
        let body = serde_json::to_string(&body).map_err(Error::unavailable)?;

        let endpoints = self.db.endpoints().all(&event.workspace).await?.into_iter();
        let listening = endpoints.filter(|endpoint| !endpoint.disabled && endpoint.events.contains(&r#type));
        let callback = event.callback_url.map(|url| (EndpointId::CALLBACK, url));
        let delivery = |(endpoint, url)| Delivery {
            id: DeliveryId { job, endpoint },
            workspace: event.workspace.clone(),
            url,
            event: r#type,
            body: body.clone(),
            created_at: now,
            state: DeliveryState::Pending,
            due_at: Some(now),
            failures: 0,
            attempts: Vec::new(),
        };
        let receivers = callback.into_iter().chain(listening.map(|endpoint| (endpoint.id, endpoint.url)));
        let deliveries: Vec<_> = receivers.map(delivery).collect();
        self.db.deliveries().fan_out(job, &deliveries).await?;
        Ok(deliveries)
    }
}

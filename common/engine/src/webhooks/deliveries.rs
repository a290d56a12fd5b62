//! From a job's end to its deliveries, and the log of those.
//!
//! All that is owed is in the store. A job's end is committed with an event, the event is replaced
//! by deliveries, and a delivery is leased for each attempt. So a crash anywhere costs a repeat at most.

use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{DeliveriesQuery, DeliveryView, JobView, WebhookBody};
use linkmill_model::job::JobId;
use linkmill_model::webhook::{Delivery, DeliveryId, DeliveryState, EndpointId, Event, EventType};
use linkmill_model::{Problem, Time, WorkspaceName};
use linkmill_store::records::Due;
use linkmill_store::repo::deliveries;
use linkmill_store::{Actor, Cursor, Error, Page, PageRequest, Result, Scan, keys};

use super::endpoints::Endpoints;
use crate::caller::Caller;
use crate::context::Context;

/// Two changes each, and bodies of up to 100 KB.
const DELIVERIES_IN_A_COMMIT: usize = 25;
const ERASED_AT_A_TIME: usize = 1000;

#[derive(Clone, Copy)]
pub struct Deliveries<'a>(pub(crate) &'a Arc<Context>);

impl Deliveries<'_> {
    /// Those of the newest jobs first.
    pub async fn list(
        self,
        caller: &Caller,
        query: DeliveriesQuery,
        page: PageRequest,
    ) -> Result<Page<DeliveryView>> {
        let job = query.job.map(|id| id.parse().map_err(|_| Problem::not_found("job"))).transpose()?;
        let endpoint: Option<EndpointId> =
            query.endpoint.map(|id| id.parse().map_err(|()| Problem::not_found("endpoint"))).transpose()?;
        let is_wanted = |delivery: &Delivery| {
            endpoint.is_none_or(|id| delivery.id.endpoint == id)
                && query.state.is_none_or(|state| delivery.state == state)
        };
        let log = deliveries::newest_first(&self.0.db, &caller.workspace, job, page.after);
        Ok(log.filtered_page(page.limit, is_wanted).await?.map(Into::into))
    }

    pub async fn resend(self, caller: &Caller, id: DeliveryId) -> Result<DeliveryView> {
        let now = self.0.clock.now();
        let restart = |delivery: &mut Delivery| {
            delivery.restart(now);
            true
        };
        let delivery = self.change(&caller.actor, &caller.workspace, id, restart).await?;
        Ok(delivery.ok_or_else(|| Problem::not_found("delivery"))?.into())
    }

    /// Changes a delivery. `None` if it is gone, or `change` returns false.
    pub(super) async fn change(
        self,
        actor: &Actor,
        workspace: &WorkspaceName,
        id: DeliveryId,
        change: impl Fn(&mut Delivery) -> bool,
    ) -> Result<Option<Delivery>> {
        self.0
            .db
            .transact(actor, async |tx| {
                let Some(mut delivery) = tx.get(&keys::delivery(workspace, id)).await? else {
                    return Ok(None);
                };
                let was_due = Due::of(&delivery);
                if !change(&mut delivery) {
                    return Ok(None);
                }
                deliveries::put(&tx, &delivery, was_due.as_ref());
                Ok(Some(delivery))
            })
            .await
    }

    /// Jobs whose end has not been turned into deliveries yet.
    pub async fn jobs_with_events(self, limit: usize) -> Result<Vec<JobId>> {
        let events = Scan::ascending(&self.0.db, keys::events()).skipping_newer().page(limit).await?;
        Ok(events.items.iter().map(|event| event.job.id).collect())
    }

    /// Replaces a job's event by a delivery for each receiver, and tells when those are due.
    pub async fn fan_out(self, job: JobId) -> Result<Vec<Due>> {
        let Some(event) = self.0.db.get(&keys::event(job)).await? else { return Ok(Vec::new()) };
        let all = self.deliveries_for(event).await?;
        let mut left = all.as_slice();
        loop {
            let (batch, later) = left.split_at(left.len().min(DELIVERIES_IN_A_COMMIT));
            self.add_missing(batch, later.is_empty().then_some(job)).await?;
            if later.is_empty() {
                return Ok(all.iter().filter_map(Due::of).collect());
            }
            left = later;
        }
    }

    async fn deliveries_for(self, Event { workspace, job, callback_url }: Event) -> Result<Vec<Delivery>> {
        let (job_id, event, now) = (job.id, EventType::of(job.status), self.0.clock.now());
        let timestamp = job.finished_at.unwrap_or(now);
        let body =
            WebhookBody { r#type: event, timestamp, data: JobView::new(job, &self.0.config.peek().site) };
        let body = serde_json::to_string(&body).map_err(Error::unavailable)?;

        let mut receivers = Vec::from_iter(callback_url.map(|url| (EndpointId::CALLBACK, url)));
        for endpoint in Endpoints(self.0).all(&workspace).await? {
            if !endpoint.disabled && endpoint.events.contains(&event) {
                receivers.push((endpoint.id, endpoint.url));
            }
        }
        let delivery = |(endpoint, url)| Delivery {
            id: DeliveryId { job: job_id, endpoint },
            workspace: workspace.clone(),
            url,
            event,
            body: body.clone(),
            created_at: now,
            state: DeliveryState::Pending,
            due_at: Some(now),
            failures: 0,
            attempts: Vec::new(),
        };
        Ok(receivers.into_iter().map(delivery).collect())
    }

    /// With the last batch, the event of the `finished` job is deleted.
    async fn add_missing(self, batch: &[Delivery], finished: Option<JobId>) -> Result<()> {
        let key_of = |delivery: &Delivery| keys::delivery(&delivery.workspace, delivery.id);
        self.0
            .db
            .transact(&Actor::System, async |tx| {
                tx.prefetch(batch.iter().map(|delivery| key_of(delivery).item).collect()).await?;
                for delivery in batch {
                    if tx.get(&key_of(delivery)).await?.is_none() {
                        deliveries::put(&tx, delivery, None);
                    }
                }
                if let Some(job) = finished {
                    tx.delete(&keys::event(job));
                }
                Ok(())
            })
            .await
    }

    /// Calls `visit` with each delivery that is due, longest due first. With `since`, it leaves out those
    /// that were due before then.
    pub async fn for_each_due(self, since: Option<Time>, mut visit: impl FnMut(Due)) -> Result<()> {
        let now = self.0.clock.now();
        let after = since.map(|since| Cursor(keys::time_prefix(since).into()));
        let mut schedule =
            Scan::new(&self.0.db, keys::schedule_entries(), Order::Ascending, after).skipping_newer();
        while let Some((_, due)) = schedule.next().await? {
            if due.at > now {
                break;
            }
            visit(due);
        }
        Ok(())
    }

    /// Erases the workspace's deliveries from before `cutoff`, unless they are still pending.
    pub async fn erase_old(self, workspace: &WorkspaceName, cutoff: Time) -> Result<()> {
        let (db, end) = (&self.0.db, keys::time_prefix(cutoff));
        let (mut log, mut old) =
            (Scan::ascending(db, keys::deliveries(workspace)).skipping_newer(), Vec::new());
        while let Some((key, delivery)) = log.next_before(Some(&end)).await? {
            if delivery.state != DeliveryState::Pending && delivery.created_at < cutoff {
                old.push(key.item);
            }
            if old.len() == ERASED_AT_A_TIME {
                db.delete_all(&Actor::System, &std::mem::take(&mut old)).await?;
            }
        }
        db.delete_all(&Actor::System, &old).await
    }
}

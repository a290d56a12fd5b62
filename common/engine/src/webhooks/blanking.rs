//! The webhook about a single link holds its destination and its ref. It must not outlive them.

use linkmill_model::api::RowResult;
use linkmill_model::webhook::{Delivery, EndpointId};
use linkmill_model::{LinkState, Problem, WorkspaceName};
use linkmill_store::{Actor, Error, Result, Scan, keys};
use serde_json::Value;

use super::deliveries::Deliveries;
use crate::links::Links;

/// Read as loose JSON, since an older version may have written the body.
fn result_in(delivery: &Delivery) -> Option<RowResult> {
    let mut body: Value =
        delivery.body.contains("\"result\"").then(|| serde_json::from_str(&delivery.body).ok())??;
    serde_json::from_value(body.pointer_mut("/data/result")?.take()).ok()
}

fn blank(delivery: &mut Delivery) -> bool {
    let Ok(mut body) = serde_json::from_str::<Value>(&delivery.body) else { return false };
    for (member, blanked) in
        [("longUrl", Value::Null), ("ref", Value::Null), ("error/message", Problem::ERASED.into())]
    {
        body.pointer_mut(&format!("/data/result/{member}"))
            .into_iter()
            .for_each(|value| *value = blanked.clone());
    }
    delivery.body = body.to_string();
    true
}

impl Deliveries<'_> {
    pub(super) async fn blank_if_deleted(self, delivery: Delivery) -> Result<Delivery> {
        let short_url =
            result_in(&delivery).filter(|result| result.long_url.is_some()).and_then(|it| it.short_url);
        let Some(id) = short_url.and_then(|url| Links(self.0).link_named_by(&url)) else {
            return Ok(delivery);
        };
        if self.0.db.get(&keys::link(&id)).await?.is_none_or(|link| link.state != LinkState::Deleted) {
            return Ok(delivery);
        }
        let blanked = self.change(&Actor::System, &delivery.workspace, delivery.id, blank).await?;
        blanked.ok_or_else(|| Error::unavailable("the delivery has been erased"))
    }

    /// Also those that are still to be made from an event.
    pub(crate) async fn blank_results(
        self,
        workspace: &WorkspaceName,
        is_meant: impl Fn(&RowResult) -> bool,
    ) -> Result<()> {
        let mut events = Scan::ascending(&self.0.db, keys::events()).with_retries();
        while let Some((_, event)) = events.next().await? {
            if event.workspace == *workspace && event.job.result.is_some() {
                self.fan_out(event.job.id).await?;
            }
        }
        let mut deliveries = Scan::ascending(&self.0.db, keys::deliveries(workspace)).with_retries();
        while let Some((_, delivery)) = deliveries.next().await? {
            if !result_in(&delivery).is_some_and(|result| is_meant(&result)) {
                continue;
            }
            let erase = |delivery: &mut Delivery| {
                // A callback's URL often names the customer. Without it, nothing more can be sent there.
                if delivery.id.endpoint == EndpointId::CALLBACK {
                    delivery.give_up_url();
                }
                blank(delivery)
            };
            self.change(&Actor::System, workspace, delivery.id, erase).await?;
        }
        Ok(())
    }
}

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::Time;
use linkmill_model::api::{DeliveriesQuery, DeliveryView, List, PageQuery};
use linkmill_model::webhook::{Delivery, DeliveryState, EndpointId};

use super::caller::Caller;
use super::error::not_found;
use super::extract::{Paging, Query, Segment, list};
use super::{Answer, AppState};

/// List deliveries
#[utoipa::path(
    get, path = "/api/v1/webhooks/deliveries", tag = "Webhooks", security(("key" = ["admin"])), params(DeliveriesQuery, PageQuery),
    responses((status = 200, description = "Those of the newest jobs first.", body = List<DeliveryView>))
)]
pub async fn list_deliveries(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<DeliveriesQuery>,
    paging: Paging,
) -> Answer<Json<List<DeliveryView>>> {
    let job = query.job.map(|id| Segment(id).id("job")).transpose()?;
    let endpoint: Option<EndpointId> = query.endpoint.map(|id| Segment(id).id("endpoint")).transpose()?;
    let is_wanted = |delivery: &Delivery| {
        endpoint.is_none_or(|id| delivery.id.endpoint == id)
            && query.state.is_none_or(|state| delivery.state == state)
    };
    Ok(list(
        app.db.deliveries().list(&caller.workspace, job, is_wanted, (paging.after, paging.limit)).await?,
        Into::into,
    ))
}

/// Send a delivery again
///
/// It keeps its `webhook-id`, and gets a new round of retries.
#[utoipa::path(
    post, path = "/api/v1/webhooks/deliveries/{id}/resend", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 202, description = "The delivery, which is pending again.", body = DeliveryView))
)]
pub async fn resend_delivery(
    State(app): AppState,
    caller: Caller,
    id: Segment,
) -> Answer<(StatusCode, Json<DeliveryView>)> {
    let again = |delivery: &mut Delivery| {
        (delivery.state, delivery.due_at, delivery.failures) = (DeliveryState::Pending, Some(Time::now()), 0);
        true
    };
    let delivery = app.db.deliveries().change(&caller.workspace, id.id("delivery")?, again).await?;
    Ok((StatusCode::ACCEPTED, Json(delivery.ok_or_else(|| not_found("delivery"))?.into())))
}

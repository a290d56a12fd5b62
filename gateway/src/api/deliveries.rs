use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{DeliveriesQuery, DeliveryView, List, PageQuery};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// List deliveries
#[utoipa::path(
    get, path = "/api/v1/webhooks/deliveries", tag = "Webhooks", security(("key" = ["admin"])), params(DeliveriesQuery, PageQuery),
    responses((status = 200, description = "Those of the newest jobs first.", body = List<DeliveryView>))
)]
pub async fn list_deliveries(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<DeliveriesQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<DeliveryView>>> {
    Ok(list(api.engine.deliveries().list(&caller, query, page).await?))
}

/// Send a delivery again
///
/// It keeps its `webhook-id`, and gets a new round of retries.
#[utoipa::path(
    post, path = "/api/v1/webhooks/deliveries/{id}/resend", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 202, description = "The delivery, which is pending again.", body = DeliveryView))
)]
pub async fn resend_delivery(
    State(api): ApiState,
    Auth(caller): Auth,
    id: Segment,
) -> Answer<(StatusCode, Json<DeliveryView>)> {
    Ok((StatusCode::ACCEPTED, Json(api.engine.deliveries().resend(&caller, id.id("delivery")?).await?)))
}

//! Recipients, and their conversions.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use linkmill_model::api::{ConversionCounts, JobView, NewConversions, Recipient};

use super::auth::Auth;
use super::extract::Segment;
use super::jobs::accepted;
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::problem::Answer;

/// Add conversions
///
/// Each counts once by its id, for its recipient's last click in the 30 days before it. If one is refused, none is stored.
#[utoipa::path(
    post, path = "/api/v1/conversions", tag = "Recipients", security(("key" = ["write"])), request_body = NewConversions,
    responses((status = 200, description = "All of them are stored.", body = ConversionCounts))
)]
pub async fn add_conversions(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewConversions>,
) -> Answer<Json<ConversionCounts>> {
    Ok(Json(api.engine.conversions().add(&caller, new).await?))
}

/// Get all that is known of a recipient
#[utoipa::path(
    get, path = "/api/v1/recipients/{ref}", tag = "Recipients", security(("key" = ["read"])), params(("ref" = String, Path)),
    responses((status = 200, description = "Its lists are empty if nothing has this ref.", body = Recipient))
)]
pub async fn get_recipient(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(reference): Segment,
) -> Answer<Json<Recipient>> {
    Ok(Json(api.engine.recipients().get(&caller, &reference).await?))
}

/// Erase a recipient
///
/// It deletes their links, blanks their rows in jobs, and takes their ref out of deliveries and conversions. Keys,
/// anonymous clicks, totals and earlier backups stay.
#[utoipa::path(
    delete, path = "/api/v1/recipients/{ref}", tag = "Recipients", security(("key" = ["write"])), params(("ref" = String, Path)),
    responses((status = 202, description = "The job that does it.", body = JobView))
)]
pub async fn erase_recipient(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(reference): Segment,
) -> Answer<Response> {
    Ok(accepted(api.engine.recipients().begin_erasure(&caller, &reference).await?))
}

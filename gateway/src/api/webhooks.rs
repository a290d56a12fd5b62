//! Webhook endpoints, and signing secrets.

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{
    EndpointPatch, EndpointView, List, NewEndpoint, PageQuery, RotateQuery, WebhookSecret,
};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::etags::{IfMatch, VersionedJson};
use crate::problem::Answer;
use crate::query::Query;

/// List endpoints
#[utoipa::path(
    get, path = "/api/v1/webhooks", tag = "Webhooks", security(("key" = ["admin"])), params(PageQuery),
    responses((status = 200, description = "The workspace's endpoints.", body = List<EndpointView>))
)]
pub async fn list_endpoints(
    State(api): ApiState,
    Auth(caller): Auth,
    Paging(page): Paging,
) -> Answer<Json<List<EndpointView>>> {
    Ok(list(api.engine.endpoints().list(&caller, page).await?))
}

/// Add an endpoint
///
/// It is told of every job of the workspace that ends, those of single links included. If `events` has
/// `link.clicked`, it is sent the clicks from now on, in batches.
#[utoipa::path(
    post, path = "/api/v1/webhooks", tag = "Webhooks", security(("key" = ["admin"])), request_body = NewEndpoint,
    responses((status = 201, description = "The endpoint, with its secret.", body = EndpointView))
)]
pub async fn create_endpoint(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewEndpoint>,
) -> Answer<(StatusCode, Json<EndpointView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.endpoints().create(&caller, new).await?)))
}

/// Get an endpoint
#[utoipa::path(
    get, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 200, description = "The endpoint.", body = EndpointView))
)]
pub async fn get_endpoint(
    State(api): ApiState,
    Auth(caller): Auth,
    id: Segment,
) -> Answer<VersionedJson<EndpointView>> {
    Ok(VersionedJson(api.engine.endpoints().get(&caller, id.id("endpoint")?).await?))
}

/// Change, disable or enable an endpoint
#[utoipa::path(
    patch, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(IfMatch, ("id" = String, Path)),
    request_body = EndpointPatch, responses((status = 200, description = "The endpoint after the change.", body = EndpointView))
)]
pub async fn edit_endpoint(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    id: Segment,
    JsonBody(patch, _): JsonBody<EndpointPatch>,
) -> Answer<VersionedJson<EndpointView>> {
    Ok(VersionedJson(api.engine.endpoints().edit(&caller, id.id("endpoint")?, patch, &precondition).await?))
}

/// Remove an endpoint
#[utoipa::path(
    delete, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(IfMatch, ("id" = String, Path)),
    responses((status = 204, description = "Removed."))
)]
pub async fn delete_endpoint(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    id: Segment,
) -> Answer<StatusCode> {
    api.engine.endpoints().remove(&caller, id.id("endpoint")?, &precondition).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give an endpoint a new secret
#[utoipa::path(
    post, path = "/api/v1/webhooks/{id}/rotate", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path), RotateQuery),
    responses((status = 200, description = "The endpoint, with its new secret.", body = EndpointView))
)]
pub async fn rotate_endpoint_secret(
    State(api): ApiState,
    Auth(caller): Auth,
    id: Segment,
    Query(query): Query<RotateQuery>,
) -> Answer<Json<EndpointView>> {
    Ok(Json(api.engine.endpoints().rotate_secret(&caller, id.id("endpoint")?, &query).await?))
}

/// Get the secret of callbacks
///
/// It signs the workspace's deliveries to `callbackUrl`.
#[utoipa::path(
    get, path = "/api/v1/webhooks/secret", tag = "Webhooks", security(("key" = ["admin"])),
    responses((status = 200, description = "The secret.", body = WebhookSecret))
)]
pub async fn callback_secret(State(api): ApiState, Auth(caller): Auth) -> Answer<Json<WebhookSecret>> {
    Ok(Json(api.engine.endpoints().callback_secret(&caller).await?))
}

/// Give callbacks a new secret
#[utoipa::path(
    post, path = "/api/v1/webhooks/secret/rotate", tag = "Webhooks", security(("key" = ["admin"])), params(RotateQuery),
    responses((status = 200, description = "The new secret.", body = WebhookSecret))
)]
pub async fn rotate_callback_secret(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<RotateQuery>,
) -> Answer<Json<WebhookSecret>> {
    Ok(Json(api.engine.endpoints().rotate_callback_secret(&caller, &query).await?))
}

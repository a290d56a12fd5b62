use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{ApiKeyView, List, Me, NewApiKey, PageQuery, WorkspaceQuery};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// Who the caller is
#[utoipa::path(
    get, path = "/api/v1/me", tag = "Teams", security(("key" = ["read"])),
    responses((status = 200, description = "Its workspace and its rights.", body = Me))
)]
pub async fn me(State(api): ApiState, Auth(caller): Auth) -> Json<Me> {
    Json(api.engine.api_keys().describe(&caller))
}

/// List API keys
#[utoipa::path(
    get, path = "/api/v1/keys", tag = "Teams", security(("key" = ["admin"])), params(WorkspaceQuery, PageQuery),
    responses((status = 200, description = "The workspace's keys, without their secret part.", body = List<ApiKeyView>))
)]
pub async fn list_keys(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<WorkspaceQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<ApiKeyView>>> {
    Ok(list(api.engine.api_keys().list(&caller, query.workspace.as_deref(), page).await?))
}

/// Make an API key
///
/// Only its hash is stored. It cannot outlast, or have higher limits than, the key that makes it.
#[utoipa::path(
    post, path = "/api/v1/keys", tag = "Teams", security(("key" = ["admin"])), request_body = NewApiKey,
    responses((status = 201, description = "The key, which is never shown again.", body = ApiKeyView))
)]
pub async fn create_key(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewApiKey>,
) -> Answer<(StatusCode, Json<ApiKeyView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.api_keys().create(&caller, new).await?)))
}

/// Get an API key
#[utoipa::path(
    get, path = "/api/v1/keys/{id}", tag = "Teams", security(("key" = ["admin"])), params(("id" = String, Path), WorkspaceQuery),
    responses((status = 200, description = "The key, without its secret part.", body = ApiKeyView))
)]
pub async fn get_key(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(id): Segment,
    Query(query): Query<WorkspaceQuery>,
) -> Answer<Json<ApiKeyView>> {
    Ok(Json(api.engine.api_keys().get(&caller, query.workspace.as_deref(), &id).await?))
}

/// Revoke an API key
///
/// It stops working within a second, on every gateway.
#[utoipa::path(
    delete, path = "/api/v1/keys/{id}", tag = "Teams", security(("key" = ["admin"])), params(("id" = String, Path), WorkspaceQuery),
    responses((status = 204, description = "Revoked."))
)]
pub async fn revoke_key(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(id): Segment,
    Query(query): Query<WorkspaceQuery>,
) -> Answer<StatusCode> {
    api.engine.api_keys().revoke(&caller, query.workspace.as_deref(), &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

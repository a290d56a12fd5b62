use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::Time;
use linkmill_model::api::{ApiKeyView, List, Me, NewApiKey, PageQuery, WorkspaceQuery};
use linkmill_model::team::ApiKey;

use super::caller::Caller;
use super::extract::{Body, Paging, Query, Segment, list};
use super::{Answer, AppState};
use crate::app::Service;

/// Who the key is
#[utoipa::path(
    get, path = "/api/v1/me", tag = "Teams", security(("key" = ["read"])),
    responses((status = 200, description = "Its workspace and its rights.", body = Me))
)]
pub async fn me(State(app): AppState, caller: Caller) -> Json<Me> {
    Json(Me {
        workspace: caller.workspace.to_string(),
        scopes: caller.access().scopes(),
        operator: caller.is_operator(),
        base_url: app.directory.peek().site.base_url(),
        read_only: app.settings.service != Service::Everything,
    })
}

/// List API keys
#[utoipa::path(
    get, path = "/api/v1/keys", tag = "Teams", security(("key" = ["admin"])), params(WorkspaceQuery, PageQuery),
    responses((status = 200, description = "The workspace's keys, without their secret part.", body = List<ApiKeyView>))
)]
pub async fn list_keys(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<WorkspaceQuery>,
    paging: Paging,
) -> Answer<Json<List<ApiKeyView>>> {
    let workspace = caller.acting_in(query.workspace.as_deref())?;
    Ok(list(app.db.api_keys().list(&workspace, paging.after, paging.limit).await?, Into::into))
}

/// Make an API key
///
/// Only its hash is stored. It cannot outlast, or have higher limits than, the key that makes it.
#[utoipa::path(
    post, path = "/api/v1/keys", tag = "Teams", security(("key" = ["admin"])), request_body = NewApiKey,
    responses((status = 201, description = "The key, which is never shown again.", body = ApiKeyView))
)]
pub async fn create_key(
    State(app): AppState,
    caller: Caller,
    Body(new, _): Body<NewApiKey>,
) -> Answer<(StatusCode, Json<ApiKeyView>)> {
    let workspace = caller.acting_in(new.workspace.as_deref())?;
    let (key, token) = ApiKey::generate(workspace, &new, caller.key(), Time::now())?;
    Ok((
        StatusCode::CREATED,
        Json(ApiKeyView { key: Some(token), ..app.db.api_keys().add(key).await?.into() }),
    ))
}

/// Get an API key
#[utoipa::path(
    get, path = "/api/v1/keys/{id}", tag = "Teams", security(("key" = ["admin"])), params(("id" = String, Path), WorkspaceQuery),
    responses((status = 200, description = "The key, without its secret part.", body = ApiKeyView))
)]
pub async fn get_key(
    State(app): AppState,
    caller: Caller,
    Segment(id): Segment,
    Query(query): Query<WorkspaceQuery>,
) -> Answer<Json<ApiKeyView>> {
    Ok(Json(app.db.api_keys().get(&caller.acting_in(query.workspace.as_deref())?, &id).await?.into()))
}

/// Revoke an API key
///
/// It stops working within a second, on every gateway.
#[utoipa::path(
    delete, path = "/api/v1/keys/{id}", tag = "Teams", security(("key" = ["admin"])), params(("id" = String, Path), WorkspaceQuery),
    responses((status = 204, description = "Revoked."))
)]
pub async fn revoke_key(
    State(app): AppState,
    caller: Caller,
    Segment(id): Segment,
    Query(query): Query<WorkspaceQuery>,
) -> Answer<StatusCode> {
    app.db.api_keys().revoke(&caller.acting_in(query.workspace.as_deref())?, &id).await?;
    app.api_keys.clear();
    Ok(StatusCode::NO_CONTENT)
}

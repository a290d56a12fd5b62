use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{List, NewWorkspace, PageQuery, WorkspaceView};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::problem::Answer;

/// List workspaces
#[utoipa::path(
    get, path = "/api/v1/workspaces", tag = "Teams", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "The caller's own; for an operator, all.", body = List<WorkspaceView>))
)]
pub async fn list_workspaces(
    State(api): ApiState,
    Auth(caller): Auth,
    Paging(page): Paging,
) -> Answer<Json<List<WorkspaceView>>> {
    Ok(list(api.engine.workspaces().list(&caller, page).await?))
}

/// Make a workspace
///
/// Then make its first key, with `POST /api/v1/keys` and `workspace`.
#[utoipa::path(
    post, path = "/api/v1/workspaces", tag = "Teams", security(("key" = ["operator"])), request_body = NewWorkspace,
    responses((status = 201, description = "The workspace.", body = WorkspaceView))
)]
pub async fn create_workspace(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewWorkspace>,
) -> Answer<(StatusCode, Json<WorkspaceView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.workspaces().create(&caller, &new.name).await?)))
}

/// Get a workspace
#[utoipa::path(
    get, path = "/api/v1/workspaces/{name}", tag = "Teams", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The workspace.", body = WorkspaceView))
)]
pub async fn get_workspace(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
) -> Answer<Json<WorkspaceView>> {
    Ok(Json(api.engine.workspaces().get(&caller, &name).await?))
}

/// Delete a workspace that has no links
///
/// Its keys stop working, and its name is never given out again.
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{name}", tag = "Teams", security(("key" = ["operator"])), params(("name" = String, Path)),
    responses((status = 204, description = "Deleted."))
)]
pub async fn delete_workspace(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
) -> Answer<StatusCode> {
    api.engine.workspaces().delete(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

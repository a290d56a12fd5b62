use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{List, NewWorkspace, PageQuery, WorkspaceView};
use linkmill_model::team::Workspace;
use linkmill_model::{Code, Scope, WorkspaceName};
use linkmill_store::{ListReader, Page};

use super::caller::Caller;
use super::extract::{Body, Paging, Segment, list};
use super::{Answer, AppState};

fn view(workspace: Workspace) -> WorkspaceView {
    WorkspaceView { name: workspace.name.to_string(), created_at: workspace.created_at }
}

/// List workspaces
#[utoipa::path(
    get, path = "/api/v1/workspaces", tag = "Teams", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "The key's own; for the admin key, all.", body = List<WorkspaceView>))
)]
pub async fn list_workspaces(
    State(app): AppState,
    caller: Caller,
    paging: Paging,
) -> Answer<Json<List<WorkspaceView>>> {
    if caller.is_operator() {
        return Ok(list(app.db.workspaces().list(paging.after, paging.limit).await?, view));
    }
    Ok(list(Page { items: vec![app.db.workspaces().get(&caller.workspace).await?], next: None }, view))
}

/// Make a workspace
///
/// Then make its first key, with `POST /api/v1/keys` and `workspace`.
#[utoipa::path(
    post, path = "/api/v1/workspaces", tag = "Teams", security(("key" = ["operator"])), request_body = NewWorkspace,
    responses((status = 201, description = "The workspace.", body = WorkspaceView))
)]
pub async fn create_workspace(
    State(app): AppState,
    _: Caller,
    Body(new, _): Body<NewWorkspace>,
) -> Answer<(StatusCode, Json<WorkspaceView>)> {
    Ok((StatusCode::CREATED, Json(view(app.db.workspaces().create(WorkspaceName::parse(&new.name)?).await?))))
}

/// Get a workspace
#[utoipa::path(
    get, path = "/api/v1/workspaces/{name}", tag = "Teams", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The workspace.", body = WorkspaceView))
)]
pub async fn get_workspace(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<Json<WorkspaceView>> {
    Ok(Json(view(app.db.workspaces().get(&caller.acting_in(Some(&name))?).await?)))
}

/// Delete a workspace that has no links
///
/// Its keys stop working, and its name is never given out again.
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{name}", tag = "Teams", security(("key" = ["operator"])), params(("name" = String, Path)),
    responses((status = 204, description = "Deleted."))
)]
pub async fn delete_workspace(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<StatusCode> {
    let workspace = caller.acting_in(Some(&name))?;
    if workspace == WorkspaceName::DEFAULT {
        return Err(Code::Conflict.because("the workspace default cannot be deleted").into());
    }
    let mut links = ListReader::oldest_first(&app.db, Scope { workspace: workspace.clone(), campaign: None });
    while let batch @ [_, ..] = links.next(1000).await?.as_slice() {
        if batch.iter().any(|(_, link)| link.is_some()) {
            return Err(Code::Conflict
                .because("the workspace has links, which nobody could change afterwards: delete them first")
                .into());
        }
    }
    app.db.workspaces().change(&workspace, |workspace| workspace.deleted = true).await?;
    app.api_keys.clear();
    Ok(StatusCode::NO_CONTENT)
}

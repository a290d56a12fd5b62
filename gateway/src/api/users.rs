use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{
    InvitationView, List, PageQuery, PeopleQuery, UserPatch, UserView, WorkspaceQuery,
};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// List people
#[utoipa::path(
    get, path = "/api/v1/users", tag = "People", security(("key" = ["admin"])), params(PeopleQuery, PageQuery),
    responses((status = 200, description = "Those who have a role in the workspace, by address.", body = List<UserView>))
)]
pub async fn list_users(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<PeopleQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<UserView>>> {
    Ok(list(api.engine.users().list(&caller, query, page).await?))
}

/// Get a person
#[utoipa::path(
    get, path = "/api/v1/users/{email}", tag = "People", security(("key" = ["admin"])), params(("email" = String, Path), WorkspaceQuery),
    responses((status = 200, description = "The person.", body = UserView))
)]
pub async fn get_user(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(email): Segment,
    Query(query): Query<WorkspaceQuery>,
) -> Answer<Json<UserView>> {
    Ok(Json(api.engine.users().get(&caller, query.workspace.as_deref(), &email).await?))
}

/// Change a person's role
///
/// If they lose anything, all their sessions end.
#[utoipa::path(
    patch, path = "/api/v1/users/{email}", tag = "People", security(("key" = ["admin"])), request_body = UserPatch,
    params(("email" = String, Path), WorkspaceQuery),
    responses((status = 200, description = "The person.", body = UserView))
)]
pub async fn edit_user(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(email): Segment,
    Query(query): Query<WorkspaceQuery>,
    JsonBody(patch, _): JsonBody<UserPatch>,
) -> Answer<Json<UserView>> {
    Ok(Json(api.engine.users().edit(&caller, query.workspace.as_deref(), &email, patch).await?))
}

/// Remove a person from the workspace
///
/// All their sessions end. API keys that they made go on working.
#[utoipa::path(
    delete, path = "/api/v1/users/{email}", tag = "People", security(("key" = ["admin"])), params(("email" = String, Path), PeopleQuery),
    responses((status = 204, description = "Removed."))
)]
pub async fn remove_user(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(email): Segment,
    Query(query): Query<PeopleQuery>,
) -> Answer<StatusCode> {
    api.engine.users().remove(&caller, query, &email).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a link for a forgotten password
///
/// It takes an operator, or else an admin of all that person's workspaces if the person is no operator.
#[utoipa::path(
    post, path = "/api/v1/users/{email}/password-link", tag = "People", security(("key" = ["admin"])), params(("email" = String, Path)),
    responses((status = 201, description = "The link, which is never shown again.", body = InvitationView))
)]
pub async fn create_password_link(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(email): Segment,
) -> Answer<(StatusCode, Json<InvitationView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.invitations().create_for_new_password(&caller, &email).await?)))
}

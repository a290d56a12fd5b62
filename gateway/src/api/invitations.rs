use axum::Json;
use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use linkmill_model::api::{
    Acceptance, InvitationToken, InvitationView, List, Me, NewInvitation, PageQuery, PeopleQuery,
};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::session::Newcomer;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// List invitations
#[utoipa::path(
    get, path = "/api/v1/invitations", tag = "People", security(("key" = ["admin"])), params(PeopleQuery, PageQuery),
    responses((status = 200, description = "Those that have not been used, without their links.", body = List<InvitationView>))
)]
pub async fn list_invitations(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<PeopleQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<InvitationView>>> {
    Ok(list(api.engine.invitations().list(&caller, query, page).await?))
}

/// Invite a person
///
/// No mail is sent: pass the link on yourself. It works once, for seven days. A second one for the same address and
/// workspace replaces the first.
#[utoipa::path(
    post, path = "/api/v1/invitations", tag = "People", security(("key" = ["admin"])), request_body = NewInvitation,
    responses((status = 201, description = "With its link, which is never shown again.", body = InvitationView))
)]
pub async fn create_invitation(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewInvitation>,
) -> Answer<(StatusCode, Json<InvitationView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.invitations().create(&caller, new).await?)))
}

/// Withdraw an invitation
#[utoipa::path(
    delete, path = "/api/v1/invitations/{id}", tag = "People", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 204, description = "Its link no longer works."))
)]
pub async fn withdraw_invitation(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(id): Segment,
) -> Answer<StatusCode> {
    api.engine.invitations().withdraw(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// See what a link offers
///
/// This does not use it up.
#[utoipa::path(
    post, path = "/api/v1/invitations/lookup", tag = "People", request_body = InvitationToken,
    responses((status = 200, description = "With what accepting it `needs`.", body = InvitationView))
)]
pub async fn look_up_invitation(
    State(api): ApiState,
    _: Newcomer,
    JsonBody(InvitationToken { token }, _): JsonBody<InvitationToken>,
) -> Answer<Json<InvitationView>> {
    Ok(Json(api.engine.invitations().look_up(&token).await?))
}

/// Accept an invitation, and sign in
///
/// Someone who has a password gives that one. Only a link for a forgotten password replaces it.
#[utoipa::path(
    post, path = "/api/v1/invitations/accept", tag = "People", request_body = Acceptance,
    responses((status = 201, description = "Who has signed in.", body = Me))
)]
pub async fn accept_invitation(
    State(api): ApiState,
    newcomer: Newcomer,
    JsonBody(acceptance, _): JsonBody<Acceptance>,
) -> Answer<Response> {
    // Whoever has made the link could otherwise guess that person's password with it.
    let named = api.engine.invitations().look_up(&acceptance.token).await?.email;
    newcomer.count_try(named.as_deref().or(acceptance.email.as_deref())).await?;
    newcomer.welcome(api.engine.invitations().accept(acceptance).await?).await
}

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{BlockedHost, List, PageQuery};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::problem::Answer;

/// List blocked hosts
#[utoipa::path(
    get, path = "/api/v1/blocklist", tag = "Operations", security(("key" = ["operator"])), params(PageQuery),
    responses((status = 200, description = "By name.", body = List<BlockedHost>))
)]
pub async fn list_blocked_hosts(
    State(api): ApiState,
    _: Auth,
    Paging(page): Paging,
) -> Answer<Json<List<BlockedHost>>> {
    Ok(list(api.engine.blocklist().list(page).await?))
}

/// Block a host
///
/// No link to it, or to its subdomains, can be made in any workspace, and those that exist answer 410.
#[utoipa::path(
    post, path = "/api/v1/blocklist", tag = "Operations", security(("key" = ["operator"])), request_body = BlockedHost,
    responses((status = 201, description = "The host, as it is matched.", body = BlockedHost))
)]
pub async fn block_host(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<BlockedHost>,
) -> Answer<(StatusCode, Json<BlockedHost>)> {
    Ok((StatusCode::CREATED, Json(api.engine.blocklist().add(&caller, &new.host).await?)))
}

/// Unblock a host
#[utoipa::path(
    delete, path = "/api/v1/blocklist/{host}", tag = "Operations", security(("key" = ["operator"])), params(("host" = String, Path)),
    responses((status = 204, description = "Its links work again."))
)]
pub async fn unblock_host(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
) -> Answer<StatusCode> {
    api.engine.blocklist().remove(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

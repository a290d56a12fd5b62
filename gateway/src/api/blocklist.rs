use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{BlockedHost, List, PageQuery};
use linkmill_model::{Code, Domain, Problem, host_of, limits};

use super::caller::Caller;
use super::error::not_found;
use super::extract::{Body, Paging, Segment, list};
use super::{Answer, AppState};

/// A host is blocked on every port.
fn host(text: &str) -> Result<Domain, Problem> {
    Domain::parse(host_of(Domain::parse(text.trim().trim_start_matches("*."))?.as_str()).0)
}

/// List blocked hosts
#[utoipa::path(
    get, path = "/api/v1/blocklist", tag = "Operations", security(("key" = ["operator"])), params(PageQuery),
    responses((status = 200, description = "By name.", body = List<BlockedHost>))
)]
pub async fn list_blocked_hosts(
    State(app): AppState,
    _: Caller,
    paging: Paging,
) -> Answer<Json<List<BlockedHost>>> {
    let directory = app.directory.fresh().await?;
    Ok(list(paging.cut(directory.blocked_hosts().collect(), |host| host.as_str()), |host| BlockedHost {
        host: host.to_string(),
    }))
}

/// Block a host
///
/// No link to it, or to its subdomains, can be made in any workspace, and those that exist answer 410.
#[utoipa::path(
    post, path = "/api/v1/blocklist", tag = "Operations", security(("key" = ["operator"])), request_body = BlockedHost,
    responses((status = 201, description = "The host, as it is matched.", body = BlockedHost))
)]
pub async fn block_host(
    State(app): AppState,
    _: Caller,
    Body(new, _): Body<BlockedHost>,
) -> Answer<(StatusCode, Json<BlockedHost>)> {
    let host = host(&new.host)?;
    if app.directory.peek().blocked_hosts().len() >= limits::BLOCKED_HOSTS {
        return Err(Code::LimitReached
            .because(format!("the blocklist has {} hosts at most", limits::BLOCKED_HOSTS))
            .into());
    }
    app.db.directory().set_blocked(&host, true).await?;
    app.see_changes().await;
    Ok((StatusCode::CREATED, Json(BlockedHost { host: host.to_string() })))
}

/// Unblock a host
#[utoipa::path(
    delete, path = "/api/v1/blocklist/{host}", tag = "Operations", security(("key" = ["operator"])), params(("host" = String, Path)),
    responses((status = 204, description = "Its links work again."))
)]
pub async fn unblock_host(State(app): AppState, _: Caller, Segment(name): Segment) -> Answer<StatusCode> {
    app.db.directory().set_blocked(&host(&name).map_err(|_| not_found("host"))?, false).await?;
    app.see_changes().await;
    Ok(StatusCode::NO_CONTENT)
}

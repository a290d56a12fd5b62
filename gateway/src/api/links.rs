//! Finding, changing and deleting links.

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{ClicksQuery, DomainQuery, LinkPatch, LinkView, LinksQuery, List, PageQuery};

use super::auth::Auth;
use super::extract::{NamedLink, Paging, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::etags::{IfMatch, VersionedJson};
use crate::problem::Answer;
use crate::query::Query;

/// List or search links
///
/// Newest first. A filter looks at as many links as it can in well under a second, so go on while there is a cursor.
#[utoipa::path(
    get, path = "/api/v1/links", tag = "Links", security(("key" = ["read"])), params(LinksQuery, PageQuery),
    responses((status = 200, description = "A page of links.", body = List<LinkView>))
)]
pub async fn list_links(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<LinksQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<LinkView>>> {
    Ok(list(api.engine.links().list(&caller, query, page).await?))
}

/// Get a link
///
/// Like a visit, it also finds a key that has punctuation after it, or a chosen key in other letter case.
#[utoipa::path(
    get, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["read"])),
    params(("key" = String, Path, description = "A `/` in it is sent as `%2F`."), DomainQuery, ClicksQuery),
    responses((status = 200, description = "The link.", body = LinkView))
)]
pub async fn get_link(
    State(api): ApiState,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
    Query(query): Query<ClicksQuery>,
) -> Answer<VersionedJson<LinkView>> {
    Ok(VersionedJson(api.engine.links().get(&caller, &link, query.clicks == Some(true)).await?))
}

/// Edit or pause a link
///
/// The change shows at once on this gateway, and within a second on every other. The link keeps its clicks.
#[utoipa::path(
    patch, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["write"])),
    params(IfMatch, ("key" = String, Path), DomainQuery), request_body = LinkPatch,
    responses((status = 200, description = "The link after the change.", body = LinkView))
)]
pub async fn edit_link(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    NamedLink(link): NamedLink,
    JsonBody(patch, _): JsonBody<LinkPatch>,
) -> Answer<VersionedJson<LinkView>> {
    Ok(VersionedJson(api.engine.links().edit(&caller, &link, patch, &precondition).await?))
}

/// Delete a link
///
/// It answers 410 from then on, and its key is never given out again.
#[utoipa::path(
    delete, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["write"])),
    params(IfMatch, ("key" = String, Path), DomainQuery), responses((status = 204, description = "Deleted."))
)]
pub async fn delete_link(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    NamedLink(link): NamedLink,
) -> Answer<StatusCode> {
    api.engine.links().delete(&caller, &link, &precondition).await?;
    Ok(StatusCode::NO_CONTENT)
}

use axum::Json;
use axum::extract::State;
use linkmill_model::api::{AuditQuery, AuditView, DomainQuery, List, PageQuery};

use super::auth::Auth;
use super::extract::{NamedLink, Paging, list};
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// Read the audit trail
#[utoipa::path(
    get, path = "/api/v1/audit", tag = "People", security(("key" = ["admin"])), params(AuditQuery, PageQuery),
    responses((status = 200, description = "Who did what in the workspace, newest first.", body = List<AuditView>))
)]
pub async fn list_entries(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<AuditQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<AuditView>>> {
    Ok(list(api.engine.audit().list(&caller, query, page).await?))
}

/// Read a link's history
///
/// Its entries in the audit trail, with those of the jobs that made or changed it. A deleted link has one too.
#[utoipa::path(
    get, path = "/api/v1/links/{key}/history", tag = "Links", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, PageQuery),
    responses((status = 200, description = "Newest first.", body = List<AuditView>))
)]
pub async fn link_history(
    State(api): ApiState,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
    Paging(page): Paging,
) -> Answer<Json<List<AuditView>>> {
    Ok(list(api.engine.audit().history(&caller, &link, page).await?))
}

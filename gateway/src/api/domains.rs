use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::Problem;
use linkmill_model::api::{DomainPatch, DomainView, List, NewDomain, PageQuery};
use serde::Deserialize;
use utoipa::IntoParams;

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::etags::{IfMatch, VersionedJson};
use crate::problem::Answer;
use crate::query::Query;

/// List domains
#[utoipa::path(
    get, path = "/api/v1/domains", tag = "Teams", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "The default domain and the workspace's own; for the admin key, all.", body = List<DomainView>))
)]
pub async fn list_domains(
    State(api): ApiState,
    Auth(caller): Auth,
    Paging(page): Paging,
) -> Answer<Json<List<DomainView>>> {
    Ok(list(api.engine.domains().list(&caller, page).await?))
}

/// Add a domain
///
/// Only the operator can, since nothing proves that a workspace owns a name. Its DNS and its
/// certificate are up to the operator too. The answer takes a second, by which time every gateway knows it.
#[utoipa::path(
    post, path = "/api/v1/domains", tag = "Teams", security(("key" = ["operator"])), request_body = NewDomain,
    responses((status = 201, description = "The domain.", body = DomainView))
)]
pub async fn add_domain(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewDomain>,
) -> Answer<(StatusCode, Json<DomainView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.domains().add(&caller, new).await?)))
}

/// Get a domain
#[utoipa::path(
    get, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The domain.", body = DomainView))
)]
pub async fn get_domain(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
) -> Answer<VersionedJson<DomainView>> {
    Ok(VersionedJson(api.engine.domains().get(&caller, &name).await?))
}

/// Change a domain's settings
#[utoipa::path(
    patch, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["admin"])), params(IfMatch, ("name" = String, Path)),
    request_body = DomainPatch, responses((status = 200, description = "The domain after the change.", body = DomainView))
)]
pub async fn edit_domain(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    Segment(name): Segment,
    JsonBody(patch, _): JsonBody<DomainPatch>,
) -> Answer<VersionedJson<DomainView>> {
    Ok(VersionedJson(api.engine.domains().edit(&caller, &name, patch, &precondition).await?))
}

/// Remove a domain
///
/// Its links answer 410. They are kept, and work again if the domain is added to the same workspace.
/// Only a domain that has never had a link can go to another.
#[utoipa::path(
    delete, path = "/api/v1/domains/{name}", tag = "Teams", security(("key" = ["admin"])), params(IfMatch, ("name" = String, Path)),
    responses((status = 204, description = "Removed."))
)]
pub async fn remove_domain(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    Segment(name): Segment,
) -> Answer<StatusCode> {
    api.engine.domains().remove(&caller, &name, &precondition).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CertificateQuery {
    /// A host, without a port.
    domain: String,
}

/// Whether a name should get a certificate
///
/// Caddy asks this before it gets one on demand. The short domains do, with their `www.`, and the console's host.
#[utoipa::path(
    get, path = "/api/v1/certificate-check", tag = "Operations", params(CertificateQuery),
    responses((status = 200, description = "It should."), (status = 404, description = "It is none of this server's."))
)]
pub async fn check_for_certificate(
    State(api): ApiState,
    Query(query): Query<CertificateQuery>,
) -> Answer<()> {
    let is_ours = api.engine.config().peek().needs_certificate(&query.domain);
    if is_ours { Ok(()) } else { Err(Problem::not_found("domain").into()) }
}

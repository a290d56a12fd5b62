//! The routes that visitors use, besides `/{key}` itself.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use linkmill_model::{DomainEntry, Problem};
use serde::Deserialize;
use utoipa::{IntoParams, IntoResponses, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::address::Address;
use super::answer::answer_for;
use super::state::Redirects;
use crate::problem::Answer;
use crate::query::Query;
use crate::visitor::Peer;

#[derive(OpenApi)]
#[openapi(paths(visit))]
struct DescribedOnly;

pub fn routes() -> OpenApiRouter<Arc<Redirects>> {
    OpenApiRouter::with_openapi(DescribedOnly::openapi())
        .routes(routes!(get_long_url))
        .routes(routes!(look_up))
        .routes(routes!(robots))
        .routes(routes!(apple_app_site_association))
        .routes(routes!(asset_links))
}

/// Describes the answers to a visit.
#[derive(IntoResponses)]
#[expect(dead_code, reason = "it is only described")]
enum VisitAnswers {
    /// The destination is in `Location`. A link can ask for 301, 307 or 308 instead.
    #[response(status = "3XX")]
    Redirect,
    /// A page with a button or a password form, and without the destination.
    #[response(status = 200)]
    Page,
    /// 404 unknown or not yet active; 410 expired, paused, used up or deleted; 429 too many tries.
    #[response(status = "4XX")]
    Refused,
    /// The link is not cached, and the store cannot be reached.
    #[response(status = 503)]
    Unavailable,
}

/// Follow a short link
///
/// HEAD gives the same answer, and is never a click.
#[utoipa::path(get, path = "/{key}", tag = "Redirects", params(("key" = String, Path)), responses(VisitAnswers))]
#[expect(dead_code, reason = "the server answers visits before they reach the router")]
fn visit() {}

/// Follow a short link, by its key
///
/// The same as `GET /{key}`.
#[utoipa::path(get, path = "/api/v1/get-long-url/{key}", tag = "Redirects", params(("key" = String, Path)), responses(VisitAnswers))]
async fn get_long_url(
    State(state): State<Arc<Redirects>>,
    Extension(peer): Extension<Peer>,
    request: Request,
) -> Response {
    let address = Address::of_request(&state.engine.config().peek(), &request, "/api/v1/get-long-url/");
    answer_for(&state, peer, address, request).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct LookUpQuery {
    /// A short URL, or a key on the default domain.
    short_url: String,
}

/// Follow a short link, by its URL
///
/// The same as `GET /{key}`.
#[utoipa::path(get, path = "/lookup", tag = "Redirects", params(LookUpQuery), responses(VisitAnswers))]
async fn look_up(
    State(state): State<Arc<Redirects>>,
    Extension(peer): Extension<Peer>,
    Query(query): Query<LookUpQuery>,
    request: Request,
) -> Response {
    let config = state.engine.config().peek().clone();
    let address = Address::new(&config, config.parse_short_url(&query.short_url));
    answer_for(&state, peer, address, request).await
}

/// Rules for crawlers
///
/// Short links are left open, since chat apps that heed this file would otherwise show no preview.
#[utoipa::path(get, path = "/robots.txt", tag = "Redirects", responses((status = 200, description = "The rules.", body = String)))]
async fn robots() -> &'static str {
    "User-agent: *\nDisallow: /api/\nDisallow: /console$\nDisallow: /console/\nDisallow: /lookup?\n"
}

/// The domain's app-link file for iOS
#[utoipa::path(
    get, path = "/.well-known/apple-app-site-association", tag = "Redirects",
    responses((status = 200, description = "Its `appleAppSiteAssociation`.", body = Object), (status = 404, description = "It has none."))
)]
async fn apple_app_site_association(
    State(state): State<Arc<Redirects>>,
    request: Request,
) -> Answer<Response> {
    app_file(&state, &request, |domain| &domain.apple_app_site_association)
}

/// The domain's app-link file for Android
#[utoipa::path(
    get, path = "/.well-known/assetlinks.json", tag = "Redirects",
    responses((status = 200, description = "Its `assetLinks`.", body = Vec<Object>), (status = 404, description = "It has none."))
)]
async fn asset_links(State(state): State<Arc<Redirects>>, request: Request) -> Answer<Response> {
    app_file(&state, &request, |domain| &domain.asset_links)
}

fn app_file(
    state: &Redirects,
    request: &Request,
    file_of: fn(&DomainEntry) -> &Option<String>,
) -> Answer<Response> {
    let config = state.engine.config().peek();
    let file = Address::of_request(&config, request, "/")
        .settings(&config)
        .and_then(|domain| file_of(domain).clone());
    Ok(([(CONTENT_TYPE, "application/json")], file.ok_or_else(|| Problem::not_found("file"))?)
        .into_response())
}

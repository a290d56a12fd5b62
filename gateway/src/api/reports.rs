use axum::Json;
use axum::extract::State;
use linkmill_model::api::{Report, ReportQuery};

use super::auth::Auth;
use super::extract::Segment;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// A campaign's report
///
/// By variant for an A/B test, by label for an e-mail's links, by tag for stores or segments, or by link.
#[utoipa::path(
    get, path = "/api/v1/campaigns/{name}/report", tag = "Statistics", security(("key" = ["read"])),
    params(("name" = String, Path), ReportQuery), responses((status = 200, description = "Its clicks and conversions.", body = Report))
)]
pub async fn campaign_report(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
    Query(query): Query<ReportQuery>,
) -> Answer<Json<Report>> {
    Ok(Json(api.engine.reports().report(&caller, Some(&name), query).await?))
}

/// The workspace's report
#[utoipa::path(
    get, path = "/api/v1/report", tag = "Statistics", security(("key" = ["read"])), params(ReportQuery),
    responses((status = 200, description = "The clicks and conversions of all its links.", body = Report))
)]
pub async fn workspace_report(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<ReportQuery>,
) -> Answer<Json<Report>> {
    Ok(Json(api.engine.reports().report(&caller, None, query).await?))
}

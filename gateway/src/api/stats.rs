use axum::Json;
use axum::extract::State;
use linkmill_model::api::{DomainQuery, Stats, StatsQuery};

use super::auth::Auth;
use super::extract::{NamedLink, Segment};
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// A link's clicks
#[utoipa::path(
    get, path = "/api/v1/links/{key}/stats", tag = "Statistics", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, StatsQuery), responses((status = 200, description = "Its clicks.", body = Stats))
)]
pub async fn link_stats(
    State(api): ApiState,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    Ok(Json(api.engine.statistics().of_link(&caller, &link, &query).await?))
}

/// A campaign's clicks
#[utoipa::path(
    get, path = "/api/v1/campaigns/{name}/stats", tag = "Statistics", security(("key" = ["read"])),
    params(("name" = String, Path), StatsQuery), responses((status = 200, description = "Its clicks, and its click rate.", body = Stats))
)]
pub async fn campaign_stats(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    Ok(Json(api.engine.statistics().of_campaign(&caller, &name, &query).await?))
}

/// The workspace's clicks
#[utoipa::path(
    get, path = "/api/v1/stats", tag = "Statistics", security(("key" = ["read"])), params(StatsQuery),
    responses((status = 200, description = "The clicks of all its links, deleted ones too.", body = Stats))
)]
pub async fn workspace_stats(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    Ok(Json(api.engine.statistics().of_workspace(&caller, &query).await?))
}

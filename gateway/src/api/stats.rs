use axum::Json;
use axum::extract::State;
use linkmill_model::Time;
use linkmill_model::api::{DomainQuery, Stats, StatsQuery};
use linkmill_model::tally::Window;
use linkmill_store::Subject;

use super::caller::Caller;
use super::extract::{Query, Segment};
use super::links::{Named, find};
use super::{Answer, AppState};
use crate::app::App;

/// The statistics, and how many of the subject's links have been clicked.
async fn report(app: &App, subject: Subject, query: &StatsQuery) -> Answer<(Stats, u64)> {
    let window = Window::new(query, Time::now())?;
    let history = app.db.clicks().history(&subject, window.since()).await?;
    let clicked_links = history.clicked_links.try_into().unwrap_or(0);
    Ok((window.report(history), clicked_links))
}

/// A link's clicks
#[utoipa::path(
    get, path = "/api/v1/links/{key}/stats", tag = "Statistics", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, StatsQuery), responses((status = 200, description = "Its clicks.", body = Stats))
)]
pub async fn link_stats(
    State(app): AppState,
    caller: Caller,
    Named(id): Named,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    let link = find(&app, &caller, &id).await?;
    Ok(Json(
        report(&app, Subject::Link { serial: link.serial, imported_clicks: link.imported_clicks }, &query)
            .await?
            .0,
    ))
}

/// A campaign's clicks
#[utoipa::path(
    get, path = "/api/v1/campaigns/{name}/stats", tag = "Statistics", security(("key" = ["read"])),
    params(("name" = String, Path), StatsQuery), responses((status = 200, description = "Its clicks, and its click rate.", body = Stats))
)]
pub async fn campaign_stats(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    let scope = caller.scope(Some(&name))?;
    let links = app.db.campaigns().get(&scope).await?.link_count();
    let (stats, clicked) = report(&app, Subject::Scope(scope), &query).await?;
    let rate = clicked.min(links) as f64 / links.max(1) as f64;
    Ok(Json(Stats { links: Some(links), clicked_links: Some(clicked), click_rate: Some(rate), ..stats }))
}

/// The workspace's clicks
#[utoipa::path(
    get, path = "/api/v1/stats", tag = "Statistics", security(("key" = ["read"])), params(StatsQuery),
    responses((status = 200, description = "The clicks of all its links, deleted ones too.", body = Stats))
)]
pub async fn workspace_stats(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<StatsQuery>,
) -> Answer<Json<Stats>> {
    Ok(Json(report(&app, Subject::Scope(caller.scope(None)?), &query).await?.0))
}

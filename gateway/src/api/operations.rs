//! Health, metrics, dead letters and the OpenAPI file.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use linkmill_backend::Lane;
use linkmill_model::api::{DeadLetterView, List, Replayed};
use linkmill_model::{Code, WorkspaceName};
use tokio::time::timeout;

use super::auth::Auth;
use super::extract::list;
use super::state::ApiState;
use crate::problem::Answer;
use crate::settings::Serves;

const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
const STORE_HAS_FAILED: &str = "the store has failed\n";
const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Whether the process is alive
///
/// It is not, once its embedded store has failed. It then exits by itself.
#[utoipa::path(
    get, path = "/healthz", tag = "Operations",
    responses((status = 200, description = "It is.", body = String), (status = 503, description = "Why not.", body = String))
)]
pub async fn health(State(api): ApiState) -> (StatusCode, &'static str) {
    match api.engine.db().store().failure() {
        None => (StatusCode::OK, "alive\n"),
        Some(_) => (StatusCode::SERVICE_UNAVAILABLE, STORE_HAS_FAILED),
    }
}

/// Whether the process can serve
///
/// A gateway stays ready while the store or the queue is down, since it can still redirect.
#[utoipa::path(
    get, path = "/readyz", tag = "Operations",
    responses((status = 200, description = "It can.", body = String), (status = 503, description = "Why not.", body = String))
)]
pub async fn readiness(State(api): ApiState) -> (StatusCode, &'static str) {
    let needs_back_ends = api.settings.serves == Serves::Operations;
    let obstacle = if api.engine.db().store().failure().is_some() {
        STORE_HAS_FAILED
    } else if api.engine.stopping().is_cancelled() {
        "stopping\n"
    } else if needs_back_ends && !api.engine.queue_is_up() {
        "the queue cannot be reached\n"
    } else if needs_back_ends && timeout(PROBE_TIMEOUT, api.engine.store_is_up()).await != Ok(true) {
        "the store cannot be reached\n"
    } else {
        return (StatusCode::OK, "ready\n");
    };
    (StatusCode::SERVICE_UNAVAILABLE, obstacle)
}

/// Metrics for Prometheus
///
/// They are about all workspaces, so the key must be one of the workspace `default`.
#[utoipa::path(
    get, path = "/metrics", tag = "Operations", security(("key" = ["read"])),
    responses((status = 200, description = "This process's metrics.", content(("application/openmetrics-text"))))
)]
pub async fn metrics(State(api): ApiState, Auth(caller): Auth) -> Answer<impl IntoResponse> {
    if caller.workspace != WorkspaceName::DEFAULT {
        return Err(Code::Forbidden.because("metrics need a key of the workspace default").into());
    }
    for lane in Lane::ALL {
        api.queue_depth
            .get_or_create(&[("lane", lane.name().into())])
            .set(api.engine.queue_depth(lane) as i64);
    }
    if let Ok(Ok(count)) = timeout(PROBE_TIMEOUT, api.engine.dead_letters().count()).await {
        api.dead_letters.set(count as i64);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &api.registry)
        .map_err(|error| Code::Internal.because(error.to_string()))?;
    Ok(([(CONTENT_TYPE, METRICS_TYPE), (CACHE_CONTROL, "no-store")], text))
}

/// List dead letters
#[utoipa::path(
    get, path = "/api/v1/dead-letters", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "Up to 1,000 messages that workers gave up on.", body = List<DeadLetterView>))
)]
pub async fn list_dead_letters(State(api): ApiState, _: Auth) -> Answer<Json<List<DeadLetterView>>> {
    Ok(list(api.engine.dead_letters().list().await?))
}

/// Replay dead letters
///
/// Nothing is done twice: clicks that were counted stay counted once, and rows that have failed stay failed.
#[utoipa::path(
    post, path = "/api/v1/dead-letters/replay", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "They are back in their queues.", body = Replayed))
)]
pub async fn replay_dead_letters(State(api): ApiState, _: Auth) -> Answer<Json<Replayed>> {
    Ok(Json(Replayed { replayed: api.engine.dead_letters().replay().await? }))
}

/// This description of the API
///
/// `/api/docs` shows it as a page.
#[utoipa::path(get, path = "/api/openapi.json", tag = "Operations", responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
pub async fn openapi_file(State(api): ApiState) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], api.openapi_file.clone())
}

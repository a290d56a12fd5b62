//! Health, metrics and dead letters.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use linkmill_backend::DeadLetter;
use linkmill_model::api::{DeadLetterView, List, Replayed};
use linkmill_model::{Code, WorkspaceName};
use linkmill_store::{Bus, Page};
use tokio::time::timeout;

use super::caller::Caller;
use super::extract::list;
use super::{Answer, AppState};
use crate::app::Service;

const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
const DEAD_LETTERS_SHOWN: usize = 1000;

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "Operations", responses((status = 200, description = "It is.", body = String)))]
pub async fn health() -> &'static str {
    "alive\n"
}

/// Whether the process can serve
///
/// A gateway stays ready while the store or the queue is down, since it can still redirect.
#[utoipa::path(
    get, path = "/readyz", tag = "Operations",
    responses((status = 200, description = "It can.", body = String), (status = 503, description = "Why not.", body = String))
)]
pub async fn readiness(State(app): AppState) -> (StatusCode, &'static str) {
    let needs_back_ends = app.settings.service == Service::Operations;
    let obstacle = if app.stopping.is_cancelled() {
        "stopping\n"
    } else if needs_back_ends && !app.queue_is_up() {
        "the queue cannot be reached\n"
    } else if needs_back_ends && !matches!(timeout(PROBE_TIMEOUT, app.db.meta().is_set_up()).await, Ok(Ok(_)))
    {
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
pub async fn metrics(State(app): AppState, caller: Caller) -> Answer<impl IntoResponse> {
    if caller.workspace != WorkspaceName::DEFAULT {
        return Err(Code::Forbidden.because("metrics need a key of the workspace default").into());
    }
    app.metrics.cache_bytes.set(app.links.bytes() as i64);
    if let Ok(Ok((count, _))) = timeout(PROBE_TIMEOUT, app.bus.queue().dead_letters(0)).await {
        app.metrics.dead_letters.set(count as i64);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &app.registry)
        .map_err(|error| Code::Internal.because(error.to_string()))?;
    Ok((
        [
            (CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8"),
            (CACHE_CONTROL, "no-store"),
        ],
        text,
    ))
}

/// List dead letters
#[utoipa::path(
    get, path = "/api/v1/dead-letters", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "Up to 1,000 messages that workers gave up on.", body = List<DeadLetterView>))
)]
pub async fn list_dead_letters(State(app): AppState, _: Caller) -> Answer<Json<List<DeadLetterView>>> {
    let (_, items) =
        app.bus.queue().dead_letters(DEAD_LETTERS_SHOWN).await.map_err(linkmill_store::Error::from)?;
    let view = |letter: DeadLetter| DeadLetterView {
        lane: letter.lane.name().into(),
        content: Bus::describe(&letter),
        reason: letter.reason,
    };
    Ok(list(Page { items, next: None }, view))
}

/// Replay dead letters
///
/// Nothing is done twice: clicks that were counted stay counted once, and rows that have failed stay failed.
#[utoipa::path(
    post, path = "/api/v1/dead-letters/replay", tag = "Operations", security(("key" = ["operator"])),
    responses((status = 200, description = "They are back in their queues.", body = Replayed))
)]
pub async fn replay_dead_letters(State(app): AppState, _: Caller) -> Answer<Json<Replayed>> {
    Ok(Json(Replayed {
        replayed: app.bus.queue().replay_dead_letters().await.map_err(linkmill_store::Error::from)?,
    }))
}

//! Webhook endpoints, and signing secrets.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use linkmill_model::api::{
    EndpointPatch, EndpointView, List, NewEndpoint, PageQuery, RotateQuery, WebhookSecret,
};
use linkmill_model::webhook::{Endpoint, EndpointId, EventType, SigningKeys};
use linkmill_model::{Code, Problem, Time};

use super::caller::Caller;
use super::extract::{Body, Paging, Query, Segment, list};
use super::submit::checked_callback;
use super::{Answer, AppState};

fn checked_events(events: Vec<EventType>) -> Result<Vec<EventType>, Problem> {
    if events.is_empty() {
        return Err(Code::InvalidField.because("events must name at least one event"));
    }
    Ok(EventType::ALL.into_iter().filter(|event| events.contains(event)).collect())
}

fn rotate(keys: &mut SigningKeys, query: &RotateQuery) {
    keys.rotate(Duration::from_secs(query.overlap_seconds.unwrap_or(86_400).into()), Time::now());
}

/// List endpoints
#[utoipa::path(
    get, path = "/api/v1/webhooks", tag = "Webhooks", security(("key" = ["admin"])), params(PageQuery),
    responses((status = 200, description = "The workspace's endpoints.", body = List<EndpointView>))
)]
pub async fn list_endpoints(
    State(app): AppState,
    caller: Caller,
    paging: Paging,
) -> Answer<Json<List<EndpointView>>> {
    let endpoints = app.db.endpoints().all(&caller.workspace).await?;
    let by_age = endpoints
        .into_iter()
        .map(|endpoint| (format!("{:020} {}", endpoint.created_at.millis(), endpoint.id), endpoint));
    Ok(list(paging.cut(by_age.collect(), |(order, _)| order), |(_, endpoint)| endpoint.into()))
}

/// Add an endpoint
///
/// It is told of every job of the workspace that ends, those of single links included.
#[utoipa::path(
    post, path = "/api/v1/webhooks", tag = "Webhooks", security(("key" = ["admin"])), request_body = NewEndpoint,
    responses((status = 201, description = "The endpoint, with its secret.", body = EndpointView))
)]
pub async fn create_endpoint(
    State(app): AppState,
    caller: Caller,
    Body(new, _): Body<NewEndpoint>,
) -> Answer<(StatusCode, Json<EndpointView>)> {
    let endpoint = Endpoint {
        id: EndpointId::generate(),
        url: app.settings.webhook_addresses.check_url(&new.url)?.into(),
        events: checked_events(new.events.unwrap_or(EventType::ALL.to_vec()))?,
        keys: SigningKeys::generate(),
        disabled: false,
        created_at: Time::now(),
    };
    app.db.endpoints().add(&caller.workspace, &endpoint).await?;
    Ok((StatusCode::CREATED, Json(endpoint.into())))
}

/// Get an endpoint
#[utoipa::path(
    get, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 200, description = "The endpoint.", body = EndpointView))
)]
pub async fn get_endpoint(State(app): AppState, caller: Caller, id: Segment) -> Answer<Json<EndpointView>> {
    Ok(Json(app.db.endpoints().get(&caller.workspace, id.id("endpoint")?).await?.into()))
}

/// Change, disable or enable an endpoint
#[utoipa::path(
    patch, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    request_body = EndpointPatch, responses((status = 200, description = "The endpoint after the change.", body = EndpointView))
)]
pub async fn edit_endpoint(
    State(app): AppState,
    caller: Caller,
    id: Segment,
    Body(patch, _): Body<EndpointPatch>,
) -> Answer<Json<EndpointView>> {
    let (url, events) =
        (checked_callback(&app, patch.url.as_deref())?, patch.events.map(checked_events).transpose()?);
    let change = |endpoint: &mut Endpoint| {
        endpoint.url = url.as_ref().unwrap_or(&endpoint.url).clone();
        endpoint.events = events.as_ref().unwrap_or(&endpoint.events).clone();
        endpoint.disabled = patch.disabled.unwrap_or(endpoint.disabled);
    };
    Ok(Json(app.db.endpoints().change(&caller.workspace, id.id("endpoint")?, change).await?.into()))
}

/// Remove an endpoint
#[utoipa::path(
    delete, path = "/api/v1/webhooks/{id}", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path)),
    responses((status = 204, description = "Removed."))
)]
pub async fn delete_endpoint(State(app): AppState, caller: Caller, id: Segment) -> Answer<StatusCode> {
    app.db.endpoints().remove(&caller.workspace, id.id("endpoint")?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give an endpoint a new secret
#[utoipa::path(
    post, path = "/api/v1/webhooks/{id}/rotate", tag = "Webhooks", security(("key" = ["admin"])), params(("id" = String, Path), RotateQuery),
    responses((status = 200, description = "The endpoint, with its new secret.", body = EndpointView))
)]
pub async fn rotate_endpoint_secret(
    State(app): AppState,
    caller: Caller,
    id: Segment,
    Query(query): Query<RotateQuery>,
) -> Answer<Json<EndpointView>> {
    let change = |endpoint: &mut Endpoint| rotate(&mut endpoint.keys, &query);
    Ok(Json(app.db.endpoints().change(&caller.workspace, id.id("endpoint")?, change).await?.into()))
}

/// Get the secret of callbacks
///
/// It signs the workspace's deliveries to `callbackUrl`.
#[utoipa::path(
    get, path = "/api/v1/webhooks/secret", tag = "Webhooks", security(("key" = ["admin"])),
    responses((status = 200, description = "The secret.", body = WebhookSecret))
)]
pub async fn callback_secret(State(app): AppState, caller: Caller) -> Answer<Json<WebhookSecret>> {
    Ok(Json(WebhookSecret {
        secret: app.db.workspaces().get(&caller.workspace).await?.callback_keys.secret(),
    }))
}

/// Give callbacks a new secret
#[utoipa::path(
    post, path = "/api/v1/webhooks/secret/rotate", tag = "Webhooks", security(("key" = ["admin"])), params(RotateQuery),
    responses((status = 200, description = "The new secret.", body = WebhookSecret))
)]
pub async fn rotate_callback_secret(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<RotateQuery>,
) -> Answer<Json<WebhookSecret>> {
    let workspace = app
        .db
        .workspaces()
        .change(&caller.workspace, |workspace| rotate(&mut workspace.callback_keys, &query))
        .await?;
    Ok(Json(WebhookSecret { secret: workspace.callback_keys.secret() }))
}

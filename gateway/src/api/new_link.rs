//! Making one link.

use axum::Json;
use axum::extract::{MatchedPath, State};
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use linkmill_engine::{Caller, Fingerprint, SingleLink};
use linkmill_model::api::{JobView, LinkView, NewLink};

use super::auth::Auth;
use super::extract::idempotency_key;
use super::jobs::accepted;
use super::json_body::JsonBody;
use super::state::{Api, ApiState};
use crate::problem::Answer;

macro_rules! route {
    ($name:ident, $path:literal, $description:literal) => {
        #[utoipa::path(
            post, path = $path, tag = "Links", summary = "Make a link", description = $description, security(("key" = ["write"])),
            params(
                ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request under the same key gives the same job."),
                ("Prefer" = Option<String>, Header, nullable = false, description = "`respond-async` gives the 202 at once."),
            ),
            request_body = NewLink,
            responses(
                (status = 201, description = "The new link.", body = LinkView),
                (status = 200, description = "The same link existed.", body = LinkView),
                (status = 202, description = "The link's job, which has not ended yet.", body = JobView),
            )
        )]
        pub async fn $name(State(api): ApiState, Auth(caller): Auth, route: MatchedPath, headers: HeaderMap, body: JsonBody<NewLink>) -> Answer<Response> {
            create(&api, &caller, route.as_str(), &headers, body).await
        }
    };
}

route!(
    create_link,
    "/api/v1/links",
    "Queues the link, and waits up to 5 seconds for it. The same input gives the same link."
);
route!(shorten, "/shorten", "The same as `POST /api/v1/links`.");
route!(shorten_url, "/api/v1/shorten-url", "The same as `POST /api/v1/links`.");

async fn create(
    api: &Api,
    caller: &Caller,
    route: &str,
    headers: &HeaderMap,
    JsonBody(new, bytes): JsonBody<NewLink>,
) -> Answer<Response> {
    let mut fingerprint = idempotency_key(headers).map(|key| Fingerprint::new(key, route)).transpose()?;
    if let Some(fingerprint) = &mut fingerprint {
        fingerprint.add(&bytes);
    }
    let is_async = prefers_async(headers);
    Ok(match api.engine.jobs().submit_link(caller, new, fingerprint, !is_async).await? {
        SingleLink::Created(link) => (StatusCode::CREATED, Json(link)).into_response(),
        SingleLink::Existing(link) => Json(link).into_response(),
        SingleLink::Pending(job) if is_async => {
            ([("preference-applied", "respond-async")], accepted(*job)).into_response()
        }
        SingleLink::Pending(job) => accepted(*job),
    })
}

fn prefers_async(headers: &HeaderMap) -> bool {
    let lines = headers.get_all("prefer").iter().map(|line| line.to_str().unwrap_or(""));
    let mut preferences = lines.flat_map(|line| line.split([',', ';']));
    preferences.any(|preference| preference.trim().eq_ignore_ascii_case("respond-async"))
}

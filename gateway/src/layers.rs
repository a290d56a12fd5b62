//! What is done for every request but a visit: an id, metrics, a log line, an `ETag` and CORS.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, Method};
use linkmill_model::random_bytes;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, Any, CorsLayer};
use tracing::Instrument;

use crate::etags::Tagger;
use crate::large_bodies::Account;
use crate::metrics::{self, Label};

pub struct RequestMetrics {
    requests: Family<[Label; 2], Counter>,
    seconds: Histogram,
}

impl RequestMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        Self {
            requests: metrics::add(registry, "api_requests", "API requests, by route and status"),
            seconds: metrics::add_timer(registry, "api_seconds", "Time until an API answer begins", 2.5e-4),
        }
    }
}

pub async fn around_every_request(
    State(metrics): State<Arc<RequestMetrics>>,
    mut request: Request,
    next: Next,
) -> Response {
    static NEXT_ID: LazyLock<AtomicU64> = LazyLock::new(|| u64::from_be_bytes(random_bytes()).into());
    let (id, began) = (format!("{:016x}", NEXT_ID.fetch_add(1, Ordering::Relaxed)), Instant::now());
    let tagger = Tagger::new(request.method(), request.headers());
    // The route is logged and never the URL, since paths and queries hold users' data.
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let span = tracing::info_span!("request", request = id, method = %request.method(), route);

    let (account, is_read) = (Account::default(), request.method() == Method::GET);
    request.extensions_mut().insert(account.clone());

    let response = next.run(request).instrument(span.clone()).await;
    let mut response = tagger.tag(response).await;
    if is_read {
        response = account.hold(response).await;
    }
    let (status, seconds) = (response.status(), began.elapsed().as_secs_f64());
    tracing::debug!(parent: &span, status = status.as_u16(), seconds, "answered");
    metrics.seconds.observe(seconds);
    metrics.requests.get_or_create(&[("route", route), ("status", status.as_str().into())]).inc();
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers
        .extend(HeaderValue::try_from(id).ok().map(|id| (http::HeaderName::from_static("x-request-id"), id)));
    response
}

/// A page has to send a key itself. No cookie of its visitor's goes along.
pub fn cors(origins: &[HeaderValue]) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().cloned()))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Any)
        .max_age(Duration::from_hours(1))
}

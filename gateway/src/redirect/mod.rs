//! Answering visits to short URLs.

mod cache;
mod changes;
mod pages;
mod password;
mod special;
mod target;
mod visit;

use std::time::Instant;

use axum::body::Body;
use axum::response::Response;
use http::header::{CACHE_CONTROL, HOST, LOCATION};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use linkmill_model::{Directory, Domain, DomainEntry, Key, LinkId, Time};

pub use cache::LinkCache;
pub use password::hash as hash_password;
pub use target::Target;
pub use visit::{Address, answer, answer_for};

use crate::app::{App, Peer};

const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");
const TIMED_ONE_IN: u64 = 64;

/// The hot path: a cached link without special settings. Anything else is handed back, for [`answer`].
#[expect(clippy::result_large_err, reason = "the request is handed back, not an error")]
pub fn answer_at_once<B>(app: &App, peer: Peer, request: Request<B>) -> Result<Response, Request<B>> {
    let began = app.metrics.visits.get().is_multiple_of(TIMED_ONE_IN).then(Instant::now);
    let (directory, now) = (app.directory.peek(), Time::now());
    let is_ordinary = request.method() == Method::GET && app.settings.redirect_rate.is_none();
    let id = link_id(serving(&directory, request.headers()), request.uri().path()).filter(|_| is_ordinary);
    let Some(target) =
        id.and_then(|id| app.links.cached(&id)).filter(|target| target.redirects_plainly(&directory, now))
    else {
        return Err(request);
    };
    let mut headers = request.into_parts().0.headers;
    let location = HeaderValue::from_str(&target.location);
    app.count_click(target, peer, &headers, now);
    app.metrics.visits.inc();
    app.metrics.cache_hits.inc();
    // The request's map is used again, which saves two allocations.
    headers.clear();
    let response = redirect(headers, StatusCode::FOUND, location.ok(), NO_STORE);
    began.inspect(|began| app.metrics.visit_seconds.observe(began.elapsed().as_secs_f64()));
    Ok(response)
}

fn serving<'a>(directory: &'a Directory, headers: &HeaderMap) -> Option<&'a DomainEntry> {
    directory.serving(|| headers.get(HOST)?.to_str().ok())
}

fn link_id(domain: Option<&DomainEntry>, path: &str) -> Option<LinkId> {
    let key =
        Key::from_path(path.strip_prefix('/')?).filter(|_| domain.is_none_or(|domain| !domain.removed))?;
    Some(LinkId { domain: domain.map_or(Domain::DEFAULT, |domain| domain.name.clone()), key })
}

fn redirect(
    mut headers: HeaderMap,
    status: StatusCode,
    location: Option<HeaderValue>,
    cache_control: HeaderValue,
) -> Response {
    // Stored URLs are printable ASCII, so only a damaged one has no header value.
    let Some(location) = location else { return pages::Page::Unavailable.response() };
    headers.insert(LOCATION, location);
    headers.insert(CACHE_CONTROL, cache_control);
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    response
}

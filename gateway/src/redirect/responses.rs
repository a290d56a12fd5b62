use axum::body::Body;
use axum::response::Response;
use http::header::{CACHE_CONTROL, LOCATION};
use http::{HeaderMap, HeaderValue, StatusCode};

use super::notice::Notice;

pub const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

pub fn redirect(
    mut headers: HeaderMap,
    status: StatusCode,
    location: Option<HeaderValue>,
    cache_control: HeaderValue,
) -> Response {
    // Stored URLs are printable ASCII, so only a damaged one has no header value.
    let Some(location) = location else { return Notice::Unavailable.response() };
    headers.insert(LOCATION, location);
    headers.insert(CACHE_CONTROL, cache_control);
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    response
}

/// A 302 that no cache may keep.
pub fn found(location: &str) -> Response {
    redirect(HeaderMap::new(), StatusCode::FOUND, HeaderValue::from_str(location).ok(), NO_STORE)
}

//! `ETag`s, and the requests that depend on one.
//!
//! A tag is a hash of the body, so that `If-None-Match` notices any change. For a resource that can
//! be edited, its version and a dash come first, and `If-Match` compares only that version.

use std::convert::Infallible;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::FromRequestParts;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::header::{CACHE_CONTROL, ETAG, IF_MATCH, IF_NONE_MATCH};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use linkmill_model::{Precondition, Versioned, hex};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::openapi::Required;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::{IntoParams, PartialSchema};

/// A resource as JSON, whose tag will hold its version.
pub struct VersionedJson<T>(pub Versioned<T>);

#[derive(Clone)]
struct Version(String);

impl<T: Serialize> IntoResponse for VersionedJson<T> {
    fn into_response(self) -> Response {
        let Self(Versioned { view, version }) = self;
        (Extension(Version(version)), Json(view)).into_response()
    }
}

pub struct IfMatch(pub Precondition);

impl IntoParams for IfMatch {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let about =
            "An `ETag` of the resource. If it has been edited since, the answer is 412. Clicks are no edit.";
        let header = ParameterBuilder::new().name("If-Match").parameter_in(ParameterIn::Header);
        vec![header.required(Required::False).description(Some(about)).schema(Some(String::schema())).build()]
    }
}

impl<S: Sync> FromRequestParts<S> for IfMatch {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let tags = tags_in(&parts.headers, IF_MATCH);
        if tags.is_empty() || tags.iter().any(|tag| tag == "*") {
            return Ok(Self(Precondition::None));
        }
        let version_in = |tag: &String| Some(tag.split_once('-')?.0.to_owned());
        Ok(Self(Precondition::VersionIn(tags.iter().filter_map(version_in).collect())))
    }
}

/// Without their quotes. A proxy that compresses an answer marks its tag as weak, and that is ignored.
fn tags_in(headers: &HeaderMap, name: HeaderName) -> Vec<String> {
    let lines = headers.get_all(name).iter().map(|line| line.to_str().unwrap_or(""));
    let tags = lines.flat_map(|line| line.split(','));
    tags.map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"').to_owned()).collect()
}

/// What tagging needs to know of a request, which is gone once it has been answered.
pub struct Tagger {
    is_read: bool,
    known_tags: Vec<String>,
}

impl Tagger {
    pub fn new(method: &Method, headers: &HeaderMap) -> Self {
        Self {
            is_read: matches!(*method, Method::GET | Method::HEAD),
            known_tags: tags_in(headers, IF_NONE_MATCH),
        }
    }

    /// Tags the answer to a read or an edit, unless it is streamed. A read becomes a 304 if the client has it.
    pub async fn tag(self, mut response: Response) -> Response {
        let version = response.extensions_mut().remove::<Version>();
        let is_taggable = response.status() == StatusCode::OK
            && !response.headers().contains_key(CACHE_CONTROL)
            && response.body().size_hint().exact().is_some();
        if !is_taggable || !(self.is_read || version.is_some()) {
            return response;
        }
        let (mut head, body) = response.into_parts();
        let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
        let prefix = version.map_or(String::new(), |Version(version)| version + "-");
        let tag = prefix + &hex(&Sha256::digest(&bytes)[..12]);
        head.headers.extend(HeaderValue::try_from(format!("\"{tag}\"")).ok().map(|tag| (ETAG, tag)));
        if self.is_read {
            head.headers.insert(CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
            if self.known_tags.iter().any(|known| *known == tag || known == "*") {
                head.status = StatusCode::NOT_MODIFIED;
                return Response::from_parts(head, Body::empty());
            }
        }
        Response::from_parts(head, bytes.into())
    }
}

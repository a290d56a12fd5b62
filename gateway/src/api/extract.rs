//! Reading a request's parts, with errors that are problems and name their cause.

use std::error::Error;
use std::str::FromStr;

use axum::extract::{FromRequest, FromRequestParts, Request};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use http::request::Parts;
use http_body_util::{BodyExt, Limited};
use linkmill_model::api::{List, PageQuery};
use linkmill_model::{Code, Problem, limits};
use linkmill_store::{Cursor, Page};
use serde::de::DeserializeOwned;

use super::error::{ApiError, not_found};

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        Ok(Self(parsed.map_err(|error| Code::InvalidField.because(shortened(&error.to_string())))?))
    }
}

/// The one variable segment of a route's path.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let segment = axum::extract::Path::from_request_parts(parts, state).await;
        Ok(Self(segment.map_err(|_| not_found("resource"))?.0))
    }
}

impl Segment {
    /// What cannot be an id names nothing.
    pub fn id<T: FromStr>(&self, of_what: &str) -> Result<T, Problem> {
        self.0.parse().map_err(|_| not_found(of_what))
    }
}

/// A body of JSON, whatever its `Content-Type` says, and its bytes.
pub struct Body<T>(pub T, pub Bytes);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let too_large =
            || Code::BodyTooLarge.because(format!("the body has more than {} bytes", limits::BODY_BYTES));
        let collected = Limited::new(request.into_body(), limits::BODY_BYTES).collect().await;
        let bytes = collected.map_err(|error| problem_in(&*error).unwrap_or_else(too_large))?.to_bytes();
        Ok(Self(parse_json(&bytes)?, bytes))
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    // serde would also fill a struct from an array, by position.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Code::InvalidJson.because("the body must be a JSON object"));
    }
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().to_string());
        if !error.inner().is_data() {
            Code::InvalidJson.because(cause)
        } else if cause.starts_with("unknown field") {
            Code::UnknownField.because(shortened(&cause))
        } else if field == "password" {
            Code::InvalidField.because("password must be a string")
        } else {
            Code::InvalidField.because(shortened(format!("{field}: {cause}").trim_start_matches(".: ")))
        }
    })?;
    json.end().map_err(|error| Code::InvalidJson.because(error.to_string()))?;
    Ok(value)
}

fn shortened(message: &str) -> &str {
    &message[..message.floor_char_boundary(600)]
}

/// The problem that a request body's error carries.
pub fn problem_in(error: &(dyn Error + 'static)) -> Option<Problem> {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref().cloned())
}

/// Which page of a list is asked for.
pub struct Paging {
    pub after: Option<Cursor>,
    pub limit: usize,
}

impl<S: Sync> FromRequestParts<S> for Paging {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Query(PageQuery { limit, cursor }) = Query::from_request_parts(parts, state).await?;
        let limit = Some(limit.unwrap_or(50)).filter(|limit| (1..=1000).contains(limit));
        let after = cursor
            .filter(|cursor| !cursor.is_empty())
            .map(|cursor| BASE64_URL_SAFE_NO_PAD.decode(cursor).map(Cursor));
        Ok(Self {
            limit: limit.ok_or_else(|| Code::InvalidField.because("limit must be from 1 to 1000"))?,
            after: after
                .transpose()
                .map_err(|_| Code::InvalidField.because("cursor is not one that a list gave"))?,
        })
    }
}

impl Paging {
    /// A page of items that are all in memory, in the order of their names.
    pub fn cut<T>(&self, mut items: Vec<T>, name: impl Fn(&T) -> &str) -> Page<T> {
        items.retain(|item| {
            self.after.as_ref().is_none_or(|after| name(item).as_bytes() > after.0.as_slice())
        });
        items.sort_unstable_by(|a, b| name(a).cmp(name(b)));
        let next = (items.len() > self.limit).then(|| Cursor(name(&items[self.limit - 1]).into()));
        items.truncate(self.limit);
        Page { items, next }
    }
}

pub fn list<T, V>(page: Page<T>, view: impl FnMut(T) -> V) -> axum::Json<List<V>> {
    let next_cursor = page.next.map(|cursor| BASE64_URL_SAFE_NO_PAD.encode(cursor.0));
    axum::Json(List { items: page.items.into_iter().map(view).collect(), next_cursor })
}

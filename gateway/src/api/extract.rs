//! Reading a request's path and its page, with errors that are problems.

use std::str::FromStr;

use axum::Json;
use axum::extract::{FromRequestParts, Path};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::HeaderMap;
use http::request::Parts;
use linkmill_engine::LinkName;
use linkmill_model::api::{DomainQuery, List, PageQuery};
use linkmill_model::{Code, Problem};
use linkmill_store::{Cursor, Page, PageRequest};

use crate::problem::{Answer, ApiError};
use crate::query::Query;

/// The one variable segment of a route's path.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Path(segment) =
            Path::from_request_parts(parts, state).await.map_err(|_| Problem::not_found("resource"))?;
        Ok(Self(segment))
    }
}

impl Segment {
    /// Text that cannot be an id is answered like an id that nothing has.
    pub fn id<T: FromStr>(&self, of_what: &str) -> Result<T, Problem> {
        self.0.parse().map_err(|_| Problem::not_found(of_what))
    }
}

/// The key in a route's path, and the domain in its query.
pub struct NamedLink(pub LinkName);

impl<S: Send + Sync> FromRequestParts<S> for NamedLink {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Segment(key) = Segment::from_request_parts(parts, state).await?;
        let Query(DomainQuery { domain }) = Query::from_request_parts(parts, state).await?;
        Ok(Self(LinkName { key, domain }))
    }
}

/// Which page of a list is asked for.
pub struct Paging(pub PageRequest);

impl<S: Sync> FromRequestParts<S> for Paging {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let Query(PageQuery { limit, cursor }) = Query::from_request_parts(parts, state).await?;
        let limit = limit.unwrap_or(50);
        if !(1..=1000).contains(&limit) {
            return Err(Code::InvalidField
                .because("limit must be from 1 to 1000")
                .with_field("limit")
                .into());
        }
        let after = cursor.filter(|cursor| !cursor.is_empty()).map(decode_cursor).transpose()?;
        Ok(Self(PageRequest { after, limit }))
    }
}

fn decode_cursor(text: String) -> Result<Cursor, Problem> {
    let unknown = |_| Code::InvalidField.because("cursor is not one that a list gave").with_field("cursor");
    BASE64_URL_SAFE_NO_PAD.decode(text).map(Cursor).map_err(unknown)
}

/// A page as the API gives it, with the cursor that [`Paging`] reads.
pub fn list<T>(Page { items, next }: Page<T>) -> Json<List<T>> {
    Json(List { items, next_cursor: next.map(|Cursor(bytes)| BASE64_URL_SAFE_NO_PAD.encode(bytes)) })
}

pub fn idempotency_key(headers: &HeaderMap) -> Option<&[u8]> {
    headers.get("idempotency-key").map(|key| key.as_bytes())
}

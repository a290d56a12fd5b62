use axum::extract::FromRequestParts;
use http::request::Parts;
use linkmill_model::Problem;
use serde::de::DeserializeOwned;

use crate::problem::{ApiError, invalid_field};

/// A request's query. If it cannot be read, the problem names the option at fault.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = parts.uri.query().unwrap_or("").as_bytes();
        let parsed = serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query));
        Ok(Self(parsed.map_err(|error| explain_repetition(invalid_field(&error), query))?))
    }
}

/// Of an option that is repeated although it takes one value, the parser says only that it is unsupported.
fn explain_repetition(problem: Problem, query: &[u8]) -> Problem {
    let mut given =
        url::form_urlencoded::parse(query).filter(|(name, _)| problem.field.as_deref() == Some(name));
    match given.nth(1) {
        Some((name, _)) => {
            Problem { message: format!("{name} is given twice, and takes one value"), ..problem }
        }
        None => problem,
    }
}

//! Reading a request's body as JSON, with errors that name the member at fault.

use std::error::Error;

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use linkmill_model::{Code, Problem};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::{Path, Segment};
use utoipa::ToSchema;

use crate::large_bodies::Account;
use crate::problem::{Answer, ApiError, invalid_field, unknown_field};

/// A body of JSON, whatever its `Content-Type` says, and its bytes.
pub struct JsonBody<T>(pub T, pub Bytes);

impl<T: DeserializeOwned + ToSchema, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let SmallBody(bytes) = SmallBody::from_request(request, state).await?;
        Ok(Self(parse(&bytes)?, bytes))
    }
}

/// A body that is within the limit for requests other than jobs.
pub struct SmallBody(pub Bytes);

impl<S: Sync> FromRequest<S> for SmallBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        let account = request.extensions().get::<Account>().cloned().unwrap_or_default();
        let most = account.largest_body();
        let too_large = || Code::BodyTooLarge.because(format!("the body has more than {most} bytes"));
        let announced = request.body().size_hint().exact();
        if announced.is_some_and(|bytes| bytes > most as u64) {
            return Err(too_large().into());
        }
        let _memory = account.take(announced.map_or(most, |bytes| bytes as usize)).await?;
        let collected = Limited::new(request.into_body(), most).collect().await;
        Ok(Self(collected.map_err(|error| problem_in(&*error).unwrap_or_else(too_large))?.to_bytes()))
    }
}

/// The problem that a request body's error carries.
pub fn problem_in(error: &(dyn Error + 'static)) -> Option<Problem> {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref().cloned())
}

fn parse<T: DeserializeOwned + ToSchema>(bytes: &[u8]) -> Result<T, Problem> {
    // serde would also fill a struct from an array, by position.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Code::InvalidJson.because("the body must be a JSON object"));
    }
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        if !error.inner().is_data() {
            Code::InvalidJson.because(error.inner().to_string())
        } else if is_unknown_member::<T>(error.path()) {
            unknown_field(&error)
        } else if let field @ ("password" | "newPassword") = error.path().to_string().as_str() {
            // serde's message would repeat the value.
            Code::InvalidField.because(format!("{field} must be a string")).with_field(field)
        } else {
            invalid_field(&error)
        }
    })?;
    json.end().map_err(|error| Code::InvalidJson.because(error.to_string()))?;
    Ok(value)
}

/// Whether the path leads to a member that the body's schema does not have. serde says that only in words.
fn is_unknown_member<T: ToSchema>(path: &Path) -> bool {
    let mut named = Vec::new();
    T::schemas(&mut named);
    let schemas: serde_json::Map<_, _> =
        named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    let description = json!({"components": {"schemas": schemas}, "body": T::schema()});

    let mut schema = &description["body"];
    for segment in path {
        if let Some(pointer) = schema["$ref"].as_str() {
            schema = description.pointer(pointer.trim_start_matches('#')).unwrap_or(&Value::Null);
        }
        schema = match (segment, schema["properties"].as_object()) {
            (Segment::Map { key }, Some(members)) if !members.contains_key(key) => return true,
            (Segment::Map { key }, _) => &schema["properties"][key],
            _ => &schema["items"],
        };
    }
    false
}

#[cfg(test)]
mod tests {
    use linkmill_model::api::NewLink;

    use super::*;

    fn fault_in(members: &str) -> (Code, Option<String>) {
        let body = format!(r#"{{"longUrl": "https://example.com/", {members}}}"#);
        let problem = parse::<NewLink>(body.as_bytes()).unwrap_err();
        (problem.code, problem.field)
    }

    #[test]
    fn an_unknown_member_is_told_from_a_wrong_value_at_any_depth() {
        let field = |name: &str| Some(name.to_owned());
        assert_eq!(fault_in(r#""titel": "a""#), (Code::UnknownField, field("titel")));
        assert_eq!(fault_in(r#""title": 5"#), (Code::InvalidField, field("title")));
        assert_eq!(fault_in(r#""rules": [{"title": "a"}]"#), (Code::UnknownField, field("rules")));
        assert_eq!(fault_in(r#""rules": [{"longUrl": 5}]"#), (Code::InvalidField, field("rules")));
        assert_eq!(fault_in(r#""rules": [{"split": [{"share": 1}]}]"#), (Code::UnknownField, field("rules")));
        assert_eq!(fault_in(r#""maxClicks": "unknown field""#), (Code::InvalidField, field("maxClicks")));
    }
}

//! Errors as the API gives them.

use std::fmt::Display;
use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use linkmill_engine::SubmitError;
use linkmill_model::api::ProblemDetails;
use linkmill_model::{Code, Problem};

use crate::limiter::retry_after;

pub const PROBLEM_TYPE: &str = "application/problem+json";

pub type Answer<T> = Result<T, ApiError>;

pub struct ApiError {
    problem: Problem,
    wait: Option<Duration>,
}

impl ApiError {
    pub fn retry_after(problem: Problem, wait: Duration) -> Self {
        Self { problem, wait: Some(wait) }
    }
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        Self { wait: (problem.code.status() == 503).then_some(Duration::from_secs(2)), problem }
    }
}

impl From<linkmill_store::Error> for ApiError {
    fn from(error: linkmill_store::Error) -> Self {
        Problem::from(error).into()
    }
}

impl From<SubmitError> for ApiError {
    fn from(error: SubmitError) -> Self {
        match error {
            SubmitError::OverQuota { problem, retry_after } => Self::retry_after(problem, retry_after),
            SubmitError::Other(error) => error.into(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.problem.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let challenge = (self.problem.code == Code::Unauthorized)
            .then(|| (WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")));
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_TYPE)], Json(ProblemDetails::from(self.problem)))
            .into_response();
        response
            .headers_mut()
            .extend(challenge.into_iter().chain(self.wait.map(|wait| (RETRY_AFTER, retry_after(wait)))));
        response
    }
}

pub fn invalid_field<E: Display>(error: &serde_path_to_error::Error<E>) -> Problem {
    problem_at(error.path(), Code::InvalidField, &error.to_string())
}

pub fn unknown_field<E: Display>(error: &serde_path_to_error::Error<E>) -> Problem {
    problem_at(error.path(), Code::UnknownField, &error.inner().to_string())
}

/// The field is the outermost one of the path. The message is cut, since it can repeat a long value.
fn problem_at(path: &serde_path_to_error::Path, code: Code, message: &str) -> Problem {
    let problem = code.because(&message[..message.floor_char_boundary(600)]);
    match path.iter().next() {
        Some(serde_path_to_error::Segment::Map { key }) => problem.with_field(key),
        _ => problem,
    }
}

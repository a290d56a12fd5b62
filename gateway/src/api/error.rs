use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use linkmill_model::api::ProblemDetails;
use linkmill_model::{Code, Problem};

use crate::limiter::retry_after;

pub const PROBLEM_TYPE: &str = "application/problem+json";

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

pub fn not_found(what: &str) -> Problem {
    Code::NotFound.because(format!("there is no such {what}"))
}

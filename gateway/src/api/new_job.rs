//! Taking a file.

use std::io;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use futures_util::TryStreamExt;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use linkmill_engine::FileUpload;
use linkmill_files::InputFormat;
use linkmill_model::api::{JobOptions, JobView, NewLinks, Preview, PreviewQuery};
use linkmill_model::{Code, Problem, quote};
use tokio_util::io::StreamReader;

use super::auth::Auth;
use super::extract::idempotency_key;
use super::jobs::accepted;
use super::json_body::problem_in;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// Submit a file
///
/// Answers once all of the file is durable. A bad row fails alone; a bad or cut-off file is refused,
/// and makes no link. Send `Content-Encoding: gzip` for a compressed one.
#[utoipa::path(
    post, path = "/api/v1/jobs", tag = "Jobs", security(("key" = ["write"])),
    params(
        JobOptions,
        ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request under the same key gives the same job."),
    ),
    request_body(content(
        (String = "text/csv", example = "ref,url\nc-17,https://example.com/offer\n"),
        (String = "text/plain", example = "https://example.com/a\nhttps://example.com/b\n"),
        (NewLinks = "application/json"),
        (String = "application/x-ndjson", example = "{\"longUrl\": \"https://example.com/a\"}\n"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    )),
    responses((status = 202, description = "The job, whose URL is in `Location`.", body = JobView))
)]
pub async fn create_job(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(options): Query<JobOptions>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Response> {
    let file = file_upload(&headers, options, body)?;
    Ok(accepted(api.engine.jobs().submit_file(&caller, file, idempotency_key(&headers)).await?))
}

/// See how a file would be read
///
/// Takes what `POST /api/v1/jobs` takes, and makes nothing. The first 256 KiB of a text file are enough.
#[utoipa::path(
    post, path = "/api/v1/jobs/preview", tag = "Jobs", security(("key" = ["write"])), params(JobOptions, PreviewQuery),
    request_body(content((String = "text/csv", example = "ref,url\nc-17,https://example.com/offer\n"))),
    responses((status = 200, description = "Its columns' meanings, and its first rows as they would come out.", body = Preview))
)]
pub async fn preview_file(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(options): Query<JobOptions>,
    Query(PreviewQuery { whole }): Query<PreviewQuery>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Json<Preview>> {
    Ok(Json(
        api.engine
            .jobs()
            .preview(&caller, file_upload(&headers, options, body)?, whole == Some(true))
            .await?,
    ))
}

fn file_upload(headers: &HeaderMap, mut options: JobOptions, body: Body) -> Result<FileUpload, Problem> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("");
    let format = InputFormat::of_media_type(header(CONTENT_TYPE)).ok_or_else(|| {
        Code::UnsupportedMediaType.because(format!(
            "Content-Type is {}: send text/csv, text/plain, application/json, application/x-ndjson or {XLSX}",
            quote(header(CONTENT_TYPE))
        ))
    })?;
    let gzip = match header(CONTENT_ENCODING).to_ascii_lowercase().as_str() {
        "" | "identity" => false,
        "gzip" | "x-gzip" => true,
        other => {
            let message = format!("Content-Encoding is {}, not gzip", quote(other));
            return Err(Code::UnsupportedMediaType.because(message));
        }
    };
    options.charset = options.charset.or_else(|| charset_in(header(CONTENT_TYPE)));
    let keep_problem =
        |error: axum::Error| problem_in(&error).map_or_else(|| io::Error::other(error), io::Error::other);
    let body = Box::new(StreamReader::new(body.into_data_stream().map_err(keep_problem)));
    Ok(FileUpload { format, gzip, length: header(CONTENT_LENGTH).parse().ok(), options, body })
}

fn charset_in(content_type: &str) -> Option<String> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.trim().split_once('='));
    let (_, value) = parameters.find(|(name, _)| name.eq_ignore_ascii_case("charset"))?;
    Some(value.trim_matches('"').to_owned())
}

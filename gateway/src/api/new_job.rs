//! Taking a file: it is streamed into the store as chunks, and becomes a job only once it is all there.

use std::io::{self, Read};

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use futures_util::TryStreamExt;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use linkmill_backend::Lane;
use linkmill_files::{Input, InputFormat};
use linkmill_model::api::{JobOptions, JobView, Preview};
use linkmill_model::job::{Job, Manifest};
use linkmill_model::{Code, Defaults, Problem, Time, label, limits, quote};
use linkmill_store::Upload;
use tokio::runtime::Handle;
use tokio_util::io::{InspectReader, StreamReader, SyncIoBridge};

use super::caller::Caller;
use super::extract::{Query, problem_in};
use super::submit::{Fingerprint, checked_callback, submit};
use super::{Answer, AppState, jobs};
use crate::app::App;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// How a request's file is to be read.
struct File {
    format: InputFormat,
    gzip: bool,
    options: JobOptions,
}

impl File {
    fn new(app: &App, headers: &HeaderMap, mut options: JobOptions) -> Result<Self, Problem> {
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
                return Err(Code::UnsupportedMediaType
                    .because(format!("Content-Encoding is {}, not gzip", quote(other))));
            }
        };
        let most = app.settings.job_limits.bytes;
        if !gzip && header(CONTENT_LENGTH).parse().is_ok_and(|length: u64| length > most) {
            return Err(Code::BodyTooLarge.because(format!("a job has {most} bytes at most: split the file")));
        }
        let parameters =
            header(CONTENT_TYPE).split(';').filter_map(|parameter| parameter.trim().split_once('='));
        let mut charsets = parameters.filter(|(name, _)| name.eq_ignore_ascii_case("charset"));
        options.charset = options.charset.or_else(|| Some(charsets.next()?.1.trim_matches('"').to_owned()));
        Ok(Self { format, gzip, options })
    }

    fn input(&self, app: &App) -> Input<'_> {
        Input {
            format: self.format,
            gzip: self.gzip,
            options: &self.options,
            limits: app.settings.job_limits,
        }
    }
}

/// For a blocking thread. `inspect` sees every byte that is read.
fn reader(body: Body, inspect: impl FnMut(&[u8]) + Unpin) -> impl Read {
    let as_io =
        |error: axum::Error| problem_in(&error).map_or_else(|| io::Error::other(error), io::Error::other);
    SyncIoBridge::new(InspectReader::new(StreamReader::new(body.into_data_stream().map_err(as_io)), inspect))
}

async fn on_own_thread<T: Send + 'static>(work: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
    let span = tracing::Span::current();
    let done = tokio::task::spawn_blocking(move || span.in_scope(work)).await;
    done.map_err(|_| Code::Internal.because("the file could not be read"))?
}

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
        (linkmill_model::api::NewLinks = "application/json"),
        (String = "application/x-ndjson", example = "{\"longUrl\": \"https://example.com/a\"}\n"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    )),
    responses((status = 202, description = "The job, whose URL is in `Location`.", body = JobView))
)]
pub async fn create_job(
    State(app): AppState,
    caller: Caller,
    Query(options): Query<JobOptions>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Response> {
    let file = File::new(&app, &headers, options)?;
    let defaults = Defaults::new(&file.options)?;
    if let Some(domain) = &defaults.domain {
        app.directory.fresh().await?.resolve(&caller.workspace, domain)?;
    }
    let name =
        label("name", file.options.name.as_deref().unwrap_or(""), limits::LABEL_BYTES)?.map(str::to_owned);
    let callback_url = checked_callback(&app, file.options.callback_url.as_deref())?;
    let head = || format!("jobs {} {} {}", file.format.media_type(), file.gzip, set_options(&file.options));
    let mut fingerprint = Fingerprint::begin(&app, &caller, &headers, head)?;
    app.check_capacity(&[Lane::Small, Lane::Medium, Lane::Large]).await?;
    let slot = app.slots.upload(matches!(file.format, InputFormat::Xlsx)).await?;

    // The thread goes on if the client hangs up, so an upload always ends as a job or is erased.
    on_own_thread(move || {
        let (runtime, mut upload) = (Handle::current(), Upload::new(&app.db));
        let source =
            reader(body, |bytes| fingerprint.iter_mut().for_each(|fingerprint| fingerprint.add(bytes)));
        let layout = linkmill_files::read_rows(source, &file.input(&app), |rows| {
            Ok(runtime.block_on(upload.add(&rows))?)
        });
        drop(slot);
        runtime.block_on(async {
            let submitted = async {
                let (mode, chunk_rows) =
                    (file.options.mode.unwrap_or_default(), upload.chunk_rows().to_vec());
                let manifest = Manifest { mode, layout: layout?, defaults, chunk_rows };
                let mut job = Job::of_rows(upload.id(), caller.workspace.clone(), &manifest, Time::now());
                (job.name, job.callback_url) = (name, callback_url);
                submit(&app, &caller, job, Some((&upload, &manifest)), fingerprint).await
            };
            let submitted = submitted.await;
            if submitted.as_ref().is_ok_and(|job| job.id == upload.id()) {
                tracing::info!(job = %upload.id(), chunks = upload.chunk_rows().len(), "a job was accepted");
            } else {
                upload.discard().await;
            }
            Ok(jobs::accepted(&app, &submitted?))
        })
    })
    .await
}

/// Only those that are set, so that a new option does not change an old request's fingerprint.
fn set_options(options: &JobOptions) -> String {
    serde_urlencoded::to_string(options).unwrap_or_default()
}

/// See how a file would be read
///
/// Takes what `POST /api/v1/jobs` takes, and makes nothing. The first 256 KiB of a text file are enough.
#[utoipa::path(
    post, path = "/api/v1/jobs/preview", tag = "Jobs", security(("key" = ["write"])), params(JobOptions),
    request_body(content((String = "text/csv", example = "ref,url\nc-17,https://example.com/offer\n"))),
    responses((status = 200, description = "Its first rows, and its columns' meanings.", body = Preview))
)]
pub async fn preview_file(
    State(app): AppState,
    _: Caller,
    Query(options): Query<JobOptions>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Json<Preview>> {
    let file = File::new(&app, &headers, options)?;
    let slot = app.slots.upload(matches!(file.format, InputFormat::Xlsx)).await?;
    on_own_thread(move || {
        let _slot = slot;
        Ok(Json(linkmill_files::preview(reader(body, |_| {}), &file.input(&app))?))
    })
    .await
}

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::LOCATION;
use linkmill_files::{output_extension, output_media_type};
use linkmill_model::api::{JobView, JobsQuery, List, PageQuery, ResultsQuery, WaitQuery};
use linkmill_model::job::JobId;

use super::auth::Auth;
use super::download::download;
use super::extract::{Paging, Segment, list};
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

pub fn accepted(job: JobView) -> Response {
    (StatusCode::ACCEPTED, [(LOCATION, format!("/api/v1/jobs/{}", job.id))], Json(job)).into_response()
}

/// List jobs
#[utoipa::path(
    get, path = "/api/v1/jobs", tag = "Jobs", security(("key" = ["read"])), params(JobsQuery, PageQuery),
    responses((status = 200, description = "Newest first.", body = List<JobView>))
)]
pub async fn list_jobs(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<JobsQuery>,
    Paging(page): Paging,
) -> Answer<Json<List<JobView>>> {
    Ok(list(api.engine.jobs().list(&caller, query.only, page).await?))
}

/// Get a job, or wait for its end
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}", tag = "Jobs", security(("key" = ["read"])), params(("id" = JobId, Path), WaitQuery),
    responses((status = 200, description = "The job.", body = JobView))
)]
pub async fn get_job(
    State(api): ApiState,
    Auth(caller): Auth,
    id: Segment,
    Query(query): Query<WaitQuery>,
) -> Answer<Json<JobView>> {
    let wait = Duration::from_secs(query.wait.unwrap_or(0).into());
    Ok(Json(api.engine.jobs().get(&caller, id.id("job")?, wait).await?))
}

/// Cancel a job
///
/// Rows that have not been started get the status `canceled`. A job that has ended stays as it is.
#[utoipa::path(
    post, path = "/api/v1/jobs/{id}/cancel", tag = "Jobs", security(("key" = ["write"])), params(("id" = JobId, Path)),
    responses((status = 200, description = "The job, which runs on until its started rows are done.", body = JobView))
)]
pub async fn cancel_job(State(api): ApiState, Auth(caller): Auth, id: Segment) -> Answer<Json<JobView>> {
    Ok(Json(api.engine.jobs().cancel(&caller, id.id("job")?).await?))
}

/// Erase an ended job
///
/// Its input, its results and its idempotency key go. Its links stay.
#[utoipa::path(
    delete, path = "/api/v1/jobs/{id}", tag = "Jobs", security(("key" = ["write"])), params(("id" = JobId, Path)),
    responses((status = 204, description = "Erased."))
)]
pub async fn delete_job(State(api): ApiState, Auth(caller): Auth, id: Segment) -> Answer<StatusCode> {
    api.engine.jobs().erase(&caller, id.id("job")?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Get a job's results
///
/// Streamed in the order of the input. 409 until the job has ended.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/results", tag = "Jobs", security(("key" = ["read"])), params(("id" = JobId, Path), ResultsQuery),
    responses((
        status = 200, description = "JSON Lines of `RowResult`, or your own columns and then the short URLs, any message, `status` and `error`.",
        content(("application/x-ndjson"), ("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))
    ))
)]
pub async fn job_results(
    State(api): ApiState,
    Auth(caller): Auth,
    id: Segment,
    Query(query): Query<ResultsQuery>,
) -> Answer<Response> {
    let id = id.id("job")?;
    let permit = api.engine.permits().download(&caller.workspace).await?;
    let results = api.engine.jobs().results(&caller, id, query).await?;
    let name = format!("results-{id}.{}", output_extension(results.format));
    download(&api, permit, output_media_type(results.format), &name, async |pipe| {
        let is_abandoned = pipe.is_closed();
        results.write_to(pipe, is_abandoned).await
    })
    .await
}

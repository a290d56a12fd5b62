use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::LOCATION;
use linkmill_model::api::{CallbackView, JobSize, JobView, JobsQuery, List, PageQuery, WaitQuery};
use linkmill_model::job::{Job, JobId, JobKind};
use linkmill_model::webhook::{Delivery, DeliveryId, EndpointId};
use linkmill_store::Page;

use super::caller::Caller;
use super::extract::{Paging, Query, Segment, list};
use super::{Answer, AppState};
use crate::app::App;

const LONGEST_WAIT: u32 = 300;

fn view(app: &App, job: &Job, delivery: Option<&Delivery>) -> JobView {
    let callback = job.callback_url.clone().map(|url| CallbackView::new(url, delivery));
    JobView { callback, ..JobView::new(job.summary(), &app.directory.peek().site) }
}

/// With the state of their callbacks.
async fn views(app: &App, caller: &Caller, jobs: &[Job]) -> Answer<Vec<JobView>> {
    let called_back = jobs.iter().filter(|job| job.callback_url.is_some() && job.status.has_ended());
    let ids: Vec<_> =
        called_back.map(|job| DeliveryId { job: job.id, endpoint: EndpointId::CALLBACK }).collect();
    let deliveries = app.db.deliveries().get_many(&caller.workspace, &ids).await?;
    Ok(jobs
        .iter()
        .map(|job| view(app, job, deliveries.iter().flatten().find(|found| found.id.job == job.id)))
        .collect())
}

async fn answer_with(app: &App, caller: &Caller, job: Job) -> Answer<Json<JobView>> {
    let view = views(app, caller, &[job]).await?.swap_remove(0);
    // Whoever learns here that links have changed must find them changed on this gateway.
    if view.status.has_ended() && matches!(view.kind, JobKind::Update | JobKind::DeleteCampaign) {
        app.see_changes().await;
    }
    Ok(Json(view))
}

pub fn accepted(app: &App, job: &Job) -> Response {
    (StatusCode::ACCEPTED, [(LOCATION, format!("/api/v1/jobs/{}", job.id))], Json(view(app, job, None)))
        .into_response()
}

/// List jobs
#[utoipa::path(
    get, path = "/api/v1/jobs", tag = "Jobs", security(("key" = ["read"])), params(JobsQuery, PageQuery),
    responses((status = 200, description = "Newest first.", body = List<JobView>))
)]
pub async fn list_jobs(
    State(app): AppState,
    caller: Caller,
    Query(query): Query<JobsQuery>,
    paging: Paging,
) -> Answer<Json<List<JobView>>> {
    let single = query.only.map(|size| matches!(size, JobSize::Single));
    let page = app.db.jobs().list(&caller.workspace, single, paging.after, paging.limit).await?;
    Ok(list(Page { items: views(&app, &caller, &page.items).await?, next: page.next }, |view| view))
}

/// Get a job, or wait for its end
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}", tag = "Jobs", security(("key" = ["read"])), params(("id" = JobId, Path), WaitQuery),
    responses((status = 200, description = "The job.", body = JobView))
)]
pub async fn get_job(
    State(app): AppState,
    caller: Caller,
    id: Segment,
    Query(query): Query<WaitQuery>,
) -> Answer<Json<JobView>> {
    let id = id.id("job")?;
    let waiter = app.waiter(id);
    let job = app.db.jobs().get(&caller.workspace, id).await?;
    let wait = Duration::from_secs(query.wait.unwrap_or(0).min(LONGEST_WAIT).into());
    answer_with(&app, &caller, waiter.until_ended(job, wait).await?).await
}

/// Cancel a job
///
/// Rows that have not been started get the status `canceled`. A job that has ended stays as it is.
#[utoipa::path(
    post, path = "/api/v1/jobs/{id}/cancel", tag = "Jobs", security(("key" = ["write"])), params(("id" = JobId, Path)),
    responses((status = 200, description = "The job, which runs on until its started rows are done.", body = JobView))
)]
pub async fn cancel_job(State(app): AppState, caller: Caller, id: Segment) -> Answer<Json<JobView>> {
    let (job, ended) = app.db.jobs().cancel(&caller.workspace, id.id("job")?).await?;
    ended.iter().for_each(|ended| app.bus.announce(ended));
    answer_with(&app, &caller, job).await
}

/// Erase an ended job
///
/// Its input, its results and its idempotency key go. Its links stay.
#[utoipa::path(
    delete, path = "/api/v1/jobs/{id}", tag = "Jobs", security(("key" = ["write"])), params(("id" = JobId, Path)),
    responses((status = 204, description = "Erased."))
)]
pub async fn delete_job(State(app): AppState, caller: Caller, id: Segment) -> Answer<StatusCode> {
    app.db.jobs().erase(&caller.workspace, id.id("job")?).await?;
    Ok(StatusCode::NO_CONTENT)
}

//! Making one link: a job of one row, which the request waits for.

use std::time::Duration;

use axum::Json;
use axum::extract::{MatchedPath, State};
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use linkmill_backend::Lane;
use linkmill_model::api::{JobView, LinkView, NewLink};
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::{Code, Defaults, Directory, Draft, Time};

use super::caller::Caller;
use super::extract::Body;
use super::submit::{Fingerprint, checked_callback, submit};
use super::{Answer, AppState, jobs, links};
use crate::app::App;
use crate::redirect::hash_password;

const WAIT: Duration = Duration::from_secs(5);

macro_rules! route {
    ($name:ident, $path:literal, $description:literal) => {
        #[utoipa::path(
            post, path = $path, tag = "Links", summary = "Make a link", description = $description, security(("key" = ["write"])),
            params(
                ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request under the same key gives the same job."),
                ("Prefer" = Option<String>, Header, nullable = false, description = "`respond-async` gives the 202 at once."),
            ),
            request_body = NewLink,
            responses(
                (status = 201, description = "The new link.", body = LinkView),
                (status = 200, description = "The same link existed.", body = LinkView),
                (status = 202, description = "The link's job, which has not ended yet.", body = JobView),
            )
        )]
        pub async fn $name(State(app): AppState, caller: Caller, route: MatchedPath, headers: HeaderMap, body: Body<NewLink>) -> Answer<Response> {
            create(&app, &caller, route.as_str(), &headers, body).await
        }
    };
}

route!(
    create_link,
    "/api/v1/links",
    "Queues the link, and waits up to 5 seconds for it. The same input gives the same link."
);
route!(shorten, "/shorten", "The same as `POST /api/v1/links`.");
route!(shorten_url, "/api/v1/shorten-url", "The same as `POST /api/v1/links`.");

async fn create(
    app: &App,
    caller: &Caller,
    route: &str,
    headers: &HeaderMap,
    Body(mut fields, bytes): Body<NewLink>,
) -> Answer<Response> {
    let mut fingerprint = Fingerprint::begin(app, caller, headers, || route.to_owned())?;
    fingerprint.iter_mut().for_each(|fingerprint| fingerprint.add(&bytes));
    let callback_url = checked_callback(app, fields.callback_url.as_deref())?;
    let password = fields.password.take();
    let (mut draft, now) = (Draft::new(fields, &Defaults::default())?, Time::now());
    // The worker decides for good. This only spares the caller a job that is bound to fail, and must
    // not turn away the repeat of a request that once passed.
    let mut check = |directory: &Directory| {
        directory.place(&caller.workspace, &mut draft)?;
        directory.admit(&caller.workspace, &draft, now)
    };
    if fingerprint.is_none() && check(&app.directory.peek()).is_err() {
        check(&*app.directory.fresh().await?)?;
    }
    app.check_capacity(&[Lane::Instant]).await?;
    if let Some(password) = password {
        draft.password_hash = Some(hash_password(app, &password).await?);
    }

    let task = Task::Link { draft: Box::new(draft), outcome: None };
    let mut job = Job::new(JobId::single(), caller.workspace.clone(), task, 1, 1, now);
    job.callback_url = callback_url;
    let waiter = app.waiter(job.id);
    let job = submit(app, caller, job, None, fingerprint).await?;
    let mut preferences =
        headers.get_all("prefer").iter().flat_map(|line| line.to_str().unwrap_or("").split([',', ';']));
    if preferences.any(|preference| preference.trim().eq_ignore_ascii_case("respond-async")) {
        return Ok(([("preference-applied", "respond-async")], jobs::accepted(app, &job)).into_response());
    }
    // From here on the job is safe, so a store that fails is no reason for the client to send it again.
    let job = waiter.for_job(job.id).until_ended(job.clone(), WAIT).await.unwrap_or(job);
    let Task::Link { outcome: Some(outcome), .. } = &job.task else { return Ok(jobs::accepted(app, &job)) };
    let (status, id) = match outcome {
        Outcome::Created(id) => (StatusCode::CREATED, id),
        Outcome::Existing(id) | Outcome::Updated(id) => (StatusCode::OK, id),
        Outcome::Failed(problem) => return Err(problem.clone().into()),
        Outcome::Canceled => return Err(Code::Conflict.because("the link's job was canceled").into()),
    };
    Ok(match links::read(app, caller, id, false).await {
        Ok(link) => (status, Json(link)).into_response(),
        Err(_) => jobs::accepted(app, &job),
    })
}

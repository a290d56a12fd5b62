//! A browser's way to the company's provider, and back to the console.

use std::error::Error;
use std::time::Duration;

use axum::extract::State;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use http::request::Parts;
use linkmill_engine::SignedIn;
use linkmill_model::{Problem, random_token};
use serde::Deserialize;
use utoipa::IntoParams;

use super::cookies::ATTEMPT;
use super::session::Newcomer;
use super::state::{Api, ApiState};
use crate::problem::Answer;
use crate::provider::{Attempt, Provider};
use crate::query::Query;

const TIME_TO_SIGN_IN: Duration = Duration::from_mins(15);

/// The console has the words for each, so that no link can put its own on that page.
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
enum Failure {
    /// The attempt was begun long ago, or in another browser.
    Expired,
    Refused,
    Unverified,
    NotInvited,
    Failed,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CallbackQuery {
    code: Option<String>,
    state: Option<String>,
}

fn provider_of(api: &Api) -> Result<&Provider, Problem> {
    api.settings.provider.as_ref().ok_or_else(|| Problem::not_found("way to sign in on this server"))
}

/// Where a browser begins. It must be on the host that it comes back to, or its cookie would not come along.
pub fn url(api: &Api) -> String {
    format!("{}/api/v1/session/oidc", api.engine.config().peek().site.admin_url())
}

fn attempt_of(api: &Api, cookie: &str) -> Attempt {
    Attempt::of(cookie, &api.engine.credentials().secret, format!("{}/callback", url(api)))
}

/// The cause is for the operator.
fn failed(error: &(dyn Error + 'static)) -> Failure {
    let causes =
        Vec::from_iter(std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string));
    tracing::warn!(?causes, "a sign-in through the provider has failed");
    Failure::Failed
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Redirect::to(&format!("/console#/sign-in/{self}")).into_response()
    }
}

/// Begin to sign in through the company's provider
#[utoipa::path(
    get, path = "/api/v1/session/oidc", tag = "People",
    responses((status = 303, description = "To the provider."), (status = 404, description = "There is none."))
)]
pub async fn begin(State(api): ApiState, request: Parts) -> Answer<Response> {
    let (provider, cookie) = (provider_of(&api)?, random_token());
    Newcomer::from_any_site(&request, &api).await?;
    Ok(match provider.url_for(attempt_of(&api, &cookie)).await {
        Ok(url) => {
            let cookie = ATTEMPT.set(
                &cookie,
                Some(TIME_TO_SIGN_IN),
                &api.engine.config().peek().site,
                &request.headers,
            );
            ([cookie], Redirect::to(&url)).into_response()
        }
        Err(error) => failed(&*error).into_response(),
    })
}

/// Where the provider sends a browser back to
#[utoipa::path(
    get, path = "/api/v1/session/oidc/callback", tag = "People", params(CallbackQuery),
    responses((status = 303, description = "To the console."), (status = 404, description = "There is no provider."))
)]
pub async fn callback(
    State(api): ApiState,
    Query(query): Query<CallbackQuery>,
    request: Parts,
) -> Answer<Response> {
    let provider = provider_of(&api)?;
    let (newcomer, config) =
        (Newcomer::from_any_site(&request, &api).await?, api.engine.config().peek().clone());
    let attempt = ATTEMPT.value_in(&config.site, &request.headers).map(|cookie| attempt_of(&api, &cookie));
    Ok(match sign_in(&api, provider, attempt, query).await {
        Ok(session) => {
            let cookies =
                [newcomer.cookie_for(&session).await?, ATTEMPT.clear(&config.site, &request.headers)];
            (AppendHeaders(cookies), Redirect::to("/console")).into_response()
        }
        Err(failure) => failure.into_response(),
    })
}

async fn sign_in(
    api: &Api,
    provider: &Provider,
    attempt: Option<Attempt>,
    query: CallbackQuery,
) -> Result<SignedIn, Failure> {
    let attempt =
        attempt.filter(|attempt| query.state.as_ref() == Some(&attempt.state)).ok_or(Failure::Expired)?;
    let email = provider.verified_email(attempt, query.code.ok_or(Failure::Refused)?).await;
    let email = email.map_err(|error| failed(&*error))?.ok_or(Failure::Unverified)?;
    api.engine
        .sessions()
        .sign_in_verified(&email)
        .await
        .map_err(|error| failed(&error))?
        .ok_or(Failure::NotInvited)
}

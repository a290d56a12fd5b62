//! Signing in and out.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use linkmill_backend::Rate;
use linkmill_engine::SignedIn;
use linkmill_model::Code;
use linkmill_model::api::{Me, PasswordChange, SignIn, SignInMethods};
use linkmill_model::people::{Email, Session};

use super::auth::Auth;
use super::cookies::{self, SetCookie};
use super::json_body::JsonBody;
use super::oidc;
use super::state::{Api, ApiState};
use crate::problem::{Answer, ApiError};
use crate::visitor::{Peer, client_address, limited_network_of, network_of};

const FOR_A_PERSON_FROM_A_NETWORK: Rate = Rate { interval: Duration::from_secs(30), burst: 10 };
/// It is higher, so that a stranger on one network cannot lock the person out.
const FOR_A_PERSON: Rate = Rate { interval: Duration::from_secs(10), burst: 50 };
const FROM_A_NETWORK: Rate = Rate { interval: Duration::from_secs(1), burst: 100 };

/// Someone who need not have signed in, on a page of ours or with a program.
pub struct Newcomer {
    api: Arc<Api>,
    headers: HeaderMap,
    address: std::net::IpAddr,
}

impl FromRequestParts<Arc<Api>> for Newcomer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Answer<Self> {
        cookies::refuse_other_sites(&api.engine.config().peek().site, &parts.headers)?;
        Self::from_any_site(parts, api).await
    }
}

impl Newcomer {
    pub async fn from_any_site(parts: &Parts, api: &Arc<Api>) -> Answer<Self> {
        let peer = parts
            .extensions
            .get::<Peer>()
            .ok_or_else(|| Code::Internal.because("the request has no peer"))?;
        let address = client_address(&api.settings.trusted_proxies, *peer, &parts.headers);
        let newcomer = Self { api: Arc::clone(api), headers: parts.headers.clone(), address };
        if let Some(network) = limited_network_of(address) {
            newcomer.take("sign-ins", &network, FROM_A_NETWORK).await?;
        }
        Ok(newcomer)
    }

    /// It comes before the password is checked, so tries that are sent together all count.
    pub async fn count_try(&self, email: Option<&str>) -> Answer<()> {
        let Some(email) = email.map(Email::parse).transpose()? else { return Ok(()) };
        // One household can have thousands of IPv6 networks, all within 48 bits.
        let mut network = network_of(self.address);
        network.truncate(6);
        let from_here = [email.as_str().as_bytes(), &[0], &network].concat();
        self.take("tries from a network", &from_here, FOR_A_PERSON_FROM_A_NETWORK).await?;
        self.take("tries", email.as_str().as_bytes(), FOR_A_PERSON).await
    }

    async fn take(&self, purpose: &str, whose: &[u8], rate: Rate) -> Answer<()> {
        let limiter = &self.api.limiter;
        limiter.take(&limiter.bucket(purpose, whose, rate)).await.map_err(|wait| {
            let message = format!("there have been too many tries: wait {} seconds", wait.as_secs() + 1);
            ApiError::retry_after(Code::RateLimited.because(message), wait)
        })
    }

    /// The answer to a sign-in.
    pub async fn welcome(&self, session: SignedIn) -> Answer<Response> {
        Ok((StatusCode::CREATED, [self.cookie_for(&session).await?], Json(session.me)).into_response())
    }

    /// A session that the browser had before could never be signed out of, so it ends.
    pub async fn cookie_for(&self, session: &SignedIn) -> Answer<SetCookie> {
        self.end_session().await?;
        let lifetime = session.is_remembered.then(|| Session::lifetime(true));
        Ok(cookies::SESSION.set(
            &session.cookie,
            lifetime,
            &self.api.engine.config().peek().site,
            &self.headers,
        ))
    }

    async fn end_session(&self) -> Answer<()> {
        let cookie = cookies::SESSION.value_in(&self.api.engine.config().peek().site, &self.headers);
        let Some(cookie) = cookie else { return Ok(()) };
        Ok(self.api.engine.sessions().end(&cookie).await?)
    }
}

/// Sign in
///
/// The answer sets a cookie, which stands in for a key on every route. Programs should send a key instead.
#[utoipa::path(
    post, path = "/api/v1/session", tag = "People", request_body = SignIn,
    responses((status = 201, description = "Who has signed in.", body = Me))
)]
pub async fn sign_in(
    State(api): ApiState,
    newcomer: Newcomer,
    JsonBody(proof, _): JsonBody<SignIn>,
) -> Answer<Response> {
    newcomer.count_try(proof.email.as_deref()).await?;
    newcomer.welcome(api.engine.sessions().sign_in(proof).await?).await
}

/// Who is signed in
#[utoipa::path(
    get, path = "/api/v1/session", tag = "People", security(("key" = ["read"])),
    responses((status = 200, description = "The same as `/me`.", body = Me))
)]
pub async fn get_session(State(api): ApiState, Auth(caller): Auth) -> Json<Me> {
    Json(api.engine.api_keys().describe(&caller))
}

/// Sign out
///
/// The session ends in every tab, and on every gateway.
#[utoipa::path(delete, path = "/api/v1/session", tag = "People", responses((status = 204, description = "There is no session now.")))]
pub async fn sign_out(State(api): ApiState, newcomer: Newcomer) -> Answer<impl IntoResponse> {
    newcomer.end_session().await?;
    Ok((
        StatusCode::NO_CONTENT,
        [cookies::SESSION.clear(&api.engine.config().peek().site, &newcomer.headers)],
    ))
}

/// Change your password
///
/// All your sessions end, and the answer begins a new one.
#[utoipa::path(
    post, path = "/api/v1/session/password", tag = "People", request_body = PasswordChange,
    responses((status = 201, description = "Who has signed in.", body = Me))
)]
pub async fn change_password(
    State(api): ApiState,
    newcomer: Newcomer,
    JsonBody(change, _): JsonBody<PasswordChange>,
) -> Answer<Response> {
    newcomer.count_try(Some(&change.email)).await?;
    newcomer.welcome(api.engine.sessions().change_password(change).await?).await
}

/// The ways to sign in
#[utoipa::path(
    get, path = "/api/v1/session/methods", tag = "People",
    responses((status = 200, description = "A password or a key always works.", body = SignInMethods))
)]
pub async fn sign_in_methods(State(api): ApiState) -> Json<SignInMethods> {
    Json(SignInMethods { provider_url: api.settings.provider.is_some().then(|| oidc::url(&api)) })
}

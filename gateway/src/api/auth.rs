//! Who is calling, and whether they may.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, MatchedPath};
use http::header::{AUTHORIZATION, COOKIE};
use http::request::Parts;
use http::{HeaderMap, Method};
use linkmill_backend::Rate;
use linkmill_engine::Caller;
use linkmill_model::Code;
use linkmill_model::team::ApiKey;

use super::cookies;
use super::state::Api;
use crate::large_bodies::Account;
use crate::problem::{Answer, ApiError};

/// It is given with each request, so that two tabs of one session can be in two workspaces.
const WORKSPACE: &str = "linkmill-workspace";

/// A caller whose key or session is valid, is within its rate limit, and has the scope that the route needs.
pub struct Auth(pub Caller);

impl FromRequestParts<Arc<Api>> for Auth {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Answer<Self> {
        let caller = authenticate(api, &parts.headers).await?;
        count_request(api, &caller).await?;
        let named = parts.headers.get(WORKSPACE).map(|name| name.to_str().unwrap_or_default());
        let caller = api.engine.workspaces().enter(caller, named).await?;
        let method = if parts.method == Method::HEAD { &Method::GET } else { &parts.method };
        let rule = parts.extensions.get::<MatchedPath>().and_then(|path| api.rules.of(path.as_str(), method));
        let rule = rule.ok_or_else(|| Code::Internal.because("the route has no rule"))?;
        rule.check_access(&caller)?;
        rule.check_options(parts.uri.query().unwrap_or(""))?;
        if method != Method::GET {
            api.engine.require_writable()?;
        }
        if let Some(account) = parts.extensions.get::<Account>() {
            account.open(&api.engine, &caller.workspace);
        }
        Ok(Self(caller))
    }
}

/// A proxy's own `Authorization`, such as a password in front of the console, does not hide the session.
async fn authenticate(api: &Api, headers: &HeaderMap) -> Answer<Caller> {
    if let Some(token) = bearer_token(headers) {
        return Ok(api.engine.api_keys().authenticate(token).await?);
    }
    let missing = || Code::Unauthorized.because("send an API key as `Authorization: Bearer KEY`, or sign in");
    let config = api.engine.config().peek().clone();
    if headers.contains_key(COOKIE) {
        cookies::refuse_other_sites(&config.site, headers)?;
    }
    let cookie = cookies::SESSION.value_in(&config.site, headers).ok_or_else(missing)?;
    Ok(api.engine.sessions().authenticate(&cookie).await?)
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn count_request(api: &Api, caller: &Caller) -> Answer<()> {
    let (who, whose, rate) = match (caller.key(), caller.email()) {
        (Some(key), _) => ("this key", &key.hash[..], key.requests_per_second),
        (_, Some(email)) => ("a person", email.as_str().as_bytes(), ApiKey::DEFAULT_RATE),
        _ => return Ok(()),
    };
    let bucket = api.limiter.bucket("requests", whose, Rate::per(rate, Duration::from_secs(1)));
    api.limiter.take(&bucket).await.map_err(|wait| {
        let problem = Code::RateLimited.because(format!("{who} may make {rate} requests a second"));
        ApiError::retry_after(problem, wait)
    })
}

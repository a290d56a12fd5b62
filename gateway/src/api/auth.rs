//! Who is calling, and whether they may.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, MatchedPath};
use http::header::AUTHORIZATION;
use http::request::Parts;
use http::{HeaderMap, Method};
use linkmill_backend::Rate;
use linkmill_engine::Caller;
use linkmill_model::team::ApiKey;
use linkmill_model::{Code, Problem};

use super::state::Api;
use crate::large_bodies::Account;
use crate::problem::{Answer, ApiError};

/// A caller whose key is valid, is within its rate limit, and has the scope that the route needs.
pub struct Auth(pub Caller);

impl FromRequestParts<Arc<Api>> for Auth {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Answer<Self> {
        let caller = api.engine.api_keys().authenticate(bearer_token(&parts.headers)?).await?;
        if let Some(key) = caller.key() {
            count_request(api, key).await?;
        }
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

fn bearer_token(headers: &HeaderMap) -> Result<&str, Problem> {
    match headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Code::Unauthorized.because("send an API key as `Authorization: Bearer KEY`")),
    }
}

async fn count_request(api: &Api, key: &ApiKey) -> Answer<()> {
    let rate = key.requests_per_second;
    let bucket = api.limiter.bucket("requests", &key.hash, Rate::per(rate, Duration::from_secs(1)));
    api.limiter.take(&bucket).await.map_err(|wait| {
        let problem = Code::RateLimited.because(format!("this key may make {rate} requests a second"));
        ApiError::retry_after(problem, wait)
    })
}

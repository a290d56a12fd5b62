//! Who is calling, and whether they may.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{FromRequestParts, MatchedPath};
use http::Method;
use http::header::AUTHORIZATION;
use http::request::Parts;
use linkmill_backend::Rate;
use linkmill_model::team::{Access, ApiKey};
use linkmill_model::{Code, Problem, Scope, Time, WorkspaceName, quote};
use linkmill_store::Quota;
use quick_cache::sync::Cache;
use subtle::ConstantTimeEq;

use super::error::{ApiError, not_found};
use super::openapi::{Need, RouteRule};
use crate::app::{App, Service};

/// A revoked key works for this long at most on other gateways.
const KEY_CACHED: Duration = Duration::from_millis(500);

pub struct Caller {
    pub workspace: WorkspaceName,
    /// `None` is the operator's admin key.
    key: Option<Arc<ApiKey>>,
}

/// Keys by their hash, with when the read of each began.
pub struct KeyCache(Cache<[u8; 32], (Instant, Arc<ApiKey>)>);

impl Default for KeyCache {
    fn default() -> Self {
        Self(Cache::new(10_000))
    }
}

impl KeyCache {
    pub fn clear(&self) {
        self.0.clear();
    }
}

impl Caller {
    pub fn is_operator(&self) -> bool {
        self.key.is_none()
    }

    pub fn access(&self) -> Access {
        self.key.as_ref().map_or(Access::Admin, |key| key.access)
    }

    pub fn key(&self) -> Option<&ApiKey> {
        self.key.as_deref()
    }

    pub fn quota(&self) -> Option<Quota> {
        let key = self.key.as_ref()?;
        Some(Quota { key_hash: key.hash, links_per_day: NonZeroU32::new(key.links_per_day?)? })
    }

    /// The whole workspace, or the campaign of this name in it.
    pub fn scope(&self, campaign: Option<&str>) -> Result<Scope, Problem> {
        let campaign =
            campaign.map(|name| linkmill_model::CampaignName::parse(name).map_err(|_| not_found("campaign")));
        Ok(Scope { workspace: self.workspace.clone(), campaign: campaign.transpose()? })
    }

    /// The workspace that a request names, which only the operator can make another than their own.
    pub fn acting_in(&self, named: Option<&str>) -> Result<WorkspaceName, Problem> {
        let Some(named) = named else { return Ok(self.workspace.clone()) };
        let workspace =
            WorkspaceName::parse(named).ok().filter(|named| self.is_operator() || *named == self.workspace);
        workspace.ok_or_else(|| not_found("workspace"))
    }

    async fn authenticate(app: &App, parts: &Parts) -> Result<Self, ApiError> {
        let header = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let token = token
            .ok_or_else(|| Code::Unauthorized.because("send an API key as `Authorization: Bearer KEY`"))?;
        let hash = ApiKey::hash_of(token);
        if hash.ct_eq(&app.credentials.admin_key_hash).into() {
            return Ok(Self { workspace: WorkspaceName::DEFAULT, key: None });
        }

        let unknown = || Code::Unauthorized.because("the API key is wrong, or has been revoked");
        let key = match app.api_keys.0.get(&hash).filter(|(read_at, _)| read_at.elapsed() < KEY_CACHED) {
            Some((_, key)) => key,
            None => {
                let (workspace, read_at) = (ApiKey::workspace_of(token).ok_or_else(unknown)?, Instant::now());
                let key = Arc::new(app.db.api_keys().find(&workspace, &hash).await?.ok_or_else(unknown)?);
                app.api_keys.0.insert(hash, (read_at, Arc::clone(&key)));
                key
            }
        };
        if let Some(end) = key.expires_at.filter(|end| *end <= Time::now()) {
            return Err(Code::Unauthorized.because(format!("the API key expired at {end}")).into());
        }
        let rate = key.requests_per_second;
        let bucket = app.limiter.bucket("requests", &hash, Rate::per(rate, Duration::from_secs(1)));
        let too_many = || Code::RateLimited.because(format!("this key may make {rate} requests a second"));
        app.limiter.take(&bucket).await.map_err(|wait| ApiError::retry_after(too_many(), wait))?;
        Ok(Self { workspace: key.workspace.clone(), key: Some(key) })
    }

    fn check(&self, rule: &RouteRule, query: &str) -> Result<(), Problem> {
        match rule.need {
            Need::Operator if !self.is_operator() => {
                return Err(Code::Forbidden.because("this needs the server's admin key"));
            }
            Need::Scope(needed) if self.access() < needed => {
                return Err(
                    Code::Forbidden.because(format!("this needs a key with the scope {}", needed.name()))
                );
            }
            _ => {}
        }
        let unknown = url::form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| !rule.options.iter().any(|known| known == name));
        unknown.map_or(Ok(()), |(name, _)| {
            let known = if rule.options.is_empty() { "none".to_owned() } else { rule.options.join(", ") };
            Err(Code::UnknownField
                .because(format!("unknown option {}; this route takes {known}", quote(&name))))
        })
    }
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let caller = Self::authenticate(app, parts).await?;
        let method = if parts.method == Method::HEAD { &Method::GET } else { &parts.method };
        let rule =
            parts.extensions.get::<MatchedPath>().and_then(|path| RouteRule::of(path.as_str(), method));
        caller.check(
            rule.ok_or_else(|| Code::Internal.because("the route has no rule"))?,
            parts.uri.query().unwrap_or(""),
        )?;
        if method != Method::GET && app.settings.service != Service::Everything {
            return Err(Code::ReadOnly.because("this server was started with --read-only").into());
        }
        Ok(caller)
    }
}

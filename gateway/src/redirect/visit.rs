//! A visit that the hot path could not answer: find its link, or say why not.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::response::Response;
use compact_str::CompactString;
use http::header::HOST;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use linkmill_backend::Rate;
use linkmill_model::{Directory, Domain, DomainEntry, LinkId, Time};

use super::pages::Page;
use super::target::Target;
use super::{NO_STORE, TIMED_ONE_IN, link_id, redirect, serving};
use crate::app::{App, Peer};
use crate::visitor::{client_address, limited_network_of};

const UNKNOWN_KEYS: Rate = Rate { interval: Duration::from_millis(50), burst: 1000 };

/// A short URL, taken apart.
pub struct Address {
    host: CompactString,
    /// `None` is the default domain.
    domain: Option<DomainEntry>,
    path: String,
    pub(super) query: String,
}

pub struct Visit<'a> {
    pub app: &'a App,
    pub peer: Peer,
    pub client: IpAddr,
    pub method: Method,
    pub headers: HeaderMap,
    pub address: Address,
    pub now: Time,
}

impl Address {
    pub fn new<B>(directory: &Directory, request: &Request<B>, path: &str) -> Self {
        let query = request.uri().query().unwrap_or("").to_owned();
        let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or("").into();
        Self { host, domain: serving(directory, request.headers()).cloned(), path: path.to_owned(), query }
    }

    /// Takes a short URL, with or without its scheme, or a bare key.
    pub fn parse(directory: &Directory, text: &str) -> Self {
        let text = text.trim().split('#').next().unwrap_or("");
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let (has_scheme, rest) = text.split_once("://").map_or((false, text), |(_, rest)| (true, rest));
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let domain = directory.serving(|| Some(host)).cloned();
        let has_host =
            has_scheme || domain.is_some() || host.eq_ignore_ascii_case(directory.site.host().as_str());
        let path = if has_host { path } else { rest.trim_start_matches('/') };
        Self {
            host: if has_host { host } else { "" }.into(),
            domain,
            path: format!("/{path}"),
            query: query.to_owned(),
        }
    }

    pub fn link_id(&self) -> Option<LinkId> {
        link_id(self.domain.as_ref(), &self.path)
    }

    /// Whether its host turns out to be a domain that was added a moment ago, through another gateway.
    async fn learn_domain(&mut self, app: &App) -> bool {
        if self.domain.is_some()
            || ["", app.directory.peek().site.host().as_str()].contains(&self.host.as_str())
        {
            return false;
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), app.see_changes()).await;
        self.domain = app.directory.peek().serving(|| Some(&self.host)).cloned();
        self.domain.is_some()
    }
}

pub async fn answer(app: Arc<App>, peer: Peer, request: Request<Body>) -> Response {
    let address = Address::new(&app.directory.peek(), &request, request.uri().path());
    answer_for(&app, peer, address, request).await
}

/// Answers as if the request had been for `address`.
pub async fn answer_for(app: &App, peer: Peer, address: Address, request: Request<Body>) -> Response {
    let began = app.metrics.visits.inc().is_multiple_of(TIMED_ONE_IN).then(Instant::now);
    let (head, mut body) = request.into_parts();
    let client = client_address(&app.settings.trusted_proxies, peer, &head.headers);
    let mut visit =
        Visit { app, peer, client, method: head.method, headers: head.headers, address, now: Time::now() };
    let mut answer = visit.respond(&mut body).await;
    if matches!(answer, Err(Page::NotFound)) && visit.address.learn_domain(app).await {
        answer = visit.respond(&mut body).await;
    }
    let response = answer.unwrap_or_else(|page| page.response());
    if response.status().as_u16() >= 400 {
        app.metrics.visits_refused.get_or_create(&[("status", response.status().as_str().into())]).inc();
    }
    began.inspect(|began| app.metrics.visit_seconds.observe(began.elapsed().as_secs_f64()));
    response
}

impl Visit<'_> {
    async fn respond(&self, body: &mut Body) -> Result<Response, Page> {
        if ![Method::GET, Method::HEAD, Method::POST].contains(&self.method) {
            return Err(Page::WrongMethod);
        }
        if let Some((rate, network)) = self.app.settings.redirect_rate.zip(limited_network_of(self.client)) {
            self.app
                .limiter
                .take(&self.app.limiter.bucket("redirects", &network, rate))
                .await
                .map_err(Page::TooMany)?;
        }
        if self.address.domain.as_ref().is_some_and(|domain| domain.removed) {
            return Err(Page::Gone);
        }
        if self.address.path == "/" {
            return self.root();
        }
        let (id, target) = self.find().await?;
        if self.method == Method::POST
            && target.special.as_ref().is_none_or(|link| link.password_hash.is_none())
        {
            return Err(Page::WrongMethod);
        }
        if let Some(link) = target.special.clone() {
            return self.follow_settings(&id, &link, target, std::mem::take(body)).await;
        }
        if !target.redirects_plainly(&self.app.directory.peek(), self.now) {
            return Err(Page::Gone);
        }
        let response = found(&target.location);
        self.count(target);
        Ok(response)
    }

    fn root(&self) -> Result<Response, Page> {
        let directory = self.app.directory.peek();
        let domain = self.address.domain.as_ref().or_else(|| directory.domain(&Domain::DEFAULT));
        match domain.and_then(|domain| domain.root_url.as_ref()) {
            Some(url) if directory.is_blocked(url.as_str()) => Err(Page::Gone),
            Some(url) => Ok(found(url.as_str())),
            None if self.address.domain.is_none() => Ok(found("/console")),
            None => Err(Page::NotFound),
        }
    }

    /// The exact key first, and then the key without what a sentence may have added to it.
    async fn find(&self) -> Result<(LinkId, Target), Page> {
        let exact = self.address.link_id().ok_or(Page::NotFound)?;
        if let Some(target) = self.app.links.cached(&exact) {
            self.app.metrics.cache_hits.inc();
            return Ok((exact, target));
        }
        let limiter = &self.app.limiter;
        let guesses = limited_network_of(self.client)
            .map(|network| limiter.bucket("unknown keys", &network, UNKNOWN_KEYS));
        guesses.iter().try_for_each(|bucket| limiter.check_failures(bucket)).map_err(Page::TooMany)?;
        let shorter = exact.key.without_trailing_punctuation();
        for key in [exact.key].into_iter().chain(shorter) {
            let id = LinkId { domain: exact.domain.clone(), key };
            if let Some(target) = self.app.load_target(&id).await? {
                return Ok((id, target));
            }
        }
        if let Some(bucket) = &guesses {
            limiter.count_failure(bucket).await.map_err(Page::TooMany)?;
        }
        Err(Page::NotFound)
    }

    pub fn count(&self, target: Target) {
        if self.method != Method::HEAD {
            self.app.count_click(target, self.peer, &self.headers, self.now);
        }
    }
}

/// A 302 that nobody may keep.
pub fn found(location: &str) -> Response {
    redirect(HeaderMap::new(), StatusCode::FOUND, HeaderValue::from_str(location).ok(), NO_STORE)
}

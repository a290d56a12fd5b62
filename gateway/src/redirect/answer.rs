//! The slow path: find a visit's link, or say why there is none.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use http::{Method, Request};
use linkmill_backend::Rate;
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{Domain, LinkId, LinkStatus};

use super::address::Address;
use super::notice::Notice;
use super::responses::found;
use super::special::follow_settings;
use super::state::Redirects;
use super::target::Target;
use super::visit::{Decision, Visit};
use crate::visitor::{Peer, client_address, limited_network_of};

const UNKNOWN_KEYS: Rate = Rate { interval: Duration::from_millis(50), burst: 1000 };

pub async fn answer(state: Arc<Redirects>, peer: Peer, request: Request<Body>) -> Response {
    let address = Address::of_request(&state.engine.config().peek(), &request, "/");
    answer_for(&state, peer, address, request).await
}

/// Answers as if the request had been for `address`.
pub async fn answer_for(state: &Redirects, peer: Peer, address: Address, request: Request<Body>) -> Response {
    let began = state.metrics.start_timer();
    state.metrics.visits.inc();
    let (head, body) = request.into_parts();
    let client = client_address(&state.settings.trusted_proxies, peer, &head.headers);
    let (now, config) = (state.engine.clock().now(), state.engine.config().peek().clone());
    let visit =
        Visit { state, peer, client, method: head.method, headers: head.headers, address, now, config };

    let response = respond(visit, body).await.unwrap_or_else(|notice| notice.response());
    if response.status().as_u16() >= 400 {
        state.metrics.refused.get_or_create(&[("status", response.status().as_str().into())]).inc();
    }
    state.metrics.stop_timer(began);
    response
}

async fn respond(mut visit: Visit<'_>, mut body: Body) -> Result<Response, Notice> {
    let Redirects { engine, settings, limiter, .. } = visit.state;
    if ![Method::GET, Method::HEAD, Method::POST].contains(&visit.method) {
        return Err(Notice::WrongMethod);
    }
    if let Some((rate, network)) = settings.redirect_rate.zip(limited_network_of(visit.client)) {
        limiter.take(&limiter.bucket("redirects", &network, rate)).await.map_err(Notice::TooMany)?;
    }
    let answer = follow(&visit, &mut body).await;
    if matches!(answer, Err(Notice::NotFound)) && visit.address.learn_domain(engine).await {
        return follow(&visit, &mut body).await;
    }
    answer
}

async fn follow(visit: &Visit<'_>, body: &mut Body) -> Result<Response, Notice> {
    if visit.address.domain.as_ref().is_some_and(|domain| domain.removed) {
        let Ok((id, target)) = find(visit).await else { return Err(Notice::Gone) };
        return visit.count(&id, target, Decision::notice(VisitOutcome::DomainRemoved, Notice::Gone));
    }
    if visit.address.path.is_empty() {
        return root(visit);
    }
    let (id, target) = find(visit).await?;
    let has_form =
        target.special.as_ref().is_some_and(|link| link.password_hash.is_some() || link.settings.confirm);
    if visit.method == Method::POST && !has_form {
        return Err(Notice::WrongMethod);
    }
    let special = target.special.clone();
    let decision = match &special {
        Some(link) => follow_settings(visit, &id, link, &target.location, std::mem::take(body)).await?,
        None => match target.plain_status(&visit.config, visit.now) {
            LinkStatus::Active => Decision::redirect(VisitOutcome::Redirected, found(&target.location)),
            ended => Decision::notice(ended.into(), Notice::Gone),
        },
    };
    visit.count(&id, target, decision)
}

fn root(visit: &Visit<'_>) -> Result<Response, Notice> {
    let config = &visit.config;
    let domain = visit.address.domain.as_ref().or_else(|| config.domain(&Domain::DEFAULT));
    match domain.and_then(|domain| domain.root_url.as_ref()) {
        Some(url) if config.is_blocked(url.as_str()) => Err(Notice::Gone),
        Some(url) => Ok(found(url.as_str())),
        None if visit.address.domain.is_none() => Ok(found("/console")),
        None => Err(Notice::NotFound),
    }
}

/// The exact key first, and then the key without the punctuation that a sentence may have added to it.
async fn find(visit: &Visit<'_>) -> Result<(LinkId, Target), Notice> {
    let Redirects { links, limiter, .. } = visit.state;
    let exact = visit.address.link_id().ok_or(Notice::NotFound)?;
    if let Some(target) = links.cached(&exact) {
        links.hits.inc();
        return Ok((exact, target));
    }
    let guesses = limited_network_of(visit.client)
        .map(|network| limiter.bucket("unknown keys", &network, UNKNOWN_KEYS));
    if let Some(bucket) = &guesses {
        limiter.check_failures(bucket).map_err(Notice::TooMany)?;
    }
    let shorter = exact.key.without_trailing_punctuation();
    for key in [exact.key].into_iter().chain(shorter) {
        let id = LinkId { domain: exact.domain.clone(), key };
        if let Some(target) = links.load(&id).await? {
            return Ok((id, target));
        }
    }
    if let Some(bucket) = &guesses {
        limiter.count_failure(bucket).await.map_err(Notice::TooMany)?;
    }
    Err(Notice::NotFound)
}

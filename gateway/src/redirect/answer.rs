//! The slow path: find a visit's link, or say why there is none.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use http::{Method, Request, StatusCode};
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{DomainEntry, LinkStatus, LongUrl};

use super::address::Address;
use super::form;
use super::lookup::find;
use super::notice::Notice;
use super::responses::found;
use super::special::{ended, follow_settings};
use super::state::Redirects;
use super::visit::{Decision, Visit};
use crate::admin_host::may_administer;
use crate::visitor::{Peer, client_address, host_in, limited_network_of};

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
    if let Some((rate, network)) = settings.redirect_rate.zip(limited_network_of(visit.client)) {
        limiter.take(&limiter.bucket("redirects", &network, rate)).await.map_err(Notice::TooMany)?;
    }
    let mut answer = follow(&visit, &mut body).await;
    if matches!(answer, Err(Notice::NotFound)) && visit.address.learn_domain(engine).await {
        answer = follow(&visit, &mut body).await;
    }
    let mut response =
        answer.or_else(|notice| address_in_place_of(&notice, &visit).map(found).ok_or(notice))?;
    // After a 302, some clients would send the form on to the next address.
    if visit.method == Method::POST && response.status() == StatusCode::FOUND {
        *response.status_mut() = StatusCode::SEE_OTHER;
    }
    Ok(response)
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
    let special = target.special.clone();
    let form = form::read(visit, special.as_deref(), std::mem::take(body)).await;
    if !(visit.is_read()
        || form.is_some()
        || special.as_ref().is_some_and(|link| link.settings.keeps_method()))
    {
        return Err(Notice::WrongMethod);
    }
    let decision = match &special {
        Some(link) => follow_settings(visit, &id, link, &target.location, form).await?,
        None => match target.plain_status(&visit.config, visit.now) {
            LinkStatus::Active => Decision::redirect(VisitOutcome::Redirected, found(&target.location)),
            status => ended(&visit.config, target.campaigns_fallback(&visit.config), status),
        },
    };
    visit.count(&id, target, decision)
}

fn root(visit: &Visit<'_>) -> Result<Response, Notice> {
    let config = &visit.config;
    let is_admin_host = host_in(&visit.headers)
        .is_some_and(|host| config.site.is_admin_host(host) && !config.is_own_host(host));
    match visit.address.settings(config).and_then(|domain| domain.root_url.as_ref()) {
        _ if !visit.is_read() => Err(Notice::WrongMethod),
        _ if is_admin_host => Ok(found("/console")),
        Some(url) if config.is_blocked(url.as_str()) => Err(Notice::Gone),
        Some(url) => Ok(found(url.as_str())),
        None if visit.address.domain.is_none() && may_administer(&config.site, &visit.headers) => {
            Ok(found("/console"))
        }
        None => Err(Notice::NotFound),
    }
}

/// The domain's own page for unknown or for ended links.
fn address_in_place_of<'a>(notice: &Notice, visit: &'a Visit<'_>) -> Option<&'a str> {
    let DomainEntry { not_found_url, ended_url, .. } = visit.address.settings(&visit.config)?;
    let url = match notice {
        Notice::NotFound => not_found_url,
        Notice::Gone => ended_url,
        _ => return None,
    };
    let url = url.as_ref().map(LongUrl::as_str)?;
    // If that address leads here after all, its visitors must not go round in a circle.
    let named = visit.config.parse_short_url(url);
    let is_this_visit =
        named.path == visit.address.path && named.host.is_some_and(|host| visit.config.is_own_host(host));
    (!is_this_visit && !visit.config.is_blocked(url)).then_some(url)
}

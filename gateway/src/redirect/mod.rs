//! Answering visits to short URLs.

mod address;
mod answer;
mod cache;
mod clicks;
mod form;
mod lookup;
mod mangled_urls;
mod notice;
mod password;
mod responses;
mod routes;
mod routing_rules;
mod special;
mod state;
mod target;
mod visit;

use axum::response::Response;
use http::{HeaderValue, Method, Request, StatusCode};
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{Key, link_at};

pub use self::answer::answer;
use self::clicks::Served;
pub use self::clicks::Unpublished;
use self::responses::{NO_STORE, redirect};
pub use self::routes::routes;
pub use self::state::Redirects;
use crate::visitor::{Peer, host_in};

/// Whether a request is for a short URL, and not for one of the service's own paths.
pub fn is_visit<B>(state: &Redirects, request: &Request<B>) -> bool {
    let path = request.uri().path().trim_start_matches('/');
    // The console is not for the visitors of an added domain.
    let is_on_added_domain = || {
        let (config, host) = (state.engine.config().peek(), host_in(request.headers()));
        config.domain_serving(|| host).is_some() && !host.is_some_and(|host| config.site.is_admin_host(host))
    };
    !Key::is_reserved(path) || (path.starts_with("console") && is_on_added_domain())
}

/// The hot path: a cached link without special settings. Anything else is handed back, for [`answer()`].
#[expect(clippy::result_large_err, reason = "the request is handed back, not an error")]
pub fn answer_at_once<B>(state: &Redirects, peer: Peer, request: Request<B>) -> Result<Response, Request<B>> {
    if request.method() != Method::GET || state.settings.redirect_rate.is_some() {
        return Err(request);
    }
    let began = state.metrics.start_timer();
    let (config, now) = (state.engine.config().peek(), state.engine.clock().now());
    let domain = config.domain_serving(|| host_in(request.headers()));
    let id = request.uri().path().strip_prefix('/').and_then(|path| link_at(domain, path));
    let cached = id.as_ref().and_then(|id| Some((id, state.links.cached(id)?)));
    let Some((id, target)) = cached.filter(|(_, target)| target.redirects_plainly(&config, now)) else {
        return Err(request);
    };

    let mut headers = request.into_parts().0.headers;
    let location = HeaderValue::from_str(&target.location);
    state.clicks.count(
        Served { id, target, outcome: VisitOutcome::Redirected, variant: None },
        peer,
        &headers,
        now,
    );
    state.metrics.visits.inc();
    state.links.hits.inc();
    // The request's map is used again, which saves two allocations.
    headers.clear();
    let response = redirect(headers, StatusCode::FOUND, location.ok(), NO_STORE);
    state.metrics.stop_timer(began);
    Ok(response)
}

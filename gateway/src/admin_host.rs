//! Keeping the console and the API off the short domains, where `LINKMILL_ADMIN_URL` asks for that.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::HeaderMap;
use linkmill_engine::Engine;
use linkmill_model::{Code, Site, host_of};

use crate::problem::ApiError;
use crate::visitor::host_in;

/// Load balancers and proxies ask for these under any host.
const OPEN_EVERYWHERE: [&str; 3] = ["/healthz", "/readyz", "/api/v1/certificate-check"];

/// Anyone can send a proxy a request for `localhost`, so that counts only if no proxy has passed it on.
pub fn may_administer(site: &Site, headers: &HeaderMap) -> bool {
    let host = host_in(headers).unwrap_or_default();
    let is_local = is_loopback(host_of(host).0) && !headers.contains_key("x-forwarded-for");
    site.admin.is_none() || site.is_admin_host(host) || is_local
}

pub fn is_loopback(name: &str) -> bool {
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

pub async fn refuse_other_hosts(State(engine): State<Engine>, request: Request, next: Next) -> Response {
    let (config, path, headers) = (engine.config().peek().clone(), request.uri().path(), request.headers());
    // Prometheus asks each process under its own address.
    let is_scrape = path == "/metrics"
        && !headers.contains_key("x-forwarded-for")
        && !config.is_own_host(host_in(headers).unwrap_or_default());
    if may_administer(&config.site, headers) || OPEN_EVERYWHERE.contains(&path) || is_scrape {
        return next.run(request).await;
    }
    ApiError::from(Code::NotFound.because("the console and the API are not served under this host"))
        .into_response()
}

//! The short URL that a visit asks for.

use std::sync::Arc;
use std::time::Duration;

use compact_str::CompactString;
use http::Request;
use linkmill_engine::Engine;
use linkmill_model::{Domain, DomainEntry, ShortUrl, SiteConfig};

use crate::visitor::host_in;

pub struct Address {
    /// `None` is the default domain.
    pub domain: Option<Arc<DomainEntry>>,
    /// The host, if it is neither the default domain nor an added one that this gateway knows of.
    unknown_host: Option<CompactString>,
    /// Without its first slash.
    pub path: String,
    pub query: String,
}

impl Address {
    pub fn new(config: &SiteConfig, url: ShortUrl) -> Self {
        let domain = config.domain_serving(|| url.host).cloned();
        let is_unknown =
            |host: &&str| domain.is_none() && !host.is_empty() && !config.site.is_default_host(host);
        let unknown_host = url.host.filter(is_unknown).map(Into::into);
        Self { domain, unknown_host, path: url.path.to_owned(), query: url.query.to_owned() }
    }

    /// The key is what follows `prefix` in the request's path.
    pub fn of_request<B>(config: &SiteConfig, request: &Request<B>, prefix: &str) -> Self {
        let uri = request.uri();
        let path = uri.path().strip_prefix(prefix).unwrap_or(uri.path());
        Self::new(
            config,
            ShortUrl { host: host_in(request.headers()), path, query: uri.query().unwrap_or("") },
        )
    }

    /// As links store it, also if it has been removed.
    pub fn stored_domain(&self) -> Domain {
        self.domain.as_ref().map(|domain| domain.name.clone()).unwrap_or_default()
    }

    /// What has been set for its domain, which may be the default one.
    pub fn settings<'a>(&'a self, config: &'a SiteConfig) -> Option<&'a DomainEntry> {
        self.domain.as_deref().or_else(|| config.domain(&Domain::DEFAULT)).filter(|domain| !domain.removed)
    }

    /// True if its host turns out to be a domain that was added a moment ago, through another gateway.
    pub async fn learn_domain(&mut self, engine: &Engine) -> bool {
        let Some(host) = self.unknown_host.take() else { return false };
        let _ = tokio::time::timeout(Duration::from_secs(1), engine.visits().catch_up()).await;
        self.domain = engine.config().peek().domain_serving(|| Some(&host)).cloned();
        self.domain.is_some()
    }
}

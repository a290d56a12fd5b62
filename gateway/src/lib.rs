//! Redirects, the HTTP API and the console.
//!
//! The hyper service in `server` hands visits straight to `redirect`, and everything else to axum.
//! `redirect` and `api` each have their own state, and know nothing of each other.

mod admin_host;
mod api;
mod console;
mod etags;
mod large_bodies;
mod layers;
mod limiter;
mod metrics;
mod openapi;
mod problem;
mod provider;
mod query;
mod redirect;
mod router;
mod server;
mod settings;
mod visitor;

use std::sync::Arc;

use linkmill_backend::SharedCache;
use linkmill_engine::Engine;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::api::Api;
use crate::layers::RequestMetrics;
use crate::limiter::Limiter;
pub use crate::provider::Provider;
use crate::redirect::Redirects;
pub use crate::redirect::Unpublished;
pub use crate::server::Listener;
use crate::server::Server;
pub use crate::settings::{GatewaySettings, GeoIp, Serves};

pub struct Gateway {
    engine: Engine,
    server: Arc<Server>,
}

impl Gateway {
    /// `registry` has the metrics of the process's other parts.
    pub fn new(
        engine: Engine,
        settings: GatewaySettings,
        shared_cache: Option<Arc<dyn SharedCache>>,
        mut registry: Registry,
    ) -> Self {
        let settings = Arc::new(settings);
        let limiter = || Limiter::new(engine.credentials().secret.clone(), shared_cache.clone());
        let redirects = Redirects::new(engine.clone(), Arc::clone(&settings), limiter(), &mut registry);
        let connections = metrics::add(&mut registry, "connections", "Open connections");
        let request_metrics = RequestMetrics::register(&mut registry);
        let api = Api::new(engine.clone(), Arc::clone(&settings), limiter(), &router::DESCRIPTION, registry);

        let redirects = Arc::new(redirects);
        let router =
            router::build(&engine, &settings, Arc::new(api), Arc::clone(&redirects), request_metrics);
        Self { engine, server: Arc::new(Server { settings, redirects, router, connections }) }
    }

    pub fn unpublished_clicks(&self) -> Arc<Unpublished> {
        self.server.redirects.unpublished_clicks()
    }

    /// Serves until the engine is told to stop. Then it finishes the requests in hand, and publishes
    /// its last clicks.
    pub async fn serve(self, listener: impl Listener) {
        let Self { engine, server } = self;
        let _background = AbortOnDropHandle::new(tokio::spawn(keep_up(engine.clone(), Arc::clone(&server))));
        let served = CancellationToken::new();
        let clicks = Arc::clone(&server.redirects).publish_clicks_until(served.clone());
        let clicks = AbortOnDropHandle::new(tokio::spawn(clicks));
        server::serve(&server, listener, engine.stopping()).await;
        served.cancel();
        let _ = clicks.await;
    }
}

/// The OpenAPI file, as `/api/openapi.json` gives it.
pub fn openapi_file() -> String {
    router::DESCRIPTION.to_string()
}

async fn keep_up(engine: Engine, server: Arc<Server>) {
    if server.settings.serves == Serves::Operations {
        return engine.watch().await;
    }
    tokio::join!(engine.watch(), engine.follow(), server.redirects.warm_cache());
}

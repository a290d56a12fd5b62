//! Redirects, the HTTP API and the console.
//!
//! The hyper service in `server` answers redirects itself, and hands everything else to axum.

mod api;
mod app;
mod clicks;
mod console;
mod health;
mod limiter;
mod metrics;
mod redirect;
mod server;
mod visitor;
mod waiters;

use std::sync::Arc;

use linkmill_backend::SharedCache;
use linkmill_store::{Bus, Db, DirectoryCache, Result};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::app::App;
pub use crate::app::{Credentials, GeoIp, Service, Settings};

pub struct Gateway(Arc<App>);

impl Gateway {
    /// `registry` has the metrics of the process's other parts. The gateway stops once `stop` is canceled.
    pub async fn new(
        settings: Settings,
        credentials: Credentials,
        (db, bus, shared): (Db, Bus, Option<Arc<dyn SharedCache>>),
        directory: Arc<DirectoryCache>,
        mut registry: Registry,
        stop: CancellationToken,
    ) -> Result<Self> {
        let metrics = metrics::Metrics::register(&mut registry);
        Ok(Self(Arc::new(App {
            links: redirect::LinkCache::new(&db, &settings, shared.clone()).await?,
            limiter: limiter::Limiter::new(credentials.secret.clone(), shared),
            clicks: Default::default(),
            agents: Default::default(),
            api_keys: Default::default(),
            slots: Default::default(),
            waiters: Default::default(),
            health: Default::default(),
            stopping: stop,
            settings,
            credentials,
            db,
            bus,
            directory,
            metrics,
            registry,
        })))
    }

    /// Serves until told to stop. Then it finishes the requests in hand, and publishes its last clicks.
    /// It needs a multi-threaded runtime.
    pub async fn serve(self, listener: TcpListener) {
        let app = self.0;
        let chores = AbortOnDropHandle::new(tokio::spawn(run_chores(Arc::clone(&app))));
        let served = CancellationToken::new();
        let clicks =
            AbortOnDropHandle::new(tokio::spawn(clicks::publish_until(Arc::clone(&app), served.clone())));
        server::serve(&app, listener).await;
        served.cancel();
        let _ = clicks.await;
        drop(chores);
    }
}

async fn run_chores(app: Arc<App>) {
    if app.settings.service == Service::Operations {
        return app.watch_health().await;
    }
    tokio::join!(app.watch_health(), app.follow_changes(), app.waiters.listen(&app.bus));
}

//! What the API's requests share.

use std::sync::Arc;

use bytes::Bytes;
use linkmill_engine::Engine;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use serde_json::Value;

use super::rules::RouteRules;
use crate::limiter::Limiter;
use crate::metrics::{self, Label};
use crate::settings::GatewaySettings;

pub type ApiState = axum::extract::State<Arc<Api>>;

pub struct Api {
    pub(super) engine: Engine,
    pub(super) settings: Arc<GatewaySettings>,
    pub(super) limiter: Limiter,
    pub(super) rules: RouteRules,
    pub(super) openapi_file: Bytes,
    /// These two are set whenever the metrics are asked for.
    pub(super) queue_depth: Family<[Label; 1], Gauge>,
    pub(super) dead_letters: Gauge,
    pub(super) registry: Registry,
}

impl Api {
    /// `description` is the OpenAPI file, and `registry` has all other metrics of the process.
    pub fn new(
        engine: Engine,
        settings: Arc<GatewaySettings>,
        limiter: Limiter,
        description: &Value,
        mut registry: Registry,
    ) -> Self {
        if engine.db().store().free_bytes().is_some() {
            let db = engine.db().clone();
            let read = move || db.store().free_bytes().unwrap_or(0);
            metrics::add_reading(&mut registry, "disk_free_bytes", "Free space on the store's disk", read);
        }
        Self {
            engine,
            settings,
            limiter,
            rules: RouteRules::read_from(description),
            openapi_file: description.to_string().into(),
            queue_depth: metrics::add(&mut registry, "queue_depth", "Messages that wait, by lane"),
            dead_letters: metrics::add(&mut registry, "dead_letters", "Messages that workers gave up on"),
            registry,
        }
    }
}

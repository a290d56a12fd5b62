//! All routes in one router, and their description.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::middleware::from_fn_with_state;
use linkmill_engine::Engine;
use linkmill_model::Code;
use serde_json::Value;
use utoipa::openapi::OpenApi;

use crate::api::{self, Api};
use crate::layers::{self, RequestMetrics};
use crate::problem::ApiError;
use crate::redirect::{self, Redirects};
use crate::settings::{GatewaySettings, Serves};
use crate::{admin_host, console, openapi};

/// Describing the routes takes some milliseconds, and cannot be done apart from making them.
static API: LazyLock<(Router<Arc<Api>>, OpenApi)> = LazyLock::new(|| api::all_routes().split_for_parts());

pub fn build(
    engine: &Engine,
    settings: &GatewaySettings,
    api: Arc<Api>,
    redirects: Arc<Redirects>,
    metrics: RequestMetrics,
) -> Router {
    let routes = match settings.serves {
        Serves::Operations => Router::from(api::operations_routes()).with_state(api),
        Serves::Everything => {
            let mut for_users = API.0.clone().with_state(api).merge(console::routes());
            if engine.config().peek().site.admin.is_some() {
                for_users =
                    for_users.layer(from_fn_with_state(engine.clone(), admin_host::refuse_other_hosts));
            }
            for_users.merge(Router::from(redirect::routes()).with_state(redirects))
        }
    };
    let routes = routes
        .fallback(async || ApiError::from(Code::NotFound.because("there is no such route on this server")))
        .method_not_allowed_fallback(async || {
            ApiError::from(Code::MethodNotAllowed.because("see the Allow header"))
        })
        .layer(from_fn_with_state(Arc::new(metrics), layers::around_every_request));
    if settings.cors_origins.is_empty() { routes } else { routes.layer(layers::cors(&settings.cors_origins)) }
}

pub static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| openapi::describe(redirect::routes().into_openapi().merge_from(API.1.clone())));

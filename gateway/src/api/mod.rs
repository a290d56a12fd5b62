//! The HTTP API. A handler authenticates, parses, calls a repository and renders.
//!
//! A route's OpenAPI description is also its rule: [`caller::Caller`] enforces the scope and the
//! query options that it documents.

mod api_keys;
mod backup;
mod blocklist;
mod caller;
mod campaigns;
mod deliveries;
mod domains;
mod download;
mod error;
mod export;
mod extract;
mod jobs;
mod layers;
mod link_list;
mod links;
mod look_up;
mod new_job;
mod new_link;
mod openapi;
mod operations;
mod qr;
mod results;
mod slots;
mod stats;
mod submit;
mod webhooks;
mod workspaces;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use linkmill_model::Code;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use caller::KeyCache;
pub use slots::Slots;

use crate::app::{App, Service};
use crate::console;
use error::ApiError;

type Routes = OpenApiRouter<Arc<App>>;
type AppState = axum::extract::State<Arc<App>>;
type Answer<T> = Result<T, ApiError>;

fn operations_routes() -> Routes {
    Routes::new()
        .routes(routes!(operations::health))
        .routes(routes!(operations::readiness))
        .routes(routes!(operations::metrics))
}

/// Every route is added here with its description, so none can be missing from the OpenAPI file.
fn all_routes() -> Routes {
    Routes::new()
        .routes(routes!(new_link::create_link, link_list::list_links))
        .routes(routes!(new_link::shorten))
        .routes(routes!(new_link::shorten_url))
        .routes(routes!(links::get_link, links::edit_link, links::delete_link))
        .routes(routes!(qr::qr_code))
        .routes(routes!(export::export))
        .routes(routes!(look_up::get_long_url))
        .routes(routes!(look_up::look_up))
        .routes(routes!(look_up::robots))
        .routes(routes!(new_job::create_job, jobs::list_jobs))
        .routes(routes!(new_job::preview_file))
        .routes(routes!(jobs::get_job, jobs::delete_job))
        .routes(routes!(results::job_results))
        .routes(routes!(jobs::cancel_job))
        .routes(routes!(campaigns::list_campaigns, campaigns::create_campaign))
        .routes(routes!(campaigns::get_campaign, campaigns::edit_campaign, campaigns::delete_campaign))
        .routes(routes!(stats::link_stats))
        .routes(routes!(stats::campaign_stats))
        .routes(routes!(stats::workspace_stats))
        .routes(routes!(webhooks::list_endpoints, webhooks::create_endpoint))
        .routes(routes!(webhooks::get_endpoint, webhooks::edit_endpoint, webhooks::delete_endpoint))
        .routes(routes!(webhooks::rotate_endpoint_secret))
        .routes(routes!(webhooks::callback_secret))
        .routes(routes!(webhooks::rotate_callback_secret))
        .routes(routes!(deliveries::list_deliveries))
        .routes(routes!(deliveries::resend_delivery))
        .routes(routes!(api_keys::me))
        .routes(routes!(api_keys::list_keys, api_keys::create_key))
        .routes(routes!(api_keys::get_key, api_keys::revoke_key))
        .routes(routes!(domains::list_domains, domains::add_domain))
        .routes(routes!(domains::get_domain, domains::edit_domain, domains::remove_domain))
        .routes(routes!(workspaces::list_workspaces, workspaces::create_workspace))
        .routes(routes!(workspaces::get_workspace, workspaces::delete_workspace))
        .routes(routes!(blocklist::list_blocked_hosts, blocklist::block_host))
        .routes(routes!(blocklist::unblock_host))
        .routes(routes!(backup::backup))
        .routes(routes!(operations::list_dead_letters))
        .routes(routes!(operations::replay_dead_letters))
        .routes(routes!(openapi::openapi_file))
        .merge(operations_routes())
}

pub fn router(app: &Arc<App>) -> Router {
    let routes = match app.settings.service {
        Service::Operations => Router::from(operations_routes()),
        _ => Router::from(all_routes()).merge(console::routes()),
    };
    routes
        .fallback(async || ApiError::from(Code::NotFound.because("there is no such route on this server")))
        .method_not_allowed_fallback(async || {
            ApiError::from(Code::MethodNotAllowed.because("see the Allow header"))
        })
        .layer(from_fn_with_state(Arc::clone(app), layers::around_every_request))
        .with_state(Arc::clone(app))
}

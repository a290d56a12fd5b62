//! The HTTP API. A handler parses its request, makes one call to the engine, and renders the answer.
//!
//! A route's OpenAPI description is also its rule: [`auth::Auth`] enforces the scope and the query
//! options that it documents.

mod api_keys;
mod audit;
mod auth;
mod backup;
mod blocklist;
mod campaigns;
mod clicks;
mod cookies;
mod deliveries;
mod domains;
mod download;
mod export;
mod extract;
mod invitations;
mod jobs;
mod json_body;
mod links;
mod new_job;
mod new_link;
mod oidc;
mod operations;
mod qr;
mod recipients;
mod reports;
mod rules;
mod session;
mod state;
mod stats;
mod users;
mod webhooks;
mod workspaces;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::state::Api;

type Routes = OpenApiRouter<Arc<Api>>;

pub fn operations_routes() -> Routes {
    Routes::new()
        .routes(routes!(operations::health))
        .routes(routes!(operations::readiness))
        .routes(routes!(operations::metrics))
}

/// Every route is added here with its description, so none can be missing from the OpenAPI file.
pub fn all_routes() -> Routes {
    Routes::new()
        .routes(routes!(new_link::create_link, links::list_links))
        .routes(routes!(new_link::shorten))
        .routes(routes!(new_link::shorten_url))
        .routes(routes!(links::get_link, links::edit_link, links::delete_link))
        .routes(routes!(audit::link_history))
        .routes(routes!(qr::qr_code))
        .routes(routes!(export::export))
        .routes(routes!(new_job::create_job, jobs::list_jobs))
        .routes(routes!(new_job::preview_file))
        .routes(routes!(jobs::get_job, jobs::delete_job))
        .routes(routes!(jobs::job_results))
        .routes(routes!(jobs::cancel_job))
        .routes(routes!(campaigns::list_campaigns, campaigns::create_campaign))
        .routes(routes!(campaigns::get_campaign, campaigns::edit_campaign, campaigns::delete_campaign))
        .routes(routes!(stats::link_stats))
        .routes(routes!(stats::campaign_stats))
        .routes(routes!(stats::workspace_stats))
        .routes(routes!(reports::campaign_report))
        .routes(routes!(reports::workspace_report))
        .routes(routes!(clicks::click_feed))
        .routes(routes!(clicks::export_clicks))
        .routes(routes!(clicks::link_clicks))
        .routes(routes!(clicks::take_moved_clicks))
        .routes(routes!(recipients::add_conversions))
        .routes(routes!(recipients::get_recipient, recipients::erase_recipient))
        .routes(routes!(webhooks::list_endpoints, webhooks::create_endpoint))
        .routes(routes!(webhooks::get_endpoint, webhooks::edit_endpoint, webhooks::delete_endpoint))
        .routes(routes!(webhooks::rotate_endpoint_secret))
        .routes(routes!(webhooks::callback_secret))
        .routes(routes!(webhooks::rotate_callback_secret))
        .routes(routes!(deliveries::list_deliveries))
        .routes(routes!(deliveries::resend_delivery))
        .routes(routes!(session::sign_in, session::get_session, session::sign_out))
        .routes(routes!(session::change_password))
        .routes(routes!(session::sign_in_methods))
        .routes(routes!(oidc::begin))
        .routes(routes!(oidc::callback))
        .routes(routes!(users::list_users))
        .routes(routes!(users::get_user, users::edit_user, users::remove_user))
        .routes(routes!(users::create_password_link))
        .routes(routes!(invitations::list_invitations, invitations::create_invitation))
        .routes(routes!(invitations::withdraw_invitation))
        .routes(routes!(invitations::look_up_invitation))
        .routes(routes!(invitations::accept_invitation))
        .routes(routes!(audit::list_entries))
        .routes(routes!(api_keys::me))
        .routes(routes!(api_keys::list_keys, api_keys::create_key))
        .routes(routes!(api_keys::get_key, api_keys::revoke_key))
        .routes(routes!(domains::list_domains, domains::add_domain))
        .routes(routes!(domains::get_domain, domains::edit_domain, domains::remove_domain))
        .routes(routes!(domains::check_for_certificate))
        .routes(routes!(workspaces::list_workspaces, workspaces::create_workspace))
        .routes(routes!(workspaces::get_workspace, workspaces::delete_workspace))
        .routes(routes!(blocklist::list_blocked_hosts, blocklist::block_host))
        .routes(routes!(blocklist::unblock_host))
        .routes(routes!(backup::backup))
        .routes(routes!(operations::list_dead_letters))
        .routes(routes!(operations::replay_dead_letters))
        .routes(routes!(operations::openapi_file))
        .merge(operations_routes())
}

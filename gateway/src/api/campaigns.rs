use axum::Json;
use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use linkmill_model::api::{CampaignPatch, CampaignView, JobView, List, NewCampaign, PageQuery};

use super::auth::Auth;
use super::extract::{Paging, Segment, list};
use super::jobs::accepted;
use super::json_body::JsonBody;
use super::state::ApiState;
use crate::etags::{IfMatch, VersionedJson};
use crate::problem::Answer;

/// List campaigns
#[utoipa::path(
    get, path = "/api/v1/campaigns", tag = "Campaigns", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "By name.", body = List<CampaignView>))
)]
pub async fn list_campaigns(
    State(api): ApiState,
    Auth(caller): Auth,
    Paging(page): Paging,
) -> Answer<Json<List<CampaignView>>> {
    Ok(list(api.engine.campaigns().list(&caller, page).await?))
}

/// Make a campaign
///
/// Naming a campaign on a link or a job makes it too.
#[utoipa::path(
    post, path = "/api/v1/campaigns", tag = "Campaigns", security(("key" = ["write"])), request_body = NewCampaign,
    responses((status = 201, description = "The campaign, which may have existed.", body = CampaignView))
)]
pub async fn create_campaign(
    State(api): ApiState,
    Auth(caller): Auth,
    JsonBody(new, _): JsonBody<NewCampaign>,
) -> Answer<(StatusCode, Json<CampaignView>)> {
    Ok((StatusCode::CREATED, Json(api.engine.campaigns().create(&caller, &new.name).await?)))
}

/// Get a campaign
#[utoipa::path(
    get, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The campaign.", body = CampaignView))
)]
pub async fn get_campaign(
    State(api): ApiState,
    Auth(caller): Auth,
    Segment(name): Segment,
) -> Answer<VersionedJson<CampaignView>> {
    Ok(VersionedJson(api.engine.campaigns().get(&caller, &name).await?))
}

/// Pause, resume or expire a campaign
///
/// It takes effect on all its links within a second, however many they are.
#[utoipa::path(
    patch, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["write"])), params(IfMatch, ("name" = String, Path)),
    request_body = CampaignPatch, responses((status = 200, description = "The campaign after the change.", body = CampaignView))
)]
pub async fn edit_campaign(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    Segment(name): Segment,
    JsonBody(patch, _): JsonBody<CampaignPatch>,
) -> Answer<VersionedJson<CampaignView>> {
    Ok(VersionedJson(api.engine.campaigns().edit(&caller, &name, patch, &precondition).await?))
}

/// Delete a campaign, with its links
///
/// Its links answer 410 within a second. A job then deletes them, and frees the campaign's name.
#[utoipa::path(
    delete, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["write"])), params(IfMatch, ("name" = String, Path)),
    responses((status = 202, description = "The job.", body = JobView))
)]
pub async fn delete_campaign(
    State(api): ApiState,
    Auth(caller): Auth,
    IfMatch(precondition): IfMatch,
    Segment(name): Segment,
) -> Answer<Response> {
    Ok(accepted(api.engine.campaigns().begin_deletion(&caller, &name, &precondition).await?))
}

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use linkmill_model::api::{CampaignPatch, CampaignView, JobView, List, NewCampaign, PageQuery};
use linkmill_model::dates::{DateStyle, DayEdge};
use linkmill_model::{Campaign, CampaignName, Hold, Scope};
use linkmill_store::Page;

use super::caller::Caller;
use super::error::not_found;
use super::extract::{Body, Paging, Segment, list};
use super::{Answer, AppState, jobs, submit};
use crate::app::App;

async fn views(app: &App, caller: &Caller, campaigns: Vec<Campaign>) -> Answer<Vec<CampaignView>> {
    let scope = |campaign: &Campaign| Scope {
        workspace: caller.workspace.clone(),
        campaign: Some(campaign.name.clone()),
    };
    let totals = app.db.clicks().campaign_totals(&campaigns.iter().map(scope).collect::<Vec<_>>()).await?;
    Ok(campaigns
        .into_iter()
        .zip(totals)
        .map(|(campaign, (links, clicks))| CampaignView::new(campaign, links, clicks))
        .collect())
}

async fn view(app: &App, caller: &Caller, campaign: Campaign) -> Answer<Json<CampaignView>> {
    Ok(Json(views(app, caller, vec![campaign]).await?.swap_remove(0)))
}

/// List campaigns
#[utoipa::path(
    get, path = "/api/v1/campaigns", tag = "Campaigns", security(("key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "By name.", body = List<CampaignView>))
)]
pub async fn list_campaigns(
    State(app): AppState,
    caller: Caller,
    paging: Paging,
) -> Answer<Json<List<CampaignView>>> {
    let page = app.db.campaigns().list(&caller.workspace, paging.after, paging.limit).await?;
    Ok(list(Page { items: views(&app, &caller, page.items).await?, next: page.next }, |view| view))
}

/// Make a campaign
///
/// Naming a campaign on a link or a job makes it too.
#[utoipa::path(
    post, path = "/api/v1/campaigns", tag = "Campaigns", security(("key" = ["write"])), request_body = NewCampaign,
    responses((status = 201, description = "The campaign, which may have existed.", body = CampaignView))
)]
pub async fn create_campaign(
    State(app): AppState,
    caller: Caller,
    Body(new, _): Body<NewCampaign>,
) -> Answer<(StatusCode, Json<CampaignView>)> {
    let campaign = app.db.campaigns().create(&caller.workspace, CampaignName::parse(&new.name)?).await?;
    Ok((StatusCode::CREATED, view(&app, &caller, campaign).await?))
}

/// Get a campaign
#[utoipa::path(
    get, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["read"])), params(("name" = String, Path)),
    responses((status = 200, description = "The campaign.", body = CampaignView))
)]
pub async fn get_campaign(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<Json<CampaignView>> {
    view(&app, &caller, app.db.campaigns().get(&caller.scope(Some(&name))?).await?).await
}

/// Pause, resume or expire a campaign
///
/// It takes effect on all its links within a second, however many they are.
#[utoipa::path(
    patch, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["write"])), params(("name" = String, Path)),
    request_body = CampaignPatch, responses((status = 200, description = "The campaign after the change.", body = CampaignView))
)]
pub async fn edit_campaign(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
    Body(patch, _): Body<CampaignPatch>,
) -> Answer<Json<CampaignView>> {
    let parse = |text: String| DateStyle::default().parse("expiresAt", &text, DayEdge::End);
    let expires_at = patch.expires_at.map(|text| text.map(parse).transpose()).transpose()?;
    let change = |hold: &mut Hold| {
        hold.paused = patch.paused.unwrap_or(hold.paused);
        hold.expires_at = expires_at.unwrap_or(hold.expires_at);
    };
    let campaign = app.db.campaigns().change_hold(&caller.scope(Some(&name))?, change).await?;
    app.see_changes().await;
    view(&app, &caller, campaign).await
}

/// Delete a campaign, with its links
///
/// Its links answer 410 within a second. A job then deletes them, and frees the campaign's name.
#[utoipa::path(
    delete, path = "/api/v1/campaigns/{name}", tag = "Campaigns", security(("key" = ["write"])), params(("name" = String, Path)),
    responses((status = 202, description = "The job.", body = JobView))
)]
pub async fn delete_campaign(
    State(app): AppState,
    caller: Caller,
    Segment(name): Segment,
) -> Answer<Response> {
    let name = CampaignName::parse(&name).map_err(|_| not_found("campaign"))?;
    let job = app.db.jobs().begin_campaign_deletion(&caller.workspace, name).await?;
    submit::publish(&app, &job).await;
    app.see_changes().await;
    Ok(jobs::accepted(&app, &job))
}

//! Reading, changing and deleting one link.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use http::StatusCode;
use http::request::Parts;
use linkmill_model::api::{ClicksQuery, DomainQuery, LinkPatch, LinkView};
use linkmill_model::{Domain, Edit, Key, Link, LinkId, Time};
use linkmill_store::{Result, TotalsReader};

use super::caller::Caller;
use super::error::{ApiError, not_found};
use super::extract::{Body, Query, Segment};
use super::{Answer, AppState};
use crate::app::App;
use crate::redirect::hash_password;

/// The link that a route's path and `?domain=` name.
pub struct Named(pub LinkId);

impl FromRequestParts<Arc<App>> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Answer<Self> {
        let Segment(key) = Segment::from_request_parts(parts, app).await?;
        let Query(DomainQuery { domain }) = Query::from_request_parts(parts, app).await?;
        let domain = stored_domain(app, domain.as_deref().unwrap_or(""))?;
        Ok(Self(LinkId { domain, key: Key::parse(&key).map_err(|_| not_found("link"))? }))
    }
}

/// A domain as links store it, whoever owns it.
pub fn stored_domain(app: &App, named: &str) -> Answer<Domain> {
    let domain = if named.is_empty() { Domain::DEFAULT } else { Domain::parse(named)? };
    Ok(if domain == *app.directory.peek().site.host() { Domain::DEFAULT } else { domain })
}

pub async fn find(app: &App, caller: &Caller, id: &LinkId) -> Result<Link> {
    Ok(app
        .db
        .links()
        .get(id)
        .await?
        .filter(|link| link.belongs_to(&caller.workspace))
        .ok_or_else(|| not_found("link"))?)
}

/// With their clicks, if there is a reader for those.
pub async fn views(
    app: &App,
    links: Vec<(LinkId, Link)>,
    counts: Option<&mut TotalsReader>,
) -> Result<Vec<LinkView>> {
    let bare: Vec<_> = links.iter().map(|(_, link)| link).collect();
    let spent = app.db.links().spent(&bare).await?;
    let mut totals =
        if let Some(counts) = counts { counts.totals(&bare).await? } else { Vec::new() }.into_iter();
    let (directory, now) = (app.directory.peek(), Time::now());
    let view = |((id, link), spent): ((LinkId, Link), u64)| LinkView {
        clicks: totals.next().map(Into::into).unwrap_or_default(),
        ..LinkView::new(&id, link, &directory, spent, now)
    };
    Ok(links.into_iter().zip(spent).map(view).collect())
}

async fn view(app: &App, id: &LinkId, link: Link, with_clicks: bool) -> Result<LinkView> {
    let mut counts = with_clicks.then(|| TotalsReader::new(&app.db));
    Ok(views(app, vec![(id.clone(), link)], counts.as_mut()).await?.swap_remove(0))
}

pub async fn read(app: &App, caller: &Caller, id: &LinkId, with_clicks: bool) -> Result<LinkView> {
    view(app, id, find(app, caller, id).await?, with_clicks).await
}

/// Get a link
#[utoipa::path(
    get, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["read"])),
    params(("key" = String, Path, description = "A `/` in it is sent as `%2F`."), DomainQuery, ClicksQuery),
    responses((status = 200, description = "The link.", body = LinkView))
)]
pub async fn get_link(
    State(app): AppState,
    caller: Caller,
    Named(id): Named,
    Query(query): Query<ClicksQuery>,
) -> Answer<Json<LinkView>> {
    Ok(Json(read(&app, &caller, &id, query.clicks.unwrap_or(false)).await?))
}

/// Edit or pause a link
///
/// The change shows at once on this gateway, and within a second on every other. The link keeps its clicks.
#[utoipa::path(
    patch, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["write"])),
    params(("key" = String, Path), DomainQuery), request_body = LinkPatch,
    responses((status = 200, description = "The link after the change.", body = LinkView))
)]
pub async fn edit_link(
    State(app): AppState,
    caller: Caller,
    Named(id): Named,
    Body(mut patch, _): Body<LinkPatch>,
) -> Answer<Json<LinkView>> {
    let password = patch.password.take();
    let mut edit = Edit::new(patch)?;
    let directory = app.directory.fresh().await?;
    edit.destinations().try_for_each(|url| directory.check_destination(url))?;
    edit.password_hash = match password {
        Some(Some(password)) => Some(Some(hash_password(&app, &password).await?)),
        cleared_or_absent => cleared_or_absent,
    };
    let link = app.db.links().edit(&caller.workspace, &id, |link| edit.apply(link)).await?;
    app.see_change_to(&id).await;
    Ok(Json(view(&app, &id, link, false).await?))
}

/// Delete a link
///
/// It answers 410 from then on, and its key is never given out again.
#[utoipa::path(
    delete, path = "/api/v1/links/{key}", tag = "Links", security(("key" = ["write"])),
    params(("key" = String, Path), DomainQuery), responses((status = 204, description = "Deleted."))
)]
pub async fn delete_link(State(app): AppState, caller: Caller, Named(id): Named) -> Answer<StatusCode> {
    app.db.links().delete(&caller.workspace, &id).await?;
    app.see_change_to(&id).await;
    Ok(StatusCode::NO_CONTENT)
}

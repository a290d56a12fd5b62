//! Single clicks.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use linkmill_files::{output_extension, output_media_type};
use linkmill_model::api::{
    ClickExportQuery, ClickView, DomainQuery, Feed, FeedQuery, List, MovedBatchQuery, PageQuery,
};

use super::auth::Auth;
use super::download::download;
use super::extract::{NamedLink, Paging, list};
use super::json_body::SmallBody;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// Read the feed of clicks
///
/// Every visit to a link, refused ones too, in the order in which they were stored. Follow `nextCursor`, and you get
/// each exactly once. A cursor that would hide a gap is refused, with `cursor_expired` or `cursor_unknown`.
#[utoipa::path(
    get, path = "/api/v1/clicks", tag = "Clicks", security(("key" = ["read"])), params(FeedQuery),
    responses((status = 200, description = "The next clicks, which may be none.", body = Feed))
)]
pub async fn click_feed(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<FeedQuery>,
) -> Answer<Json<Feed>> {
    Ok(Json(api.engine.clicks().feed(&caller, &query).await?))
}

/// Export clicks
///
/// The same as the feed, for a range of time, as one file.
#[utoipa::path(
    get, path = "/api/v1/clicks/export", tag = "Clicks", security(("key" = ["read"])), params(ClickExportQuery),
    responses((status = 200, description = "JSON Lines of `Click`, or the same as columns.", content(("application/x-ndjson"), ("text/csv"))))
)]
pub async fn export_clicks(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<ClickExportQuery>,
) -> Answer<Response> {
    let permit = api.engine.permits().download(&caller.workspace).await?;
    let export = api.engine.clicks().export(&caller, query).await?;
    let name = format!("clicks.{}", output_extension(export.format));
    download(&api, permit, output_media_type(export.format), &name, async |pipe| {
        let is_abandoned = pipe.is_closed();
        export.write_to(pipe, is_abandoned).await
    })
    .await
}

/// List a link's visits
#[utoipa::path(
    get, path = "/api/v1/links/{key}/clicks", tag = "Clicks", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, PageQuery),
    responses((status = 200, description = "Newest first.", body = List<ClickView>))
)]
pub async fn link_clicks(
    State(api): ApiState,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
    Paging(page): Paging,
) -> Answer<Json<List<ClickView>>> {
    Ok(list(api.engine.clicks().of_link(&caller, &link, page).await?))
}

/// Take clicks from the store that this one was restored from
///
/// `linkmill move-clicks` calls it. A batch that comes twice counts once.
#[utoipa::path(
    post, path = "/api/v1/clicks/batches", tag = "Operations", security(("key" = ["operator"])), params(MovedBatchQuery),
    request_body(content(("application/octet-stream"))), responses((status = 204, description = "The batch is queued."))
)]
pub async fn take_moved_clicks(
    State(api): ApiState,
    _: Auth,
    Query(query): Query<MovedBatchQuery>,
    SmallBody(body): SmallBody,
) -> Answer<StatusCode> {
    api.engine.clicks().take_moved_batch(&query, body).await?;
    Ok(StatusCode::NO_CONTENT)
}

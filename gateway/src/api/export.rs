use axum::extract::State;
use axum::response::Response;
use linkmill_files::{output_extension, output_media_type};
use linkmill_model::api::{ExportContent, ExportQuery};

use super::auth::Auth;
use super::download::download;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// Export links with their clicks
///
/// Oldest first. An import reads the CSV and the JSON Lines back.
#[utoipa::path(
    get, path = "/api/v1/export", tag = "Links", security(("key" = ["read"])), params(ExportQuery),
    responses((
        status = 200, description = "JSON Lines of `Link`, the same as columns, or QR codes.",
        content(("application/x-ndjson"), ("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"), ("application/zip"))
    ))
)]
pub async fn export(
    State(api): ApiState,
    Auth(caller): Auth,
    Query(query): Query<ExportQuery>,
) -> Answer<Response> {
    let permit = api.engine.permits().download(&caller.workspace).await?;
    let export = api.engine.links().export(&caller, query).await?;
    let (media_type, name) = match export.content {
        ExportContent::Row(format) => {
            (output_media_type(format), format!("links.{}", output_extension(format)))
        }
        ExportContent::QrCode(_) => ("application/zip", "qr-codes.zip".to_owned()),
    };
    download(&api, permit, media_type, &name, async |pipe| {
        let is_abandoned = pipe.is_closed();
        export.write_to(pipe, is_abandoned).await
    })
    .await
}

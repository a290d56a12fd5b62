use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use linkmill_files::{USUAL_QR_PIXELS, qr_image};
use linkmill_model::Code;
use linkmill_model::api::{DomainQuery, QrFormat, QrQuery};
use linkmill_store::compute;

use super::auth::Auth;
use super::extract::NamedLink;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// Get a link's QR code
#[utoipa::path(
    get, path = "/api/v1/links/{key}/qr", tag = "Links", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, QrQuery),
    responses((status = 200, description = "The code of its short URL.", content(("image/svg+xml"), ("image/png"))))
)]
pub async fn qr_code(
    State(api): ApiState,
    Auth(caller): Auth,
    NamedLink(link): NamedLink,
    Query(query): Query<QrQuery>,
) -> Answer<Response> {
    let size = query.size.unwrap_or(USUAL_QR_PIXELS);
    if !(32..=4096).contains(&size) {
        return Err(Code::InvalidField.because("size must be from 32 to 4096").with_field("size").into());
    }
    let short_url = api.engine.links().short_url(&caller, &link).await?;
    let format = query.format.unwrap_or_default();
    let media_type = match format {
        QrFormat::Svg => "image/svg+xml",
        QrFormat::Png => "image/png",
    };
    let image = compute(size as usize / 32, || qr_image(&short_url, format, size))?;
    Ok(([(CONTENT_TYPE, media_type)], image).into_response())
}

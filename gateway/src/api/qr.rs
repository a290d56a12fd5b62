use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use linkmill_model::Code;
use linkmill_model::api::{DomainQuery, QrFormat, QrQuery};
use linkmill_store::compute;
use qrcode::render::svg;
use qrcode::{Color, QrCode};

use super::caller::Caller;
use super::extract::Query;
use super::links::{Named, find};
use super::{Answer, AppState};

/// The blank margin that scanners need, in modules.
const QUIET_ZONE: usize = 4;

/// Get a link's QR code
#[utoipa::path(
    get, path = "/api/v1/links/{key}/qr", tag = "Links", security(("key" = ["read"])),
    params(("key" = String, Path), DomainQuery, QrQuery),
    responses((status = 200, description = "The code of its short URL.", content(("image/svg+xml"), ("image/png"))))
)]
pub async fn qr_code(
    State(app): AppState,
    caller: Caller,
    Named(id): Named,
    Query(query): Query<QrQuery>,
) -> Answer<Response> {
    let size = Some(query.size.unwrap_or(512)).filter(|size| (32..=4096).contains(size));
    let size = size.ok_or_else(|| Code::InvalidField.because("size must be from 32 to 4096"))?;
    find(&app, &caller, &id).await?;
    let failed =
        |error: &dyn std::error::Error| Code::Internal.because(format!("no QR code could be made: {error}"));
    let code = QrCode::new(app.directory.peek().site.short_url(&id)).map_err(|error| failed(&error))?;
    Ok(match query.format.unwrap_or_default() {
        QrFormat::Svg => (
            [(CONTENT_TYPE, "image/svg+xml")],
            code.render::<svg::Color>().min_dimensions(size, size).build(),
        )
            .into_response(),
        QrFormat::Png => {
            let image = compute(size as usize / 32, || png_of(&code, size as usize))
                .map_err(|error| failed(&error))?;
            ([(CONTENT_TYPE, "image/png")], image).into_response()
        }
    })
}

/// One bit a pixel, and a whole number of pixels a module.
fn png_of(code: &QrCode, least_size: usize) -> Result<Vec<u8>, png::EncodingError> {
    let modules = code.width() + 2 * QUIET_ZONE;
    let scale = least_size.div_ceil(modules);
    let size = modules * scale;
    let inside = |module: usize| module.checked_sub(QUIET_ZONE).filter(|module| *module < code.width());
    let mut pixels = Vec::new();
    for y in 0..modules {
        let is_light = |x: usize| inside(x / scale).zip(inside(y)).is_none_or(|at| code[at] == Color::Light);
        let byte = |start: usize| (start..start + 8).fold(0, |byte, x| byte << 1 | u8::from(is_light(x)));
        pixels.extend((0..size).step_by(8).map(byte).collect::<Vec<_>>().repeat(scale));
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size as u32, size as u32);
    encoder.set_depth(png::BitDepth::One);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

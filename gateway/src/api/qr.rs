use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use linkmill_model::Code;
use linkmill_model::api::{DomainQuery, QrFormat, QrQuery};
use linkmill_store::compute;
use qrcode::Color;
use qrcode::QrCode;
use qrcode::render::svg;

use super::auth::Auth;
use super::extract::NamedLink;
use super::state::ApiState;
use crate::problem::Answer;
use crate::query::Query;

/// The blank margin that scanners need, in modules.
const QUIET_ZONE: usize = 4;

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
    let size = query.size.unwrap_or(512);
    if !(32..=4096).contains(&size) {
        return Err(Code::InvalidField.because("size must be from 32 to 4096").with_field("size").into());
    }
    let short_url = api.engine.links().short_url(&caller, &link).await?;
    let image = render(&short_url, query.format.unwrap_or_default(), size);
    Ok(image.map_err(|error| Code::Internal.because(format!("no QR code could be made: {error}")))?)
}

fn render(short_url: &str, format: QrFormat, size: u32) -> Result<Response, Box<dyn std::error::Error>> {
    let code = QrCode::new(short_url)?;
    Ok(match format {
        QrFormat::Svg => {
            let image = code.render::<svg::Color>().min_dimensions(size, size).build();
            ([(CONTENT_TYPE, "image/svg+xml")], image).into_response()
        }
        QrFormat::Png => {
            let image = compute(size as usize / 32, || png_of(&code, size as usize))?;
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

use std::io::Cursor;

use serde_json::json;

use super::text;
use crate::support::*;

fn decode(size: usize, is_dark: impl Fn(usize, usize) -> bool) -> String {
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(size, size, is_dark);
    image.detect_grids()[0].decode().unwrap().1
}

fn read_png(file: &[u8]) -> (usize, String) {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let size = reader.next_frame(&mut pixels).unwrap().width as usize;
    (size, decode(size, |x, y| pixels[y * size + x] < 128))
}

/// Its last path is the dark one, made of squares, each of which begins `M x y h side`.
fn read_svg(file: &str) -> (usize, String) {
    let attribute =
        |name: &str| file.split(&format!(" {name}=\"")).last().unwrap().split('"').next().unwrap();
    let size: usize = attribute("width").parse().unwrap();
    let mut dark = vec![false; size * size];
    for square in attribute("d").split('M').skip(1) {
        let mut numbers = square.split([' ', 'h', 'v']).map(|number| number.parse::<usize>().unwrap());
        let [x, y, side] = [(); 3].map(|()| numbers.next().unwrap());
        (y..y + side).for_each(|row| dark[row * size + x..][..side].fill(true));
    }
    (size, decode(size, |x, y| dark[y * size + x]))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_decoder_reads_the_short_url_from_both_kinds_of_code() {
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    api.post("/domains", json!({"name": "go.test"})).await.is(201);
    for (key, domain, in_path) in [("sale", "short.test", "sale"), ("café/🍋", "go.test", "café%2F🍋")]
    {
        api.link(json!({"longUrl": url_of(1), "key": key, "domain": domain})).await;
        let link = api.get(&format!("/links/{in_path}?domain={domain}")).await.is(200);
        let path = format!("/links/{in_path}/qr?domain={domain}&size=200");
        let (svg, png) = (api.get(&path).await, api.get(&format!("{path}&format=png")).await);
        assert_eq!([svg.header("content-type"), png.header("content-type")], ["image/svg+xml", "image/png"]);
        service.cli_text(&["links", "qr", text(&link["shortUrl"]), "-o", "code.png"]).await;
        let saved = std::fs::read(service.dir().join("code.png")).unwrap();
        for (size, content) in [read_svg(&svg.text()), read_png(&png.body), read_png(&saved)] {
            assert_eq!(content, link["shortUrl"]);
            assert!(size >= 200);
        }
    }
    api.get("/links/unknown/qr").await.is_problem(404, "not_found");
    api.get("/links/sale/qr?size=100000").await.is_problem(422, "invalid_field");
}

use std::io::{Cursor, Read};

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

on_both!(a_campaigns_codes_come_as_one_zip_file_named_by_ref_or_key);

async fn a_campaigns_codes_come_as_one_zip_file_named_by_ref_or_key(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let rows = ["c-1,a", "C-1,b", "../up,c", ",d/e"].map(|row| format!("{row},{}\n", url_of(1)));
    api.run("campaign=spring&shareLinks=true", format!("ref,custom_key,url\n{}", rows.concat())).await;
    api.link(json!({"longUrl": url_of(2)})).await;

    service.cli_text(&["export", "--campaign", "spring", "--format", "qr-png", "-o", "codes.zip"]).await;
    let of_png = std::fs::read(service.dir().join("codes.zip")).unwrap();
    let of_svg = api.get("/export?campaign=spring&format=qr-svg").await.body.to_vec();
    for (file, extension) in [(of_png, "png"), (of_svg, "svg")] {
        let mut zip = zip::ZipArchive::new(Cursor::new(file)).unwrap();
        assert_eq!(zip.len(), 4);
        for (name, key) in [("c-1", "a"), ("C-1~b", "b"), ("_.._up", "c"), ("d_e", "d/e")] {
            let mut image = Vec::new();
            zip.by_name(&format!("{name}.{extension}")).unwrap().read_to_end(&mut image).unwrap();
            let read =
                if extension == "png" { read_png(&image) } else { read_svg(str::from_utf8(&image).unwrap()) };
            assert_eq!(read.1, format!("{BASE_URL}/{key}"));
        }
    }
}

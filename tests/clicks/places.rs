//! Where visitors are, and what is kept of that. Their addresses are only ever text in a header.

use std::fs;
use std::process::Command;

use linkmill_files::BackupReader;
use serde_json::json;
use tempfile::NamedTempFile;

use super::{BEHIND_A_PROXY, counted, shares, visit_with};
use crate::support::*;

on_both!(a_country_comes_from_a_trusted_proxy_or_a_file_and_no_address_is_kept);

const GERMAN: &str = "198.51.100.77";
const BRAZILIAN: &str = "203.0.113.99";

/// A MaxMind-format file in which 192.0.0.0/5 is in Germany, and 200.0.0.0/5 in Brazil.
fn geoip_file() -> NamedTempFile {
    const NODES: u8 = 5;
    let string = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |entries: &[(&str, Vec<u8>)]| -> Vec<u8> {
        let pairs = entries.iter().flat_map(|(name, value)| [string(name), value.clone()].concat());
        [0xe0 | entries.len() as u8].into_iter().chain(pairs).collect()
    };
    let [germany, brazil] = ["DE", "BR"].map(|code| map(&[("country", map(&[("iso_code", string(code))]))]));
    // A node has a record for each next bit: another node, NODES for nothing, or a place in the data.
    let data = NODES + 16;
    let tree =
        [NODES, 1, NODES, 2, 3, NODES, 4, NODES, data, data + germany.len() as u8].map(|to| [0, 0, to]);
    let metadata = map(&[
        ("node_count", vec![0xc1, NODES]),
        ("record_size", vec![0xa1, 24]),
        ("ip_version", vec![0xa1, 4]),
        ("binary_format_major_version", vec![0xa1, 2]),
        ("binary_format_minor_version", vec![0xa0]),
        ("build_epoch", vec![0x01, 0x02, 1]),
        ("database_type", string("Test")),
        ("languages", vec![0x00, 0x04]),
        ("description", map(&[])),
    ]);
    let file = NamedTempFile::new().unwrap();
    let parts: [&[u8]; _] =
        [tree.as_flattened(), &[0; 16], &germany, &brazil, b"\xab\xcd\xefMaxMind.com", &metadata];
    fs::write(&file, parts.concat()).unwrap();
    file
}

/// Makes six visits, and gives their countries.
async fn countries(setup: Setup, proxies: (&str, &str)) -> (Service, String) {
    let file = geoip_file();
    let settings = [
        proxies,
        ("LINKMILL_GEOIP_FILE", file.path().to_str().unwrap()),
        ("LINKMILL_COUNTRY_HEADER", "CF-IPCountry"),
        ("LINKMILL_LOG", "linkmill=trace"),
    ];
    let service = Service::with(setup, &settings).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1)})).await;
    let forged = format!("{BRAZILIAN}, {GERMAN}");
    for (address, country) in
        [(GERMAN, ""), (&forged, ""), (GERMAN, "XX"), (BRAZILIAN, ""), (BRAZILIAN, "fr"), (GERMAN, "FR")]
    {
        visit_with(&api, &key, &[("x-forwarded-for", address), ("cf-ipcountry", country)]).await.is(302);
    }
    visit_with(&api, "unknown", &[("x-forwarded-for", GERMAN)]).await.is(404);
    counted(&api, "/stats", 6, 0).await;
    let stats = counted(&api, &format!("/links/{key}/stats"), 6, 0).await;
    (service, shares(&stats["countries"]))
}

async fn a_country_comes_from_a_trusted_proxy_or_a_file_and_no_address_is_kept(setup: Setup) {
    let (service, countries) = countries(setup, BEHIND_A_PROXY).await;
    assert_eq!(countries, "DE 3, FR 2, BR 1");

    let backup = service.api().get("/backup").await.body;
    let stored: Vec<u8> = BackupReader::new(&backup[..])
        .unwrap()
        .flat_map(|item| <[_; 2]>::from(item.unwrap()).concat())
        .collect();
    let is_stored = |bytes: &[u8]| stored.windows(bytes.len()).any(|window| window == bytes);
    let is_on_disk =
        |text: &str| Command::new("grep").args(["-rqF", text]).arg(service.dir()).status().unwrap().success();
    assert!(is_stored(b"example.com") && is_on_disk("short.test"), "the search finds nothing at all");
    for address in [GERMAN, BRAZILIAN] {
        let octets = address.parse::<std::net::Ipv4Addr>().unwrap().octets();
        assert!(!is_stored(address.as_bytes()) && !is_stored(&octets) && !is_on_disk(address));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn headers_from_a_peer_that_is_no_trusted_proxy_are_not_believed() {
    let (_, countries) = countries(Setup::Embedded, ("LINKMILL_TRUSTED_PROXIES", "127.0.0.2")).await;
    assert_eq!(countries, "(unknown) 6");
}

use std::fs;

use serde_json::{Value, json};

use super::{case, column, table};
use crate::clicks::{counted, visit_with};
use crate::links::{comes_to, has, text};
use crate::support::*;

on_both!(
    other_shorteners_links_keep_their_keys_and_importing_twice_changes_nothing,
    a_links_two_keys_are_one_link_and_a_second_import_brings_its_clicks_up_to_date,
    equal_rows_with_two_keys_are_one_link_in_whichever_chunks_they_are,
    links_of_two_old_hosts_are_never_merged,
    no_link_comes_back_open_from_an_export
);

const DUB: &str = "Short link,Destination URL,Clicks,Created at,Tags,Archived,Password\n\
    https://dub.sh/launch,https://example.com/launch,3,2024-05-01T10:00:00.000Z,\"a, b\",false,\n\
    https://dub.sh/shelved,https://example.com/shelved,0,2024-05-01T10:00:00.000Z,,true,\n";
const REBRANDLY: &str = "id,createdAt,shortUrl,domain,slashtag,destination\n\
    9f,2019-03-04T05:06:07.000Z,rebrand.ly/promo,rebrand.ly,promo,https://example.com/promo\n";

async fn other_shorteners_links_keep_their_keys_and_importing_twice_changes_nothing(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    api.post("/domains", json!({"name": "s.example"})).await.is(201);
    fs::write(service.dir().join("dub.csv"), DUB).unwrap();
    fs::write(service.dir().join("rebrandly.csv"), REBRANDLY).unwrap();
    let files = [
        case("import-bitly.csv"),
        case("import-shlink.csv"),
        case("import-yourls.csv"),
        "dub.csv".into(),
        "rebrandly.csv".into(),
    ];
    let mut exports = Vec::new();
    for status in ["created", "existing"] {
        for file in &files {
            let results = table(service.cli_text(&["import", file, "--campaign", "moved"]).await.as_bytes());
            assert_eq!(results[1][results[1].len() - 2], status, "{results:?}");
        }
        has(
            &counted(&api, "/campaigns/moved/stats", 41 + 12 + 7 + 3, 0).await,
            json!({"links": 6, "clickedLinks": 4}),
        );
        exports.push(api.get("/export").await.lines());
    }
    assert_eq!(exports[0], exports[1]);

    for (path, wanted) in [
        ("spring-sale?", json!({"title": "Spring", "createdAt": "2020-10-26T17:20:40Z", "clicks": 41})),
        ("3xQabc1?", json!({"longUrl": "https://example.com/spring", "clicks": 41})),
        ("docs%2Fstart?domain=s.example&", json!({"tags": ["docs", "public"], "clicks": 12})),
        ("launch?", json!({"tags": ["a", "b"], "status": "active"})),
        ("shelved?", json!({"status": "active"})),
        ("promo?", json!({"createdAt": "2019-03-04T05:06:07Z"})),
    ] {
        has(&api.get(&format!("/links/{path}clicks=true")).await.is(200), wanted);
    }
    assert_eq!(other.location("3xQabc1").await, other.location("spring-sale").await);
    assert_eq!(
        visit_with(&other, "docs/start", &[("host", "s.example")]).await.header("location"),
        "https://example.com/start"
    );
    other.location("Ab1").await;
    counted(&api, "/links/Ab1/stats", 8, 0).await;
    has(&counted(&api, "/campaigns/moved/stats", 63 + 4, 0).await, json!({"clickedLinks": 4}));

    let clashing = DUB
        .replace("example.com/launch", "example.com/other")
        .replace("shelved,", "locked,")
        .replace("true,", "false,hunter2");
    let (job, rows) = api.run("mode=import&campaign=moved", clashing).await;
    assert_eq!(
        [&rows[0]["error"]["code"], &rows[1]["error"]["code"]],
        ["key_taken", "restriction_not_carried"]
    );
    assert!(!api.results(&job, "format=csv").await.text().contains("hunter2"));
    assert_eq!(api.location("launch").await, "https://example.com/launch");
}

async fn a_links_two_keys_are_one_link_and_a_second_import_brings_its_clicks_up_to_date(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    api.link(json!({"longUrl": url_of(9), "key": "taken"})).await;
    let export = |clicks: u64| {
        let (sale, lost) = (url_of(1), url_of(2));
        format!(
            "Bitlink,Custom Bitlink,Long URL,Clicks\nbit.ly/3a,bit.ly/sale,{sale},{clicks}\nbit.ly/3b,bit.ly/taken,{lost},0\n"
        )
    };
    let (_, rows) = api.run("mode=import&campaign=moved", export(41)).await;
    has(&rows[1], json!({"status": "created", "key": "3b"}));
    assert!(text(&rows[1]["warning"]["message"]).contains("\"taken\" is taken"), "{}", rows[1]);
    assert_eq!([other.location("sale").await, other.location("3a").await], [url_of(1), url_of(1)]);
    counted(&api, "/links/sale/stats", 43, 0).await;

    for (clicks, status) in [(50, "updated"), (50, "existing"), (45, "existing")] {
        assert_eq!(api.run("mode=import&campaign=moved", export(clicks)).await.1[0]["status"], status);
        has(&counted(&api, "/campaigns/moved/stats", 52, 0).await, json!({"links": 2, "clickedLinks": 1}));
        counted(&api, "/links/3a/stats", 52, 0).await;
    }
    let (own, _) = api.run("mode=import", api.get("/export?format=csv").await.body).await;
    has(&own, json!({"existing": 3}));
    counted(&api, "/stats", 52, 0).await;

    has(&api.patch("/links/3a", json!({"longUrl": url_of(3)})).await.is(200), json!({"longUrl": url_of(3)}));
    comes_to(&other, "sale", 302, &url_of(3)).await;
    api.delete("/links/3a").await.is(204);
    comes_to(&other, "sale", 410, "").await;
    has(&api.get("/campaigns/moved").await.is(200), json!({"links": 1}));
    assert_eq!(api.all("/links?campaign=moved").await.len(), 1);
}

async fn equal_rows_with_two_keys_are_one_link_in_whichever_chunks_they_are(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let rows =
        String::from_iter((0..100).map(|row| format!("bit.ly/g{row},bit.ly/c{row},{},3\n", url_of(row))));
    let file = format!("Bitlink,Custom Bitlink,Long URL,Clicks\n{}", rows.repeat(40));
    let (job, _) = api.run("mode=import", file.clone()).await;
    has(&job, json!({"created": 100, "existing": 3900, "warnings": []}));
    counted(&api, "/stats", 300, 0).await;

    api.delete("/links/g0").await.is(204);
    let (_, results) = api.run("mode=import", file).await;
    assert!(text(&results[0]["error"]["message"]).contains("was deleted"), "{}", results[0]);
}

async fn links_of_two_old_hosts_are_never_merged(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let export = format!(
        "Link,Custom Link,Destination URL,Engagements,Status\nbit.ly/m1,a.test/promo,{0},100,Active\n\
         bit.ly/m2,b.test/promo,{0},40,Deleted\na.test/one,,{0},4,Active\nb.test/one,,{0},30,Active\n",
        url_of(1)
    );
    let (_, rows) = api.run("mode=import", export.clone()).await;
    assert_eq!([&rows[1]["warning"]["code"], &rows[3]["error"]["code"]], ["key_not_imported", "key_taken"]);
    api.visit("m2").await.is(410);
    counted(&api, "/stats", 144, 0).await;

    let (_, rows) =
        api.run("mode=import", export.replace(",40,", ",140,").replace("100,Active", "100,Deleted")).await;
    has(&rows[0]["warning"], json!({"code": "still_redirects"}));
    counted(&api, "/links/promo/stats", 100, 0).await;
    counted(&api, "/links/m2/stats", 140, 0).await;
}

async fn no_link_comes_back_open_from_an_export(setup: Setup) {
    let old = Service::start(Setup::Embedded).await;
    let api = old.api();
    let rich = json!({
        "title": "=SUM(A1)", "tags": ["a,b", "c"], "ref": "007", "campaign": "spring", "expiresAt": "2040-01-01T00:00:00Z",
        "forwardQuery": true, "redirectStatus": 307, "cacheSeconds": 60, "fallbackUrl": url_of(2), "utmSource": "sms",
        "rules": [{"country": "DE", "longUrl": url_of(3)}],
    });
    let links = [
        ("rich", rich, 307),
        ("paused", json!({}), 410),
        ("halted", json!({"campaign": "halted"}), 410),
        ("over", json!({"campaign": "over"}), 410),
        ("early", json!({"notBefore": "2040-01-01"}), 404),
        ("used-up", json!({"maxClicks": 1}), 410),
        ("one-left", json!({"maxClicks": 2}), 302),
        ("protected", json!({"password": "sesame"}), 404),
    ];
    for (key, mut fields, _) in links.clone() {
        (fields["key"], fields["longUrl"]) = (json!(key), json!(url_of(1)));
        api.link(fields).await;
    }
    api.patch("/links/paused", json!({"paused": true})).await.is(200);
    api.patch("/campaigns/halted", json!({"paused": true})).await.is(200);
    api.patch("/campaigns/over", json!({"expiresAt": "2020-01-01"})).await.is(200);
    for key in ["used-up", "one-left"] {
        api.location(key).await;
        counted(&api, &format!("/links/{key}/stats"), 1, 0).await;
    }
    let mut original: Value = api.get("/links/rich").await.is(200);
    // Dates are read to the second.
    original["createdAt"] = json!(format!("{}Z", &text(&original["createdAt"])[..19]));
    original["updatedAt"] = original["createdAt"].clone();

    // Each format goes to a domain of its own, and so to keys that are free.
    let new = Service::with(setup, &[("LINKMILL_BASE_URL", "https://new.test")]).await;
    for format in ["csv", "jsonl", "xlsx"] {
        let (file, domain) = (old.dir().join(format!("links.{format}")), format!("{format}.test"));
        let file = file.to_str().unwrap();
        old.cli_text(&["export", "-o", file]).await;
        new.api().post("/domains", json!({"name": domain})).await.is(201);
        let output = new.cli(&["import", file, "--domain", &domain, "--format", "csv"]).await;
        let results = table(&output.stdout);
        let errors: Vec<_> =
            column(&results, "error").into_iter().filter(|error| !error.is_empty()).collect();
        assert!(
            errors.len() == 1 && errors[0].starts_with("restriction_not_carried"),
            "{format}: {errors:?}"
        );
        assert_eq!(output.status.code(), Some(3));

        for (key, status) in links.iter().map(|(key, _, status)| (*key, *status)).chain([("one-left", 410)]) {
            assert_eq!(
                visit_with(&new.api(), key, &[("host", &domain)]).await.status,
                status,
                "{key} from {format}"
            );
        }
        let mut copy = new.api().get(&format!("/links/rich?domain={domain}")).await.is(200);
        assert_eq!(text(&copy["shortUrl"]), format!("https://{domain}/rich"));
        (copy["shortUrl"], copy["domain"]) = (original["shortUrl"].clone(), original["domain"].clone());
        assert_eq!(copy, original, "{format}");
    }
}

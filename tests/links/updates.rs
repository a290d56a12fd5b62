use std::fs;

use serde_json::json;

use super::{comes_to, has, text};
use crate::clicks::counted;
use crate::files::{column, table};
use crate::support::*;
use crate::teams::workspace;

on_both!(
    a_corrected_results_file_updates_its_links_and_keeps_their_clicks,
    an_update_matches_by_key_and_never_creates
);

async fn a_corrected_results_file_updates_its_links_and_keeps_their_clicks(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let (job, rows) = api.run("campaign=spring", campaign_file(1100).replace("offer", "ofer")).await;
    let key = text(&rows[0]["key"]);
    api.location(key).await;
    other.location(key).await;

    let corrected = api.results(&job, "format=csv").await.text().replace("ofer", "offer");
    fs::write(service.dir().join("out.csv"), corrected).unwrap();
    let results = table(service.cli_text(&["update", "out.csv"]).await.as_bytes());
    assert_eq!(column(&results, "status"), ["updated"; 1100]);
    assert_eq!(api.location(key).await, url_of(1));
    has(&counted(&api, "/campaigns/spring/stats", 3, 0).await, json!({"links": 1100}));
    counted(&api, &format!("/links/{key}/stats"), 3, 0).await;
    comes_to(&other, key, 302, &url_of(1)).await;
    other.check_redirects(rows.iter().zip((1..).map(url_of)).step_by(50)).await;
}

async fn an_update_matches_by_key_and_never_creates(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    for key in ["a", "b", "c", "gone"] {
        api.link(json!({"longUrl": url_of(1), "key": key, "expiresAt": "2040-01-01T00:00:00Z"})).await;
    }
    api.delete("/links/gone").await.is(204);
    let theirs = workspace(&api, "sales").await.link(json!({"longUrl": url_of(1)})).await;
    let new = url_of(2);
    let file = format!(
        "key,url,expires_at\na,{new},\nb,,2020-01-01\nc,,never\nc,nonsense,\ngone,{new},\nunknown,{new},\n{theirs},{new},\n"
    );
    let (job, rows) = api.run("mode=update", file).await;
    has(&job, json!({"updated": 3, "failed": 4, "created": 0}));
    let codes: Vec<_> = rows[3..].iter().map(|row| text(&row["error"]["code"])).collect();
    assert_eq!(codes, ["url_invalid", "link_not_found", "link_not_found", "link_not_found"]);
    has(&api.get("/links/a").await.is(200), json!({"longUrl": new, "expiresAt": "2040-01-01T00:00:00Z"}));
    has(&api.get("/links/c").await.is(200), json!({"longUrl": url_of(1), "expiresAt": null}));
    for (key, status) in [("b", 410), ("gone", 410), ("unknown", 404)] {
        api.visit(key).await.is(status);
    }
    assert_eq!(api.location(&theirs).await, url_of(1));
}

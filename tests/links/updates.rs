use std::fs;

use serde_json::json;

use super::{comes_to, has, text};
use crate::clicks::counted;
use crate::files::{column, table};
use crate::support::*;
use crate::teams::workspace;

on_both!(
    a_corrected_results_file_updates_its_links_and_keeps_their_clicks,
    an_update_matches_by_key_and_never_creates,
    an_old_file_undoes_no_later_edit_unless_it_is_asked_to,
    an_untouched_export_changes_nothing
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

async fn an_old_file_undoes_no_later_edit_unless_it_is_asked_to(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file = format!("url,expires_at,title\n{},2039-12-31,Dr\n{},2039-12-31,Ms\n", url_of(1), url_of(2));
    let (job, rows) = api.run("timeZone=Asia/Tokyo&ignoreColumn=title", file).await;
    let link = format!("/links/{}", text(&rows[0]["key"]));
    api.patch(&link, json!({"expiresAt": "2050-01-01T00:00:00Z"})).await.is(200);
    let corrected = api.results(&job, "format=csv").await.text().replace(&url_of(1), &url_of(9));

    let preview =
        api.request(reqwest::Method::POST, "/jobs/preview?mode=update").header("content-type", "text/csv");
    let shown = Reply::from(preview.body(corrected.replace(text(&rows[1]["key"]), "none"))).await.is(200);
    assert_eq!(shown["results"][0]["links"][0]["fields"], json!({"longUrl": url_of(9)}));
    assert_eq!(
        [&shown["warnings"][0]["code"], &shown["failures"][0]["error"]["code"]],
        ["later_edit_kept", "link_not_found"]
    );

    let (update, rows) = api.run("mode=update", corrected.clone()).await;
    has(&update, json!({"updated": 1, "unchanged": 1}));
    has(&rows[0]["warning"], json!({"code": "later_edit_kept"}));
    let wanted = json!({"longUrl": url_of(9), "expiresAt": "2050-01-01T00:00:00Z", "title": null});
    has(&api.get(&link).await.is(200), wanted);

    let (update, _) = api.run("mode=update&undoEdits=true", corrected).await;
    has(&update, json!({"updated": 1, "warnings": []}));
    has(&api.get(&link).await.is(200), json!({"expiresAt": "2039-12-31T15:00:00Z"}));

    let file =
        format!("short_url,fallback_url,utm_source\n{},{},sms\n", text(&rows[0]["shortUrl"]), url_of(3));
    api.run("mode=update", file).await;
    has(&api.get(&link).await.is(200), json!({"fallbackUrl": url_of(3), "utmSource": "sms"}));
}

async fn an_untouched_export_changes_nothing(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let rich = json!({
        "longUrl": url_of(1), "title": "=A1", "tags": ["a,b", "c"], "ref": "007", "campaign": "spring", "maxClicks": 9,
        "notBefore": "2020-01-01T01:02:03Z", "rules": [{"country": "DE", "longUrl": url_of(3)}], "password": "sesame",
    });
    let key = api.link(rich).await;
    api.link(json!({"longUrl": url_of(2)})).await;
    api.patch("/campaigns/spring", json!({"expiresAt": "2040-01-01", "paused": true})).await.is(200);
    for format in ["csv", "jsonl", "xlsx"] {
        let file = format!("links.{format}");
        service.cli_text(&["export", "-o", &file]).await;
        api.patch(&format!("/links/{key}"), json!({"title": format})).await.is(200);
        let before = api.get("/export").await.lines();
        service.cli_text(&["update", &file, "-o", "out.csv"]).await;
        has(&api.all("/jobs?").await[0], json!({"kind": "update", "unchanged": 2}));
        assert_eq!(api.get("/export").await.lines(), before, "{format}");
    }

    let export = table(&api.get("/export?format=csv&campaign=spring").await.body);
    api.patch(&format!("/links/{key}"), json!({"longUrl": url_of(7)})).await.is(200);
    let first_columns = String::from_iter(export.iter().map(|row| row[..4].join(",") + "\n"));
    has(&api.run("mode=update", first_columns).await.1[0]["warning"], json!({"code": "later_edit_kept"}));
}

//! Results that are corrected and sent again.

use serde_json::{Value, json};

use super::query;
use crate::links::{has, text};
use crate::support::*;
use crate::teams::workspace;

on_both!(
    a_corrected_file_keeps_its_links_with_like_and_gets_no_others_unasked,
    an_existing_link_is_not_reported_as_having_the_rows_title
);

const CUSTOMERS: &str = "id,name\n1,Ann\n2,\n3,Cy\n";

fn short_urls(rows: &[Value]) -> [&Value; 2] {
    [&rows[0]["shortUrl"], &rows[2]["shortUrl"]]
}

async fn a_corrected_file_keeps_its_links_with_like_and_gets_no_others_unasked(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let to = query(&[("to", "https://example.com/?n={name}")]);
    // Without a ref, links with a limit are never shared, so only the rows' short URLs can keep them.
    let (first, made) = api.run(&format!("{to}&campaign=w02&maxClicks=5&utmSource=sms"), CUSTOMERS).await;
    let results = api.results(&first, "format=csv&dialect=input").await.text();
    let (corrected, like) = (results.replace("\n2,,", "\n2,Bo,"), format!("like={}", text(&first["id"])));

    let refusal =
        Reply::from(api.upload(&to, "text/csv", corrected.clone())).await.is_problem(422, "has_short_url");
    assert!([&like, "mode=update", "newLinks"].iter().all(|way| refusal.contains(way)), "{refusal}");

    let (second, rows) = api.run(&like, corrected.clone()).await;
    has(&second, json!({"existing": 2, "created": 1, "options": first["options"]}));
    assert_eq!(short_urls(&rows), short_urls(&made));
    assert_eq!(api.location(text(&rows[1]["key"])).await, "https://example.com/?n=Bo&utm_source=sms");

    let (third, rows) = api.run(&like, results.replace("Cy", "Di")).await;
    has(&rows[2]["error"], json!({"code": "has_short_url"}));
    assert!(api.results(&third, "format=csv").await.text().contains(text(&made[2]["shortUrl"])));

    let (fourth, _) = api.run(&format!("{like}&campaign=w03&newLinks=true"), corrected.clone()).await;
    has(&fourth, json!({"created": 3}));
    has(&api.get("/campaigns/w02").await.is(200), json!({"links": 3}));

    let theirs = workspace(&api, "sales").await.upload(&like, "text/csv", corrected);
    assert!(Reply::from(theirs).await.is_problem(422, "invalid_field").contains("not in this workspace"));
}

async fn an_existing_link_is_not_reported_as_having_the_rows_title(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let file = |title: &str| format!("url,title\n{},{title}\n{},Same\n", url_of(1), url_of(2));
    api.run("", file("Old")).await;
    let (job, rows) = api.run("", file("New")).await;
    has(&job, json!({"existing": 2}));
    assert_eq!([&job["warnings"][0]["code"], &rows[0]["warning"]["code"]], ["title_or_tags_differ"; 2]);
    assert!(rows[1]["warning"].is_null());

    let (update, _) = api.run("mode=update", api.results(&job, "format=csv").await.body).await;
    has(&update, json!({"updated": 1, "unchanged": 1}));
    has(&api.get(&format!("/links/{}", text(&rows[0]["key"]))).await.is(200), json!({"title": "New"}));
}

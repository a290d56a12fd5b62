//! Reports, and the conversions in them.

use serde_json::{Value, json};

use super::{ANDROID, LAPTOP, counted, feed, members, visit_with};
use crate::files::query;
use crate::links::{has, in_seconds, text};
use crate::support::*;

on_both!(
    a_report_counts_links_and_recipients_as_they_are_now,
    a_recipient_keeps_their_side_and_their_purchase_counts_once_for_their_last_click,
);

/// The total and then each item, as `name clicks clicked/links clicked/recipients conversions`.
async fn report(api: &Client, path: &str) -> Vec<String> {
    let report = api.get(path).await.is(200);
    let line = |item: &Value| {
        let [clicks, clicked, links, reached, recipients, conversions] =
            ["clicks", "clickedLinks", "links", "clickedRecipients", "recipients", "conversions"]
                .map(|name| &item[name]);
        let name = item["name"].as_str().unwrap_or("-").trim_start_matches(BASE_URL);
        format!("{name} {clicks} {clicked}/{links} {reached}/{recipients} {conversions}")
    };
    [&report["total"]].into_iter().chain(report["items"].as_array().unwrap()).map(line).collect()
}

async fn a_report_counts_links_and_recipients_as_they_are_now(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let options = query(&[
        ("campaign", "mail"),
        ("refColumn", "id"),
        ("tagColumn", "store"),
        ("tags", "april"),
        ("to", "hero=https://shop.example/hero"),
        ("to", "stop=https://shop.example/stop"),
    ]);
    let (_, rows) = api.run(&options, "id,store\nann,York\nbob,York\ncy,Hull\ndi,Hull\n").await;
    let key = |row: usize, label: &str| text(&rows[row]["links"][label]["key"]);
    let other = api.link(json!({"longUrl": url_of(1), "campaign": "sms", "ref": "ann"})).await;
    api.link(json!({"longUrl": url_of(2)})).await;
    for visited in [key(0, "hero"), key(0, "hero"), key(0, "stop"), key(2, "hero"), &other] {
        api.location(visited).await;
    }
    visit_with(&api, key(1, "hero"), &[("user-agent", "curl/8")]).await;
    counted(&api, "/stats", 5, 1).await;

    let of_mail =
        async |query: &str| report(&service.other_api(), &format!("/campaigns/mail/report?{query}")).await;
    let total = "mail 4 3/8 2/4 0";
    assert_eq!(of_mail("by=label").await, [total, "hero 3 2/4 2/4 0", "stop 1 1/4 1/4 0"]);
    assert_eq!(
        of_mail("by=tag&tagPrefix=store:").await,
        [total, "store:York 3 2/4 1/2 0", "store:Hull 1 1/4 1/2 0"]
    );
    assert_eq!(of_mail("by=link&limit=1").await, [total.into(), format!("/{} 2 1/1 1/1 0", key(0, "hero"))]);
    assert_eq!(
        of_mail(&format!("by=tag&limit=1&from={}", in_seconds(2))).await,
        ["mail 0 0/8 0/4 0", "april 0 0/8 0/4 0"]
    );
    let by_campaign = ["- 5 4/10 2/4 0", total, "sms 1 1/1 1/1 0", "- 0 0/1 0/0 0"];
    assert_eq!(report(&api, "/report").await, by_campaign);
    assert!(
        service.cli_text(&["report", "--campaign", "mail", "--by", "label"]).await.contains("2 of 4 (50.0%)")
    );

    api.patch(&format!("/links/{}", key(2, "hero")), json!({"tags": ["store:York"], "ref": "bob"}))
        .await
        .is(200);
    api.delete(&format!("/links/{}", key(0, "stop"))).await.is(204);
    let update = format!("short_url,tags\n{BASE_URL}/{},store:Bath\n", key(3, "stop"));
    has(&api.run("mode=update", update).await.0, json!({"updated": 1}));
    let by_store = ["store:York 3 2/4 2/2 0", "store:Bath 0 0/1 0/1 0", "store:Hull 0 0/2 0/2 0"];
    assert_eq!(of_mail("by=tag&tagPrefix=store:").await, [&["mail 4 2/7 2/4 0"], &by_store[..]].concat());
    assert_eq!(report(&api, "/report?by=tag&tagPrefix=store:").await[1..], by_store);
    assert_eq!(members(&api.all("/links?tag=store:Bath").await, "key"), [key(3, "stop")]);
    assert_eq!(api.all("/links?ref=bob").await.len(), 3);
    has(&api.get("/campaigns/mail/stats").await.is(200), json!({"clicks": 4, "clickedLinks": 2, "links": 7}));
    api.get("/campaigns/mail/report?by=label&tagPrefix=a").await.is_problem(422, "invalid_field");
    api.get("/campaigns/none/report").await.is_problem(404, "not_found");
}

async fn a_recipient_keeps_their_side_and_their_purchase_counts_once_for_their_last_click(setup: Setup) {
    const RECIPIENTS: usize = 40;
    let service = Service::start(setup).await;
    let api = service.api();
    let sides = json!([{"split": [{"longUrl": url_of(1), "weight": 1}, {"name": "new", "longUrl": url_of(2), "weight": 1}]}]);
    let file: String = (0..RECIPIENTS).map(|row| format!("c-{row},{}\n", url_of(0))).collect();
    let (_, rows) = api
        .run(&query(&[("campaign", "test"), ("rules", &sides.to_string())]), format!("ref,url\n{file}"))
        .await;
    let mut on_new = Vec::new();
    for row in &rows {
        let side_on = async |agent| {
            visit_with(&api, text(&row["key"]), &[("user-agent", agent)]).await.header("location").to_owned()
        };
        let side = side_on(ANDROID).await;
        assert_eq!(side_on(LAPTOP).await, side);
        on_new.extend((side == url_of(2)).then_some(row));
    }
    let later = api.link(json!({"longUrl": url_of(3), "campaign": "later", "ref": on_new[1]["ref"]})).await;
    api.location(&later).await;

    // These clicks are not counted yet.
    let orders = json!({"items": [
        {"id": "1", "ref": on_new[0]["ref"], "amount": 4990, "currency": "eur"},
        {"id": "2", "shortUrl": on_new[0]["shortUrl"], "amount": 10, "currency": "EUR"},
        {"id": "2", "ref": on_new[0]["ref"], "amount": 77, "currency": "EUR"},
        {"id": "3", "shortUrl": on_new[1]["shortUrl"], "amount": 500, "currency": "JPY"},
        {"id": "4", "ref": on_new[0]["ref"], "time": in_seconds(-3600)},
        {"id": "5", "ref": "a stranger"},
    ]});
    assert_eq!(api.post("/conversions", orders.clone()).await.is(200), json!({"created": 5, "existing": 1}));
    assert_eq!(
        service.other_api().post("/conversions", orders).await.is(200),
        json!({"created": 0, "existing": 6})
    );
    let bad =
        json!({"items": [{"id": "6", "ref": "c-1"}, {"id": "7", "shortUrl": "https://short.test/none"}]});
    assert_eq!(api.post("/conversions", bad).await.is(422)["field"], "items[1].shortUrl");
    let clicks = feed(&api, "", 2 * RECIPIENTS + 1).await;

    let (new, old) = (on_new.len(), RECIPIENTS - on_new.len());
    let mut by_variant = report(&api, "/campaigns/test/report?by=variant").await;
    by_variant.sort();
    let line = |name, people: usize, orders| {
        format!("{name} {} {people}/{people} {people}/{people} {orders}", 2 * people)
    };
    assert_eq!(by_variant, [line("a", old, 0), line("new", new, 2), line("test", RECIPIENTS, 2)]);
    let all = api.get("/report?by=campaign").await.is(200);
    has(&all["total"], json!({"conversions": 3, "revenue": {"EUR": 5000, "JPY": 500}}));
    has(&all["items"][1], json!({"name": "later", "conversions": 1, "revenue": {"JPY": 500}}));

    let buyer = api.get(&format!("/recipients/{}", text(&on_new[0]["ref"]))).await.is(200);
    let last_click = text(&clicks.iter().rfind(|click| click["ref"] == on_new[0]["ref"]).unwrap()["id"]);
    assert_eq!(members(buyer["conversions"].as_array().unwrap(), "click"), ["null", last_click, last_click]);
    std::fs::write(
        service.dir().join("orders.csv"),
        "\u{feff}id,ref,amount,currency\r\n5,x,,\r\n8, a stranger ,5,EUR\r\n",
    )
    .unwrap();
    service.cli_text(&["conversions", "send", "orders.csv"]).await;
    let stranger = api.get("/recipients/a%20stranger").await.is(200);
    assert_eq!(members(stranger["conversions"].as_array().unwrap(), "id"), ["5", "8"]);
}

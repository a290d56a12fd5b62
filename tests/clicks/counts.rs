use futures_util::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;

use super::{counted, visit_with};
use crate::links::{has, text};
use crate::support::*;
use crate::teams::workspace;

on_both!(
    visits_to_every_gateway_add_up_exactly_for_links_campaigns_and_workspaces,
    bots_and_prefetches_are_redirected_and_counted_apart_and_head_not_at_all,
    a_clean_stop_loses_no_click,
    endless_referrers_are_cut_short_and_keep_their_sum,
);

async fn visits_to_every_gateway_add_up_exactly_for_links_campaigns_and_workspaces(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, gateways) = (service.api(), [service.api(), service.other_api()]);
    let (_, rows) = api.run("campaign=spring", campaign_file(40)).await;
    let lone = api.link(json!({"longUrl": url_of(1)})).await;
    let sales = workspace(&api, "sales").await;
    let theirs = sales.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await;

    // A second round shows that a link that is clicked again is not a second clicked link.
    for round in 1..=2 {
        let keys =
            (0..500).map(|visit| text(&rows[visit % 10]["key"])).chain([lone.as_str(), &theirs, &theirs]);
        let visit = async |(number, key): (usize, &str)| drop(gateways[number / 10 % 2].location(key).await);
        stream::iter(keys.enumerate()).for_each_concurrent(16, visit).await;
        let campaign = counted(&api, "/campaigns/spring/stats", 500 * round, 0).await;
        has(&campaign, json!({"links": 40, "clickedLinks": 10, "clickRate": 0.25}));
        counted(&api, "/stats", 501 * round, 0).await;
        counted(&sales, "/campaigns/spring/stats", 2 * round, 0).await;
        for (index, row) in rows.iter().enumerate().take(12) {
            let clicks = if index < 10 { 50 * round } else { 0 };
            counted(&gateways[1], &format!("/links/{}/stats", text(&row["key"])), clicks, 0).await;
        }
    }
    has(&api.all("/campaigns?").await[0], json!({"links": 40, "clickedLinks": 10, "clicks": 1000}));
}

async fn bots_and_prefetches_are_redirected_and_counted_apart_and_head_not_at_all(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let previewed = api.link(json!({"longUrl": url_of(1), "campaign": "spring", "ref": "a"})).await;
    let clicked = api.link(json!({"longUrl": url_of(1), "campaign": "spring", "ref": "b"})).await;
    let head = api.plain(Method::HEAD, &format!("/{previewed}")).header("user-agent", PHONE);
    Reply::from(head).await.is(302);
    let bots = [
        ("user-agent", "curl/8.5.0"),
        ("user-agent", ""),
        ("user-agent", "WhatsApp/2.23.20.0 A"),
        ("user-agent", "Mozilla/5.0 (compatible; bingbot/2.0)"),
        (
            "user-agent",
            "Mozilla/5.0 (Macintosh) Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
        ),
        ("sec-purpose", "prefetch;prerender"),
        ("x-purpose", "preview"),
    ];
    for header in bots {
        assert_eq!(visit_with(&api, &previewed, &[header]).await.header("location"), url_of(1));
    }
    visit_with(&api, &clicked, &[("user-agent", &format!("{PHONE} Instagram 339.0.3.12.91"))]).await.is(302);
    api.location(&format!("api/v1/get-long-url/{clicked}")).await;
    api.location(&format!("lookup?shortUrl={clicked}")).await;

    has(&counted(&api, "/campaigns/spring/stats", 3, 7).await, json!({"clickedLinks": 1}));
    let stats = counted(&api, &format!("/links/{previewed}/stats"), 0, 7).await;
    has(&stats, json!({"firstClickAt": null, "devices": [], "referrers": []}));
}

async fn a_clean_stop_loses_no_click(setup: Setup) {
    let mut service = Service::start(setup).await;
    let key = service.api().link(json!({"longUrl": url_of(1)})).await;
    for _ in 0..100 {
        service.api().location(&key).await;
    }
    assert!(service.processes[0].stop().await.success());
    service.processes[0].restart().await;
    counted(&service.api(), &format!("/links/{key}/stats"), 100, 0).await;
    counted(&service.api(), "/stats", 100, 0).await;
}

async fn endless_referrers_are_cut_short_and_keep_their_sum(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1)})).await;
    let referrer = |visit: usize| match visit % 10 {
        0 => "https://news.example/".to_owned(),
        1 => format!("https://{}{visit}.example/", "long".repeat(500)),
        _ => format!("https://spam-{visit}.example/"),
    };
    let visit = async |visit| drop(visit_with(&api, &key, &[("referer", &referrer(visit))]).await.is(302));
    stream::iter(0..1000).for_each_concurrent(8, visit).await;
    for path in [format!("/links/{key}/stats"), "/stats".into()] {
        let stats = counted(&api, &path, 1000, 0).await;
        let referrers = stats["referrers"].as_array().unwrap();
        assert!(referrers.len() <= 100 && referrers.iter().all(|share| text(&share["name"]).len() <= 255));
        assert_eq!(referrers.iter().map(|share| share["clicks"].as_u64().unwrap()).sum::<u64>(), 1000);
        assert!(referrers.contains(&json!({"name": "news.example", "clicks": 100})), "{referrers:?}");
    }
}

//! The feed, and its export.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{BEHIND_A_PROXY, LAPTOP, counted, feed, members, visit_with};
use crate::files::{column, table};
use crate::links::{comes_to, has, in_seconds, text};
use crate::support::*;

on_both!(
    a_campaign_does_not_have_the_clicks_of_a_deleted_one_of_its_name,
    every_visit_is_in_the_feed_with_its_outcome_and_only_redirects_count,
    a_reader_gets_each_click_once_while_workers_die_and_can_narrow_the_feed,
    the_command_line_follows_the_feed_and_goes_on_where_it_stopped,
);

async fn every_visit_is_in_the_feed_with_its_outcome_and_only_redirects_count(setup: Setup) {
    let service = Service::with(setup, &[BEHIND_A_PROXY, ("LINKMILL_COUNTRY_HEADER", "x-country")]).await;
    let api = service.api();
    let rules = json!([{"name": "=desk", "device": "desktop", "longUrl": url_of(2)}]);
    let links = [
        json!({"key": "plain", "ref": "ann", "label": "hero", "campaign": "spring", "rules": rules}),
        json!({"key": "paused"}),
        json!({"key": "fallback", "fallbackUrl": url_of(3)}),
        json!({"key": "scheduled", "notBefore": in_seconds(3600)}),
        json!({"key": "once", "maxClicks": 1}),
        json!({"key": "secret", "password": "open sesame"}),
        json!({"key": "deleted", "ref": "bob"}),
    ];
    for mut link in links {
        link["longUrl"] = url_of(1).into();
        api.link(link).await;
    }
    for key in ["paused", "fallback"] {
        api.patch(&format!("/links/{key}"), json!({"paused": true})).await.is(200);
    }
    api.delete("/links/deleted").await.is(204);

    let headers =
        [("user-agent", LAPTOP), ("x-country", "DE"), ("referer", "https://mail.example/inbox/ann")];
    visit_with(&api, "plain", &headers).await.is(302);
    visit_with(&api, "once", &[("user-agent", "curl/8")]).await;
    Reply::from(api.plain(Method::HEAD, "/plain")).await;
    for key in ["paused", "fallback", "scheduled", "once", "once", "secret", "deleted", "unknown"] {
        api.visit(key).await;
    }
    Reply::from(api.plain(Method::POST, "/secret").body("password=wrong")).await;

    let clicks = feed(&service.other_api(), "", 10).await;
    let outcomes = "redirected withheld paused fallback scheduled redirected used_up password_asked deleted wrong_password";
    assert_eq!(members(&clicks, "outcome").join(" "), outcomes);
    let mut first = clicks[0].clone();
    assert!(first["id"].take().is_string() && first["time"].take().is_string());
    assert_eq!(
        first,
        json!({
            "id": null, "time": null, "shortUrl": "https://short.test/plain", "key": "plain", "domain": "short.test",
            "campaign": "spring", "ref": "ann", "label": "hero", "variant": "=desk", "outcome": "redirected", "bot": false,
            "country": "DE", "device": "desktop", "browser": "Firefox", "os": "Windows", "referrer": "mail.example",
        })
    );
    has(&clicks[1], json!({"bot": true, "browser": null}));
    has(&clicks[8], json!({"key": "deleted", "ref": null}));
    counted(&api, "/stats", 2, 1).await;

    api.patch("/links/plain", json!({"ref": "ann-2"})).await.is(200);
    has(&feed(&api, "ref=ann-2", 1).await[0], json!({"id": clicks[0]["id"], "ref": "ann-2"}));
    assert_eq!(feed(&api, "ref=ann", 0).await.len(), 0);
    let of_once = api.all("/links/once/clicks?limit=1").await;
    assert_eq!(members(&of_once, "outcome"), ["used_up", "redirected", "withheld"]);

    let export = async |query: &str| api.get(&format!("/clicks/export?{query}")).await;
    assert_eq!(export("").await.lines(), feed(&api, "", 10).await);
    let csv = table(export("format=csv&campaign=spring").await.text().as_bytes());
    assert_eq!([column(&csv, "ref"), column(&csv, "variant")], [["ann-2"], ["'=desk"]]);
    assert_eq!(export(&format!("format=csv&from={}", in_seconds(5))).await.text().lines().count(), 1);
    assert_eq!(export(&format!("to={}", in_seconds(-600))).await.text(), "");
    export("format=xlsx").await.is_problem(422, "invalid_field");
    api.get("/clicks?cursor=nonsense").await.is_problem(422, "invalid_field");
    api.get("/clicks?cursor=0000000000000001-3").await.is_problem(409, "cursor_unknown");
}

async fn a_reader_gets_each_click_once_while_workers_die_and_can_narrow_the_feed(setup: Setup) {
    // More than a log's tail holds, so that the links' index is used.
    const LINKS: usize = 1500;
    let mut service = Service::start(setup).await;
    let api = service.api();
    let file: String =
        (0..LINKS).map(|row| format!("{},c-{},w{}\n", url_of(row), row / 2, row % 2)).collect();
    let (_, rows) = api.run("", format!("url,ref,campaign\n{file}")).await;
    let (mut read, mut cursor) = (Vec::new(), String::new());
    for round in 1..=4 {
        let (api, other) = (service.api(), service.other_api());
        let visit_all = async |(gateway, rows): (&Client, &[Value])| {
            for row in rows {
                gateway.location(text(&row["key"])).await;
            }
        };
        join_all([&api, &other].into_iter().cycle().zip(rows.chunks(200)).map(visit_all)).await;
        if setup == Setup::Cluster {
            service.processes[2 + round % 2].restart().await;
        }
        while read.len() < round * LINKS {
            let page = api.get(&format!("/clicks?limit=700&wait=30&cursor={cursor}")).await.is(200);
            assert_ne!(page["items"], json!([]), "clicks are missing");
            read.extend(page["items"].as_array().unwrap().iter().cloned());
            cursor = text(&page["nextCursor"]).to_owned();
        }
    }
    assert_eq!(
        api.get(&format!("/clicks?wait=1&cursor={cursor}")).await.is(200),
        json!({"items": [], "nextCursor": cursor})
    );
    assert_eq!(api.get("/clicks?cursor=now").await.is(200)["nextCursor"], cursor);
    assert_eq!([read.len(), BTreeSet::from_iter(members(&read, "id")).len()], [4 * LINKS; 2]);

    let key = text(&rows[7]["key"]);
    for (name, value, count) in [("key", key, 4), ("ref", "c-3", 8), ("campaign", "w1", 2 * LINKS)] {
        let expected: Vec<_> = read.iter().filter(|click| click[name] == value).cloned().collect();
        assert_eq!(expected.len(), count);
        assert_eq!(feed(&api, &format!("{name}={value}"), 0).await, expected);
        let rest = feed(&api, &format!("{name}={value}&cursor={}", text(&expected[1]["id"])), 0).await;
        assert_eq!(rest, expected[2..]);
    }
    for misspelt in ["/clicks?campaign=wl", "/clicks/export?campaign=wl"] {
        assert!(api.get(misspelt).await.is_problem(404, "not_found").contains("campaign"));
    }
    counted(&api, &format!("/links/{key}/stats"), 4, 0).await;
    has(&counted(&api, "/campaigns/w1/stats", 2 * LINKS as u64, 0).await, json!({"clickedLinks": LINKS / 2}));
}

async fn the_command_line_follows_the_feed_and_goes_on_where_it_stopped(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    for key in ["first", "second", "third"] {
        api.link(json!({"longUrl": url_of(1), "key": key})).await;
    }
    let keys_in =
        |lines: &str| members(&Vec::from_iter(lines.lines().map(|line| line.parse().unwrap())), "key");
    let mut follower = service.command(&["clicks", "--follow", "--cursor-file", "place"]);
    let mut follower = follower.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for key in ["first", "second"] {
        comes_to(&api, key, 302, &url_of(1)).await;
        let line =
            tokio::time::timeout(Duration::from_secs(30), lines.next_line()).await.unwrap().unwrap().unwrap();
        assert_eq!(keys_in(&line), [key]);
    }
    signal(follower.id().unwrap(), "TERM");
    follower.wait().await.unwrap();

    api.location("third").await;
    feed(&api, "", 3).await;
    assert_eq!(keys_in(&service.cli_text(&["clicks", "--cursor-file", "place"]).await), ["third"]);
    assert_eq!(service.cli_text(&["clicks", "--cursor-file", "place"]).await, "");
    assert_eq!(
        keys_in(&service.cli_text(&["clicks", "--key", "https://short.test/second"]).await),
        ["second"]
    );
    service.cli_text(&["clicks", "-o", "all.csv"]).await;
    assert_eq!(
        column(&table(&std::fs::read(service.dir().join("all.csv")).unwrap()), "key"),
        ["first", "second", "third"]
    );
}

async fn a_campaign_does_not_have_the_clicks_of_a_deleted_one_of_its_name(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let make_and_visit = async |key: &str| {
        api.link(json!({"longUrl": url_of(0), "key": key, "campaign": "spring"})).await;
        visit_with(&api, key, &[("user-agent", LAPTOP)]).await;
        counted(&api, "/campaigns/spring/stats", 1, 0).await;
    };
    let keys_in_feed_and_export = async || {
        let export = table(api.get("/clicks/export?format=csv&campaign=spring").await.text().as_bytes());
        json!([members(&feed(&api, "campaign=spring", 0).await, "key"), column(&export, "key")])
    };
    make_and_visit("old").await;
    api.ended(&api.delete("/campaigns/spring").await.is(202)).await;
    assert_eq!(keys_in_feed_and_export().await, json!([["old"], ["old"]]));
    make_and_visit("new").await;
    assert_eq!(keys_in_feed_and_export().await, json!([["new"], ["new"]]));
}

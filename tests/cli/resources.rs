use serde_json::json;

use super::{exits_with, json_of, words};
use crate::links::{has, text};
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn links_and_campaigns_are_managed_from_the_command_line() {
    let service = Service::start(Setup::Embedded).await;
    let (api, run) = (service.api(), async |line: &str| service.cli_text(&words(line)).await);
    let line = "links create https://example.com/a --key café/1 --campaign spring --tags a,b --max-clicks 5 --forward-query";
    let short_url = run(line).await.trim().to_owned();
    let wanted =
        json!({"key": "café/1", "tags": ["a", "b"], "maxClicks": 5, "forwardQuery": true, "clicks": 0});
    has(&json_of(&service, &format!("links get {short_url}")).await, wanted);
    let mut edited =
        json_of(&service, "links edit café/1 --long-url https://example.com/b --clear maxClicks").await;
    has(
        &edited,
        json!({"longUrl": "https://example.com/b", "maxClicks": null, "tags": ["a", "b"], "forwardQuery": true}),
    );
    for (line, status) in [
        ("links pause café/1", 410),
        ("links resume café/1 --domain short.test", 302),
        ("campaigns pause spring", 410),
        ("campaigns resume spring", 302),
        ("campaigns expire spring", 410),
        ("campaigns expire spring --at never", 302),
        ("blocklist add example.com", 410),
        ("blocklist remove example.com", 302),
    ] {
        run(line).await;
        assert_eq!(api.visit(&short_url).await.status, status, "{line}");
    }

    edited["updatedAt"] = api.get("/links/café%2F1").await.is(200)["updatedAt"].take();
    let newer = api.link(json!({"longUrl": url_of(1)})).await;
    let page = service.cli(&words("links list --limit 1")).await;
    let cursor = exits_with(0, &page).trim().rsplit(' ').next().unwrap().to_owned();
    assert!(String::from_utf8_lossy(&page.stdout).contains(&newer));
    for filter in [&format!("--cursor {cursor}"), "--tag a", "--search CAFÉ", "--campaign spring"] {
        assert_eq!(
            json_of(&service, &format!("links list {filter}")).await["items"],
            json!([edited]),
            "{filter}"
        );
    }
    assert!(run("campaigns").await.contains("spring"));
    run("campaigns delete spring").await;
    run(&format!("links delete {BASE_URL}/{newer}?fbclid=x")).await;
    assert_eq!(json_of(&service, "links").await, json!({"items": [], "nextCursor": null}));
}

#[tokio::test(flavor = "multi_thread")]
async fn teams_and_webhooks_are_managed_from_the_command_line() {
    let (service, receiver) = (Service::start(Setup::Embedded).await, Receiver::start().await);
    let run = async |line: &str| service.cli_text(&words(line)).await;
    run("workspaces create sales").await;
    run("domains add go.test --workspace sales").await;
    has(
        &json_of(&service, "domains root go.test https://example.com/").await,
        json!({"rootUrl": "https://example.com/"}),
    );
    let key = run("keys create CRM --workspace sales --scopes admin --links-per-day 5").await;
    let as_sales = |line: &str| format!("{line} --api-key {}", key.trim());
    let endpoint =
        json_of(&service, &as_sales(&format!("webhooks add {} --events job.completed", receiver.url))).await;
    assert!(
        run(&as_sales("shorten https://example.com/ --domain go.test")).await.starts_with("https://go.test/")
    );

    let hook = receiver.wait_for(1).await.remove(0);
    assert!(
        hook.is_signed_with(&endpoint["secret"])
            && run(&as_sales("webhooks deliveries")).await.contains(hook.id())
    );
    let rotated = json_of(&service, &as_sales(&format!("webhooks rotate {}", text(&endpoint["id"])))).await;
    run(&as_sales(&format!("webhooks resend {}", hook.id()))).await;
    assert!(receiver.wait_for(2).await[1].is_signed_with(&rotated["secret"]));

    let listed = json_of(&service, "keys list --workspace sales").await["items"][0].take();
    has(&listed, json!({"name": "CRM", "linksPerDay": 5, "key": null}));
    assert!(exits_with(1, &service.cli(&words(&as_sales("backup all.backup"))).await).contains("admin key"));
    run(&format!("keys revoke {} --workspace sales", text(&listed["id"]))).await;
    assert!(exits_with(1, &service.cli(&words(&as_sales("links"))).await).contains("revoked"));
}

#[tokio::test]
async fn a_key_that_looks_like_a_short_url_is_taken_as_a_key() {
    let service = Service::start(Setup::Embedded).await;
    for (key, row) in [("sale", 1), ("short.test/sale", 2)] {
        service.cli_text(&["links", "create", &url_of(row), "--key", key]).await;
    }
    for (name, row) in [("short.test/sale", 2), ("https://short.test/sale", 1)] {
        assert!(service.cli_text(&["links", "get", name]).await.contains(&url_of(row)), "{name}");
    }
}

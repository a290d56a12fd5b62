//! Which host serves which keys, and what else a domain serves.

use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use super::workspace;
use crate::clicks::visit_with;
use crate::links::{has, text};
use crate::support::*;

on_both!(
    no_change_of_the_base_url_alters_a_link_that_was_sent,
    a_domain_can_change_hands_only_before_its_first_link,
    a_domain_is_the_same_with_www_and_never_serves_the_console,
    a_domain_has_its_own_prefix_and_app_link_files,
    only_the_listed_origins_may_call_the_api_from_a_page,
);

async fn location_on(api: &Client, host: &str, key: &str) -> String {
    visit_with(api, key, &[("host", host)]).await.header("location").to_owned()
}

async fn no_change_of_the_base_url_alters_a_link_that_was_sent(setup: Setup) {
    let (dir, settings) = (TempDir::new().unwrap(), setup.settings(&[]));
    let start_on = async |host: &str| {
        let mut settings = settings.clone();
        settings.insert("LINKMILL_BASE_URL".into(), format!("https://{host}"));
        Process::try_start(dir.path(), settings).await.map(|process| (Client::new(&process.url), process))
    };
    let (api, process) = start_on("old.test").await.unwrap();
    for name in ["go.test", "new.test"] {
        api.post("/domains", json!({"name": name})).await.is(201);
    }
    api.link(json!({"longUrl": url_of(1), "key": "promo"})).await;
    api.link(json!({"longUrl": url_of(2), "key": "promo", "domain": "go.test"})).await;
    drop(process);

    let (_, log) = start_on("go.test").await.err().unwrap();
    assert!(log.contains("go.test cannot be the base URL's host") && log.contains("old.test"), "{log}");

    let (api, _process) = start_on("new.test").await.unwrap();
    for (host, row) in [("old.test", 1), ("new.test", 1), ("go.test", 2)] {
        assert_eq!(location_on(&api, host, "promo").await, url_of(row));
    }
    let why = api.post("/domains", json!({"name": "old.test"})).await.is_problem(409, "already_exists");
    assert!(why.contains("was the base URL's host"), "{why}");
    let update = format!("short_url,url\nhttps://old.test/promo,{}\n", url_of(3));
    has(&api.run("mode=update", update).await.1[0], json!({"shortUrl": "https://new.test/promo"}));
}

async fn a_domain_can_change_hands_only_before_its_first_link(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let (sales, support) = (workspace(&api, "sales").await, workspace(&api, "support").await);
    let add_to = async |owner| api.post("/domains", json!({"name": "go.test", "workspace": owner})).await;
    add_to("sales").await.is(201);
    sales.post("/links", json!({"longUrl": "nonsense", "domain": "go.test"})).await.is(422);
    sales.delete("/domains/go.test").await.is(204);
    api.link(json!({"longUrl": url_of(2), "key": "a"})).await;
    visit_with(&api, "a", &[("host", "go.test")]).await.is(410);

    add_to("support").await.is(201);
    support.link(json!({"longUrl": url_of(1), "key": "a", "domain": "go.test"})).await;
    support.delete("/links/a?domain=go.test").await.is(204);
    for _ in 0..2 {
        support.delete("/domains/go.test").await.is(204);
        add_to("sales").await.is_problem(409, "already_exists");
        add_to("support").await.is(201);
    }
}

async fn a_domain_is_the_same_with_www_and_never_serves_the_console(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    api.post("/domains", json!({"name": "go.test"})).await.is(201);
    api.link(json!({"longUrl": url_of(1), "key": "promo"})).await;
    api.link(json!({"longUrl": url_of(2), "key": "promo", "domain": "go.test"})).await;
    for (host, row) in [("www.go.test", 2), ("www.short.test", 1)] {
        assert_eq!(location_on(&service.other_api(), host, "promo").await, url_of(row));
    }
    for host in ["go.test", "www.go.test"] {
        for path in ["", "console", "console/", "console/main.js"] {
            visit_with(&api, path, &[("host", host)]).await.is(404);
        }
    }
    api.visit("console").await.is(200);
    api.post("/domains", json!({"name": "www.go.test"})).await.is(201);
    visit_with(&api, "promo", &[("host", "www.go.test")]).await.is(404);
    api.delete("/domains/www.go.test").await.is(204);
    assert_eq!(location_on(&api, "www.go.test", "promo").await, url_of(2));
}

async fn a_domain_has_its_own_prefix_and_app_link_files(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    std::fs::write(service.dir().join("android.json"), "\u{feff}[{\"relation\": []}]\r\n").unwrap();
    service
        .cli_text(&["domains", "add", "shop.test", "--key-prefix", "go/", "--asset-links", "android.json"])
        .await;
    let (path, apple) = ("/domains/shop.test", json!({"applinks": {"details": []}}));
    api.patch(path, json!({"appleAppSiteAssociation": apple})).await.is(200);
    for (name, content) in
        [("apple-app-site-association", apple), ("assetlinks.json", json!([{"relation": []}]))]
    {
        let file = visit_with(&api, &format!(".well-known/{name}"), &[("host", "shop.test")]).await;
        assert_eq!((file.is(200), file.header("content-type")), (content, "application/json"));
        api.visit(&format!(".well-known/{name}")).await.is(404);
    }
    api.patch(path, json!({"assetLinks": {}})).await.is_problem(422, "invalid_field");
    api.patch(path, json!({"keyPrefix": "api/"})).await.is_problem(422, "key_reserved");

    // The rest of that host is the company's own site.
    let (_, rows) =
        api.run("domain=shop.test", "url,key_prefix\nhttps://shop.test/a,\nhttps://shop.test/b,X/\n").await;
    assert!(text(&rows[0]["key"]).starts_with("go/") && text(&rows[1]["key"]).starts_with("X/"));
    assert_eq!(location_on(&api, "shop.test", text(&rows[0]["key"])).await, "https://shop.test/a");
    api.post("/links", json!({"longUrl": rows[0]["shortUrl"]})).await.is_problem(422, "url_own_domain");
    for root in ["https://shop.test", "https://shop.test/?from=sms"] {
        api.patch(path, json!({"rootUrl": root})).await.is_problem(422, "url_own_domain");
    }
    api.patch(path, json!({"notFoundUrl": "https://shop.test/lost"})).await.is(200);
    assert_eq!(location_on(&api, "shop.test", "go/unknown").await, "https://shop.test/lost");
    visit_with(&api, "lost", &[("host", "shop.test")]).await.is(404);
}

async fn only_the_listed_origins_may_call_the_api_from_a_page(setup: Setup) {
    let service =
        Service::with(setup, &[("LINKMILL_CORS_ORIGINS", "https://CRM.test/, http://localhost:3000")]).await;
    let api = service.api();
    for (origin, allowed) in [("https://crm.test", "https://crm.test"), ("https://crm.test.evil.test", "")] {
        let preflight = api.plain(Method::OPTIONS, "/api/v1/links/a").header("origin", origin);
        let preflight = preflight.header("access-control-request-method", "PATCH");
        let preflight =
            Reply::from(preflight.header("access-control-request-headers", "authorization")).await;
        assert_eq!(
            (preflight.status, preflight.header("access-control-allow-headers")),
            (200, "authorization")
        );
        let refusal =
            Reply::from(api.with_key("wrong").request(Method::GET, "/links").header("origin", origin)).await;
        for reply in [preflight, refusal] {
            assert_eq!(reply.header("access-control-allow-origin"), allowed);
            assert_eq!(reply.header("access-control-allow-credentials"), "");
        }
    }
}

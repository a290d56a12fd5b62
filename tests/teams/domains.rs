use serde_json::json;

use super::workspace;
use crate::clicks::visit_with;
use crate::links::{comes_to, has, text};
use crate::support::*;

on_both!(
    each_domain_has_its_own_keys_owner_and_root,
    a_blocked_host_is_refused_in_new_links_edits_and_existing_links,
);

async fn comes_to_on(api: &Client, host: &str, key: &str, status: u16, location: &str) {
    eventually(&format!("{host}/{key} answers {status} {location}"), async || {
        let reply = visit_with(api, key, &[("host", host)]).await;
        (reply.status == status && reply.header("location") == location).then_some(())
    })
    .await;
}

async fn each_domain_has_its_own_keys_owner_and_root(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let (sales, support) = (workspace(&api, "sales").await, workspace(&api, "support").await);
    api.link(json!({"longUrl": url_of(1), "key": "sale"})).await;
    other.location("sale").await;
    let domain = json!({"name": "Go.Test", "workspace": "sales", "rootUrl": url_of(0)});
    has(&api.post("/domains", domain.clone()).await.is(201), json!({"name": "go.test"}));
    api.post("/domains", domain.clone()).await.is_problem(409, "already_exists");

    let on_domain = json!({"longUrl": url_of(2), "key": "sale", "domain": "go.test"});
    has(&sales.post("/links", on_domain.clone()).await.is(201), json!({"shortUrl": "https://go.test/sale"}));
    // At once, although that gateway may not have heard of the domain.
    assert_eq!(visit_with(&other, "sale", &[("host", "GO.test")]).await.header("location"), url_of(2));
    assert_eq!(other.location("lookup?shortUrl=https://go.test/sale").await, url_of(2));
    comes_to_on(&other, "unknown.test", "sale", 302, &url_of(1)).await;
    comes_to_on(&other, "go.test", "", 302, &url_of(0)).await;
    has(&sales.get("/links/sale?domain=go.test").await.is(200), json!({"longUrl": url_of(2)}));

    for stranger in [&support, &api] {
        stranger.post("/links", on_domain.clone()).await.is_problem(422, "domain_unknown");
        for (options, file) in [
            ("", "url,custom_key,short_domain\nhttps://example.com/,mine,go.test\n"),
            ("mode=update", "short_url,url\nhttps://go.test/sale,https://example.com/\n"),
        ] {
            has(&stranger.run(options, file).await.0, json!({"failed": 1}));
        }
    }
    sales.post("/links", json!({"longUrl": url_of(1), "key": "mine"})).await.is_problem(422, "domain_shared");
    api.post("/links", json!({"longUrl": "https://go.test/sale"})).await.is_problem(422, "url_own_domain");
    let same = json!({"longUrl": url_of(3)});
    assert_ne!(sales.link(same.clone()).await, support.link(same).await);

    sales.patch("/domains/go.test", json!({"rootUrl": null})).await.is(200);
    comes_to_on(&other, "go.test", "", 404, "").await;
    sales.delete("/domains/go.test").await.is(204);
    comes_to_on(&other, "go.test", "sale", 410, "").await;
    api.post("/domains", json!({"name": "go.test", "workspace": "support"})).await.is(409);
    api.post("/domains", domain).await.is(201);
    comes_to_on(&other, "go.test", "sale", 302, &url_of(2)).await;
}

async fn a_blocked_host_is_refused_in_new_links_edits_and_existing_links(setup: Setup) {
    const BAD: &str = "https://login.bad.example:8443/";
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let sales = workspace(&api, "sales").await;
    let rules = json!([{"device": "ios", "longUrl": BAD}]);
    let plain = sales.link(json!({"longUrl": BAD})).await;
    let ruled = sales.link(json!({"longUrl": url_of(1), "rules": rules})).await;
    let good = sales.link(json!({"longUrl": "https://notbad.example/bad.example"})).await;
    other.location(&plain).await;

    api.post("/blocklist", json!({"host": "Bad.Example"})).await.is(201);
    for key in [&plain, &ruled] {
        api.visit(key).await.is(410);
        comes_to(&other, key, 410, "").await;
    }
    other.location(&good).await;
    has(&sales.get(&format!("/links/{plain}")).await.is(200), json!({"status": "blocked"}));
    for (field, value) in
        [("longUrl", json!("https://BAD.example./")), ("fallbackUrl", json!(BAD)), ("rules", rules)]
    {
        let fields = json!({"longUrl": url_of(1), field: value});
        sales.post("/links", fields.clone()).await.is_problem(422, "url_blocked");
        sales.patch(&format!("/links/{good}"), fields).await.is_problem(422, "url_blocked");
    }
    for (client, options, file) in [
        (&sales, "", format!("url\n{BAD}\n")),
        (&sales, "mode=update", format!("key,url\n{good},{BAD}\n")),
        (&api, "mode=import", format!("source,target,hits\n/old/,{BAD},1\n")),
    ] {
        assert_eq!(text(&client.run(options, file).await.1[0]["error"]["code"]), "url_blocked");
    }

    api.delete("/blocklist/bad.example").await.is(204);
    comes_to(&other, &plain, 302, BAD).await;
}

//! Why a link does not redirect, and where its visitors go then.

use serde_json::json;

use super::{comes_to, has};
use crate::support::*;

on_both!(
    a_status_names_its_cause_and_resuming_says_what_is_still_in_the_way,
    an_ended_link_goes_to_its_own_fallback_or_its_campaigns_or_its_domains,
);

async fn a_status_names_its_cause_and_resuming_says_what_is_still_in_the_way(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    api.post("/domains", json!({"name": "go.test"})).await.is(201);
    api.link(json!({"longUrl": url_of(1), "key": "a", "domain": "go.test", "campaign": "spring"})).await;
    let (link, campaign) = ("/links/a?domain=go.test", "/campaigns/spring");
    for (path, patch, status, cause) in [
        (link, json!({}), "active", None),
        (campaign, json!({"expiresAt": "2020-01-01"}), "expired", Some("campaign")),
        (campaign, json!({"paused": true}), "paused", Some("campaign")),
        (link, json!({"paused": true}), "paused", Some("link")),
    ] {
        api.patch(path, patch).await.is(200);
        has(&api.get(link).await.is(200), json!({"status": status, "statusCause": cause}));
        has(&api.get("/export").await.lines()[0], json!({"status": status, "statusCause": cause}));
    }
    let note = async |args: [&str; 3]| String::from_utf8(service.cli(&args).await.stderr).unwrap();
    assert!(note(["links", "resume", "https://go.test/a"]).await.contains("its campaign is paused"));
    assert!(note(["campaigns", "resume", "spring"]).await.contains("the campaign expired at 2020"));

    api.delete("/domains/go.test").await.is(204);
    has(&api.all("/links?").await[0], json!({"status": "domain_removed", "statusCause": "domain"}));
    assert!(api.get("/export?format=csv").await.text().contains(",domain_removed,"));
    assert!(note(["links", "resume", "https://go.test/a"]).await.contains("its domain has been removed"));
}

async fn an_ended_link_goes_to_its_own_fallback_or_its_campaigns_or_its_domains(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    api.link(json!({"longUrl": url_of(1), "key": "plain", "campaign": "spring"})).await;
    api.link(json!({"longUrl": url_of(1), "key": "limited", "campaign": "spring", "maxClicks": 1})).await;
    api.link(json!({"longUrl": url_of(1), "key": "own", "campaign": "spring", "fallbackUrl": url_of(2)}))
        .await;
    api.link(json!({"longUrl": url_of(1), "key": "later", "notBefore": "2040-01-01"})).await;
    service.cli_text(&["campaigns", "fallback", "spring", &url_of(3)]).await;
    service
        .cli_text(&[
            "domains",
            "edit",
            "short.test",
            "--ended-url",
            &url_of(4),
            "--not-found-url",
            &url_of(5),
        ])
        .await;
    assert_eq!([api.location("limited").await, api.location("limited").await], [url_of(1), url_of(3)]);

    api.patch("/campaigns/spring", json!({"paused": true})).await.is(200);
    for (key, row) in [("plain", 3), ("own", 2), ("unknown", 5)] {
        comes_to(&other, key, 302, &url_of(row)).await;
    }
    other.visit("later").await.is(404);
    has(
        &api.patch("/campaigns/spring", json!({"fallbackUrl": null})).await.is(200),
        json!({"fallbackUrl": null}),
    );
    api.delete("/links/own").await.is(204);
    for key in ["plain", "own"] {
        comes_to(&other, key, 302, &url_of(4)).await;
    }
    service.cli_text(&["domains", "edit", "short.test", "--clear", "endedUrl"]).await;
    comes_to(&other, "plain", 410, "").await;
    let own_domain = json!({"fallbackUrl": format!("{BASE_URL}/plain")});
    api.patch("/campaigns/spring", own_domain).await.is_problem(422, "url_own_domain");
}

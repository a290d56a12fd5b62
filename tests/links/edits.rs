use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{comes_to, has};
use crate::support::*;

on_both!(
    a_change_shows_at_once_on_its_gateway_and_soon_on_the_other,
    edits_at_the_same_moment_lose_nothing,
    a_bad_edit_changes_nothing_and_an_unchanged_link_is_a_304,
);

async fn a_change_shows_at_once_on_its_gateway_and_soon_on_the_other(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    let fields = json!({"longUrl": url_of(1)});
    let key = api.link(fields.clone()).await;
    let path = format!("/links/{key}");
    assert_eq!([api.location(&key).await, other.location(&key).await], [url_of(1), url_of(1)]);
    let shows = async |status, location: &str| {
        let reply = api.visit(&key).await;
        assert_eq!((reply.status, reply.header("location")), (status, location));
        comes_to(&other, &key, status, location).await;
    };

    has(&api.patch(&path, json!({"paused": true})).await.is(200), json!({"status": "paused"}));
    shows(410, "").await;
    api.post("/links", fields.clone()).await.is_problem(422, "link_ended");
    api.patch(&path, json!({"paused": false, "title": "Offer"})).await.is(200);
    shows(302, &url_of(1)).await;
    assert_eq!(api.link(fields.clone()).await, key);

    api.patch(&path, json!({"longUrl": url_of(2)})).await.is(200);
    shows(302, &url_of(2)).await;
    assert_eq!(api.location(&api.link(fields).await).await, url_of(1));
    api.patch(&path, json!({"expiresAt": "2020-01-01"})).await.is(200);
    shows(410, "").await;
    has(&api.patch(&path, json!({"expiresAt": null})).await.is(200), json!({"title": "Offer"}));
    shows(302, &url_of(2)).await;

    api.delete(&path).await.is(204);
    shows(410, "").await;
    for reply in [
        other.get(&path).await,
        other.patch(&path, json!({"paused": false})).await,
        other.delete(&path).await,
    ] {
        reply.is_problem(404, "not_found");
    }
    api.post("/links", json!({"longUrl": url_of(3), "key": key})).await.is_problem(409, "key_taken");
}

async fn edits_at_the_same_moment_lose_nothing(setup: Setup) {
    let service = Service::start(setup).await;
    let gateways = [service.api(), service.other_api()];
    let key = gateways[0].link(json!({"longUrl": url_of(0)})).await;
    let path = format!("/links/{key}");
    for round in 1..=3 {
        let name = format!("round-{round}");
        let wanted = json!({
            "longUrl": url_of(round), "title": name, "tags": [name], "ref": name, "cacheSeconds": round,
            "fallbackUrl": url_of(round), "expiresAt": format!("204{round}-01-01T00:00:00Z"), "utmTerm": name,
        });
        let fields = wanted.as_object().unwrap().iter().zip(gateways.iter().cycle());
        for reply in
            join_all(fields.map(|((field, value), api)| api.patch(&path, json!({field: value})))).await
        {
            reply.is(200);
        }
        for api in &gateways {
            has(&api.get(&path).await.is(200), wanted.clone());
            comes_to(api, &key, 302, &format!("{}&utm_term={name}", url_of(round))).await;
        }
    }
}

async fn a_bad_edit_changes_nothing_and_an_unchanged_link_is_a_304(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let path = format!("/links/{}", api.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await);
    let tag = api.get(&path).await.header("etag").to_owned();
    let read = async || {
        Reply::from(service.other_api().request(Method::GET, &path).header("if-none-match", &tag)).await
    };
    for (field, value, code) in [
        ("campaign", json!("autumn"), "unknown_field"),
        ("longUrl", json!("javascript:alert(1)"), "url_scheme"),
        ("longUrl", json!(null), "invalid_field"),
        ("fallbackUrl", json!(format!("{BASE_URL}/loop")), "url_own_domain"),
        ("rules", json!([{"device": "ios"}]), "invalid_field"),
        ("redirectStatus", json!(303), "invalid_field"),
        ("maxClicks", json!(0), "invalid_field"),
        ("expiresAt", json!("soon"), "date_invalid"),
    ] {
        api.patch(&path, json!({"title": "Lost", field: value})).await.is_problem(422, code);
    }
    let unchanged = read().await;
    assert_eq!((unchanged.status, unchanged.header("etag"), unchanged.body.len()), (304, tag.as_str(), 0));
    api.patch(&path, json!({"title": "New"})).await.is(200);
    has(&read().await.is(200), json!({"title": "New"}));
}

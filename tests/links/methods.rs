//! Requests other than GET: our own forms, and programs that are sent on by a 307.

use reqwest::Method;
use serde_json::json;

use super::has;
use crate::clicks::visit_with;
use crate::support::*;

on_both!(
    a_307_or_308_sends_any_method_on_but_never_our_own_form,
    whoever_is_taken_for_a_bot_gets_a_button_that_opens_the_link,
);

async fn send(api: &Client, method: Method, key: &str, body: &'static str) -> (u16, String) {
    let reply = Reply::from(api.plain(method, &format!("/{key}")).body(body)).await;
    (reply.status, reply.header("location").to_owned())
}

async fn a_307_or_308_sends_any_method_on_but_never_our_own_form(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    for status in [307, 308] {
        let key = api.link(json!({"longUrl": url_of(1), "redirectStatus": status})).await;
        for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS] {
            assert_eq!(send(&api, method, &key, "password=theirs").await, (status, url_of(1)));
        }
        // Its page was shown while the link had a password.
        assert_eq!(send(&api, Method::POST, &key, "password=ours&linkmill=open").await, (303, url_of(1)));
    }
    let plain = api.link(json!({"longUrl": url_of(1)})).await;
    let fields =
        json!({"longUrl": url_of(1), "redirectStatus": 307, "password": "secret", "fallbackUrl": url_of(2)});
    let protected = api.link(fields).await;
    assert_eq!(send(&api, Method::POST, &plain, "").await.0, 405);
    assert_eq!(send(&api, Method::PUT, &protected, "password=secret").await, (200, String::new()));
    api.patch(&format!("/links/{protected}"), json!({"paused": true})).await.is(200);
    assert_eq!(send(&api, Method::POST, &protected, "password=secret").await, (303, url_of(2)));
}

async fn whoever_is_taken_for_a_bot_gets_a_button_that_opens_the_link(setup: Setup) {
    let service = Service::start(setup).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(1), "maxClicks": 1, "redirectStatus": 307})).await;
    for header in [("user-agent", "Unheard-Of/1.0"), ("sec-purpose", "prefetch")] {
        let page = visit_with(&api, &key, &[header]).await.text();
        assert!(page.contains("<button") && page.contains(r#"name="linkmill" value="open""#), "{page}");
    }
    assert_eq!(send(&api, Method::OPTIONS, &key, "").await.0, 200);
    has(&api.get(&format!("/links/{key}")).await.is(200), json!({"clicksLeft": 1}));
    assert_eq!(send(&api, Method::POST, &key, "linkmill=open").await, (303, url_of(1)));
    assert_eq!(send(&api, Method::POST, &key, "linkmill=open").await.0, 410);
}

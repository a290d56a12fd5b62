use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use linkmill_backend::RecordKind;
use linkmill_model::Clock;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::teams::with_new_key;

on_both!(
    signing_out_a_new_password_or_a_lost_role_ends_sessions_on_every_gateway,
    a_page_on_another_site_cannot_use_or_begin_a_session,
    tries_are_limited_also_when_they_come_together,
    a_session_is_stored_hashed_and_expires_as_an_invitation_does,
);

async fn signing_out_a_new_password_or_a_lost_role_ends_sessions_on_every_gateway(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, other) = (service.api(), service.other_api());
    person(&api, json!({"email": ANN})).await;
    // One session, on each gateway.
    let begin = async |password| {
        let reply = sign_in(&api, ANN, password).await;
        let both = [api.with_session(&reply), other.with_session(&reply)];
        both[1].get("/session").await.is(200);
        both
    };
    let ([here, there], [on_phone, _]) = (begin(PASSWORD).await, begin(PASSWORD).await);
    here.delete("/session").await.is(204);
    there.get("/session").await.is_problem(401, "unauthorized");
    here.delete("/session").await.is(204);
    on_phone.get("/session").await.is(200);

    let change = json!({"email": ANN, "password": PASSWORD, "newPassword": "a new password"});
    other.with_session(&post_as_newcomer(&other, "/session/password", change).await).get("/me").await.is(200);
    on_phone.get("/session").await.is(401);

    let ([_, there], path) = (begin("a new password").await, format!("/users/{ANN}"));
    api.patch(&path, json!({"role": "admin"})).await.is(200);
    there.get("/keys").await.is(200);
    api.patch(&path, json!({"role": "read"})).await.is(200);
    there.get("/session").await.is(401);

    let (_, key) = with_new_key(&api, json!({})).await;
    let of_key = session_of_key(&api, text(&key["key"])).await;
    of_key.link(json!({"longUrl": url_of(1)})).await;
    api.delete(&format!("/keys/{}", text(&key["id"]))).await.is(204);
    of_key.get("/session").await.is(401);
}

async fn a_page_on_another_site_cannot_use_or_begin_a_session(setup: Setup) {
    let service = Service::with(setup, &[("LINKMILL_CORS_ORIGINS", "https://crm.test")]).await;
    let api = service.api();
    let ann = person(&api, json!({"email": ANN})).await;
    for (header, value, is_ours) in [
        ("sec-fetch-site", "cross-site", false),
        ("sec-fetch-site", "same-site", false),
        ("origin", "https://crm.test", false),
        ("origin", "null", false),
        ("sec-fetch-site", "same-origin", true),
        ("origin", &api.url, true),
    ] {
        let make = ann.request(Method::POST, "/campaigns").json(&json!({"name": "spring"}));
        let begin = api.plain(Method::POST, "/api/v1/session").json(&json!({"key": ADMIN_KEY}));
        for request in [make, begin] {
            let reply = Reply::from(request.header(header, value)).await;
            assert_eq!(reply.status == 403, !is_ours, "{value}: {}", reply.text());
        }
        assert_eq!(api.all("/campaigns?").await.len(), usize::from(is_ours));
    }
    let over_https = api.plain(Method::POST, "/api/v1/session").header("host", "short.test");
    let reply = Reply::from(over_https.json(&json!({"key": ADMIN_KEY}))).await;
    for attribute in ["HttpOnly", "SameSite=Strict", "Secure", "__Host-"] {
        assert!(reply.header("set-cookie").contains(attribute), "{attribute}");
    }
    // A neighbouring host could have set a cookie without that prefix.
    Reply::from(ann.request(Method::GET, "/me").header("host", "short.test")).await.is(401);
    post_as_newcomer(&api, "/session", json!({"key": "k".repeat(5000)})).await.is(413);
}

async fn tries_are_limited_also_when_they_come_together(setup: Setup) {
    let service = Service::with(setup, &[("LINKMILL_TRUSTED_PROXIES", "127.0.0.1")]).await;
    let api = service.api();
    person(&api, json!({"email": ANN})).await;
    let try_from = async |gateway: Client, address: &str, email: &str, password: &str| {
        let request = gateway.plain(Method::POST, "/api/v1/session").header("x-forwarded-for", address);
        Reply::from(request.json(&json!({"email": email, "password": password}))).await
    };
    let gateways = [service.api(), service.other_api()].into_iter().cycle().take(30);
    let guesses =
        join_all(gateways.map(|gateway| try_from(gateway, "203.0.113.7", ANN, "a wrong guess"))).await;
    assert_eq!(guesses.iter().filter(|reply| reply.status == 429).count(), 20);
    try_from(service.api(), "203.0.113.7", "ANN@example.com", PASSWORD).await.is_problem(429, "rate_limited");
    try_from(service.api(), "203.0.113.8", ANN, PASSWORD).await.is(201);

    let [wrong, unknown] = [ANN, "nobody@example.com"].map(|email| sign_in(&api, email, "a wrong guess"));
    assert_eq!(wrong.await.is(401), unknown.await.is(401));
}

async fn a_session_is_stored_hashed_and_expires_as_an_invitation_does(setup: Setup) {
    let (dir, settings, hours) = (TempDir::new().unwrap(), setup.settings(&[]), Arc::new(AtomicU64::new(0)));
    let store = open_store(&settings, dir.path()).await;
    let (queue, ahead, system) = (open_queue(&settings, &store).await, Arc::clone(&hours), Clock::system());
    let clock = Clock::new(move || system.now() + Duration::from_hours(ahead.load(SeqCst)));
    let server = RunningRoles::start(config_of(&[]), Arc::clone(&store), queue, clock).await;
    let api = &server.api;
    let brief = person(api, json!({"email": ANN})).await;
    let reply =
        post_as_newcomer(api, "/session", json!({"email": ANN, "password": PASSWORD, "remember": true}))
            .await;
    let (remembered, token) =
        (api.with_session(&reply), invite(api, json!({"email": "bo@example.com"})).await);

    let items = all_items(&*store).await;
    assert_eq!(items.iter().filter(|(key, _)| key.is_in(RecordKind::Sessions)).count(), 2);
    let stored = Vec::from_iter(items.iter().flat_map(|(key, value)| [key.as_bytes(), value].concat()));
    let cookie = reply.header("set-cookie").split([';', '=']).nth(1).unwrap();
    for secret in [cookie, &token[32..], PASSWORD] {
        assert!(memchr::memmem::find(&stored, secret.as_bytes()).is_none(), "{secret}");
    }
    for (later, expected) in
        [(11, [200, 200, 200]), (13, [401, 200, 200]), (8 * 24, [401, 200, 404]), (31 * 24, [401, 401, 404])]
    {
        hours.store(later, SeqCst);
        let look_up = post_as_newcomer(api, "/invitations/lookup", json!({"token": token})).await;
        assert_eq!(
            [brief.get("/me").await.status, remembered.get("/me").await.status, look_up.status],
            expected
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn people_are_in_a_backup_without_their_sessions_and_can_sign_in_to_a_read_only_server() {
    let service = Service::start(Setup::Embedded).await;
    person(&service.api(), json!({"email": ANN})).await;
    let before = sign_in(&service.api(), ANN, PASSWORD).await;
    service.cli_text(&["backup", "people.backup"]).await;
    service.cli_text(&["restore", "people.backup", "--data-dir", "restored"]).await;
    let settings = Setup::Embedded.settings(&[("LINKMILL_READ_ONLY", "true")]);
    let server = Process::start(&service.dir().join("restored"), settings).await;
    let api = Client::new(&server.url);

    api.with_session(&before).get("/me").await.is(401);
    let ann = api.with_session(&sign_in(&api, ANN, PASSWORD).await);
    ann.get("/export").await.is(200);
    ann.delete("/session").await.is(204);
    ann.get("/me").await.is(401);
}

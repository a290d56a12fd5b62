use std::convert::Infallible;

use axum::body::Body;
use axum::response::Response;
use futures_util::future::join_all;
use futures_util::stream;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{call_back, callback_secret, delivery};
use crate::links::{has, text};
use crate::support::*;

on_both!(
    a_failure_is_logged_and_retried_under_one_id_and_can_be_sent_again,
    a_redirect_is_a_failure_and_retry_after_is_heeded,
    a_410_disables_an_endpoint_until_it_is_enabled,
    a_receiver_that_hangs_or_babbles_delays_nobody_else,
    a_killed_notifier_loses_neither_its_attempt_nor_a_pending_retry,
);

fn failing_once(status: u16) -> impl Fn(usize) -> Option<Response> + Clone {
    move |number| Receiver::status(if number == 1 { status } else { 204 }, &[])
}

async fn resend(api: &Client, delivery: &Value) {
    api.post(&format!("/webhooks/deliveries/{}/resend", text(&delivery["id"])), json!({})).await.is(202);
}

async fn a_failure_is_logged_and_retried_under_one_id_and_can_be_sent_again(setup: Setup) {
    let (service, receiver) = (Service::start(setup).await, Receiver::answering(failing_once(500)).await);
    let api = service.api();
    call_back(&api, &receiver.url).await;
    let logged = delivery(&api, &receiver.url, 2).await;
    has(&logged, json!({"state": "delivered", "nextAttemptAt": null}));
    has(&logged["attempts"][0], json!({"status": 500, "error": "the receiver answered 500"}));
    has(&logged["attempts"][1], json!({"status": 204, "error": null}));

    resend(&service.other_api(), &logged).await;
    let (hooks, secret) = (receiver.wait_for(3).await, callback_secret(&api).await);
    for hook in &hooks {
        assert_eq!((hook.id(), &hook.body), (text(&logged["id"]), &hooks[0].body));
        assert!(hook.is_signed_with(&secret));
    }
    assert_ne!(hooks[0].headers["webhook-timestamp"], hooks[1].headers["webhook-timestamp"]);
}

async fn a_redirect_is_a_failure_and_retry_after_is_heeded(setup: Setup) {
    let (service, elsewhere) = (Service::start(setup).await, Receiver::start().await);
    let (api, target) = (service.api(), elsewhere.url.clone());
    let moved = Receiver::answering(move |_| Receiver::status(307, &[("location", &target)])).await;
    let busy = Receiver::answering(|_| Receiver::status(429, &[("retry-after", "7200")])).await;
    call_back(&api, &moved.url).await;
    call_back(&api, &busy.url).await;

    let redirected = delivery(&api, &moved.url, 2).await;
    assert!(text(&redirected["attempts"][0]["error"]).contains("redirects are not followed"));
    assert!(elsewhere.hooks().is_empty());
    let waiting = delivery(&api, &busy.url, 1).await;
    let time = |time: &Value| text(time).parse::<Timestamp>().unwrap();
    let pause = time(&waiting["nextAttemptAt"]).duration_since(time(&waiting["attempts"][0]["at"]));
    assert!(pause >= SignedDuration::from_hours(2) && busy.hooks().len() == 1, "{waiting}");
    let job = api.get(&format!("/jobs/{}", text(&waiting["job"]))).await.is(200);
    has(
        &job["callback"],
        json!({"url": busy.url, "state": "pending", "lastError": "the receiver answered 429"}),
    );
}

async fn a_410_disables_an_endpoint_until_it_is_enabled(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, gone, witness) =
        (service.api(), Receiver::answering(failing_once(410)).await, Receiver::start().await);
    let path =
        format!("/webhooks/{}", text(&api.post("/webhooks", json!({"url": gone.url})).await.is(201)["id"]));
    api.link(json!({"longUrl": url_of(1)})).await;
    let failed = delivery(&api, &gone.url, 1).await;
    has(&failed, json!({"state": "failed", "nextAttemptAt": null}));
    has(&api.get(&path).await.is(200), json!({"disabled": true}));

    call_back(&api, &witness.url).await;
    delivery(&api, &witness.url, 1).await;
    assert_eq!(api.all("/webhooks/deliveries?").await.len(), 2);
    assert_eq!(api.all("/webhooks/deliveries?state=failed").await, std::slice::from_ref(&failed));

    api.patch(&path, json!({"disabled": false})).await.is(200);
    resend(&api, &failed).await;
    has(&delivery(&api, &gone.url, 2).await, json!({"state": "delivered"}));
}

async fn a_receiver_that_hangs_or_babbles_delays_nobody_else(setup: Setup) {
    let service = Service::start(setup).await;
    let (api, hanging, quick) = (service.api(), Receiver::answering(|_| None).await, Receiver::start().await);
    let endless = || Body::from_stream(stream::repeat(Ok::<_, Infallible>(&[b'x'; 4096][..])));
    let babbling = Receiver::answering(move |_| Some(Response::new(endless()))).await;
    join_all((0..40).map(|_| call_back(&api, &hanging.url))).await;
    hanging.wait_for(1).await;
    for receiver in [&babbling, &quick] {
        call_back(&api, &receiver.url).await;
        has(&delivery(&api, &receiver.url, 1).await, json!({"state": "delivered"}));
    }
    assert!(hanging.hooks().len() < 10, "its connections are not bounded");

    let timed_out = eventually("an attempt times out", async || {
        let pending = api.all("/webhooks/deliveries?state=pending").await;
        pending.iter().find_map(|delivery| delivery["attempts"].get(0).cloned())
    });
    has(&timed_out.await, json!({"status": null, "error": "no answer within 15 s"}));
}

async fn a_killed_notifier_loses_neither_its_attempt_nor_a_pending_retry(setup: Setup) {
    let mut service = Service::start(setup).await;
    let cut_off = Receiver::answering(|number| Receiver::status(200, &[]).filter(|_| number > 1)).await;
    let later = |number| Receiver::status(if number == 1 { 503 } else { 200 }, &[("retry-after", "8")]);
    let retried = Receiver::answering(later).await;
    call_back(&service.api(), &cut_off.url).await;
    call_back(&service.api(), &retried.url).await;
    cut_off.wait_for(1).await;
    delivery(&service.api(), &retried.url, 1).await;

    service.with_role("notifier").next().unwrap().restart().await;
    for receiver in [&retried, &cut_off] {
        let hooks = receiver.wait_for(2).await;
        assert_eq!((hooks[0].id(), &hooks[0].body), (hooks[1].id(), &hooks[1].body));
    }
    let api = service.api();
    let is_done = async || (api.all("/webhooks/deliveries?state=delivered").await.len() == 2).then_some(());
    eventually("both are logged as delivered", is_done).await;
}

//! The webhook `link.clicked`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use serde_json::{Value, json};

use super::{feed, members, visit_with};
use crate::links::{has, text};
use crate::support::*;

on_both!(an_endpoint_gets_peoples_clicks_and_goes_on_where_it_stopped);

fn clicks_in(hooks: &[Hook]) -> Vec<Value> {
    hooks.iter().flat_map(|hook| hook.json()["data"]["items"].as_array().unwrap().clone()).collect()
}

async fn an_endpoint_gets_peoples_clicks_and_goes_on_where_it_stopped(setup: Setup) {
    let (service, status) = (Service::start(setup).await, Arc::new(AtomicU16::new(500)));
    let (api, answer) = (service.api(), Arc::clone(&status));
    for key in ["before", "a", "b", "c"] {
        api.link(json!({"longUrl": url_of(1), "key": key, "ref": key})).await;
    }
    api.location("before").await;
    feed(&api, "", 1).await;
    let (receiver, of_jobs) = (
        Receiver::answering(move |_| Receiver::status(answer.load(SeqCst), &[])).await,
        Receiver::start().await,
    );
    api.post("/webhooks", json!({"url": of_jobs.url})).await.is(201);
    let endpoint =
        api.post("/webhooks", json!({"url": receiver.url, "events": ["link.clicked"]})).await.is(201);
    let path = format!("/webhooks/{}", text(&endpoint["id"]));
    let until = async |what, holds: fn(&Value) -> bool| {
        eventually(what, async || Some(api.get(&path).await.is(200)).filter(holds)).await
    };

    api.location("a").await;
    let failed = until("an attempt has failed", |endpoint| endpoint["clicks"]["lastError"].is_string()).await;
    has(&failed["clicks"], json!({"waiting": 1, "missed": 0, "lastError": "the receiver answered 500"}));
    status.store(410, SeqCst);
    until("it is disabled", |endpoint| endpoint["disabled"] == true).await;
    visit_with(&api, "b", &[("user-agent", "curl/8")]).await;
    api.location("c").await;
    feed(&api, "", 4).await;
    assert_eq!(api.all("/webhooks/deliveries?").await.len(), 0, "nothing piles up for it");

    let refused = receiver.hooks();
    status.store(200, SeqCst);
    service.cli_text(&["webhooks", "enable", text(&endpoint["id"])]).await;
    until("all is sent", |endpoint| endpoint["clicks"]["waiting"] == 0).await;
    let taken = &receiver.hooks()[refused.len()..];
    assert_eq!(members(&clicks_in(taken), "ref"), ["a", "c"]);
    assert!(refused.iter().all(|hook| hook.id() == taken[0].id()) && taken[1].id() != taken[0].id());
    assert!(
        taken
            .iter()
            .all(|hook| hook.is_signed_with(&endpoint["secret"]) && hook.json()["type"] == "link.clicked")
    );
    assert_eq!(of_jobs.hooks().len(), 0);
}

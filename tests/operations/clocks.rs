//! A server whose clock the test sets.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use linkmill_model::Clock;
use serde_json::json;
use tempfile::TempDir;

use crate::links::text;
use crate::support::*;

struct Server {
    roles: RunningRoles,
    hours_ahead: Arc<AtomicU64>,
    _dir: TempDir,
}

async fn start() -> Server {
    let (dir, settings) = (TempDir::new().unwrap(), Setup::Embedded.settings(&[]));
    let store = open_store(&settings, dir.path()).await;
    let (queue, hours_ahead) = (open_queue(&settings, &store).await, Arc::new(AtomicU64::new(0)));
    let clock = Clock::new({
        let (system, hours_ahead) = (Clock::system(), Arc::clone(&hours_ahead));
        move || system.now() + Duration::from_hours(hours_ahead.load(SeqCst))
    });
    Server { roles: RunningRoles::start(config_of(&[]), store, queue, clock).await, hours_ahead, _dir: dir }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_was_weeks_ahead_does_not_lock_a_quota() {
    let Server { roles, hours_ahead, .. } = &start().await;
    let key = roles.api.post("/keys", json!({"name": "CRM", "linksPerDay": 24})).await.is(201);
    let crm = roles.api.with_key(text(&key["key"]));
    let submit_at = async |hours, rows| {
        hours_ahead.store(hours, SeqCst);
        Reply::from(crm.upload("", "text/csv", campaign_file(rows))).await.status
    };

    assert_eq!(submit_at(31 * 24, 1).await, 202);
    assert_eq!([submit_at(0, 23).await, submit_at(0, 1).await], [202, 429]);
    // Used up while the clock was ahead, it refills from the moment when the clock is right again.
    assert_eq!(submit_at(31 * 24, 24).await, 202);
    assert_eq!([submit_at(0, 3).await, submit_at(3, 3).await], [429, 202]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_is_disabled_after_three_days_without_an_answer_but_not_for_answering_errors() {
    let Server { roles: RunningRoles { api, .. }, hours_ahead, .. } = &start().await;
    let failing = Receiver::answering(|_| Receiver::status(500, &[])).await;
    let mut paths = Vec::new();
    for url in [format!("http://127.0.0.1:{}/", free_port()), failing.url.clone()] {
        paths.push(format!(
            "/webhooks/{}",
            text(&api.post("/webhooks", json!({"url": url})).await.is(201)["id"])
        ));
    }
    let disabled_after_a_job_at = async |hours| {
        hours_ahead.store(hours, SeqCst);
        let (job, _) = api.run("", campaign_file(1)).await;
        eventually("both have been tried", async || {
            let deliveries = api.all(&format!("/webhooks/deliveries?job={}", text(&job["id"]))).await;
            (deliveries.iter().filter(|delivery| delivery["attempts"] != json!([])).count() == 2)
                .then_some(())
        })
        .await;
        let is_disabled = async |path| api.get(path).await.is(200)["disabled"] == true;
        [is_disabled(&paths[0]).await, is_disabled(&paths[1]).await]
    };
    assert_eq!(disabled_after_a_job_at(0).await, [false, false]);
    assert_eq!(disabled_after_a_job_at(71).await, [false, false]);

    // A retry of those jobs is due by then.
    hours_ahead.store(73, SeqCst);
    let is_disabled = async || api.get(&paths[0]).await.is(200)["disabled"] == true;
    eventually("the silent one is disabled", async || is_disabled().await.then_some(())).await;
    api.patch(&paths[0], json!({"disabled": false})).await.is(200);
    assert_eq!(disabled_after_a_job_at(74).await, [false, false]);
}

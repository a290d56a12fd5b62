//! A server whose clock the test sets.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use linkmill_model::Clock;
use serde_json::json;
use tempfile::TempDir;

use crate::clicks::{counted, feed};
use crate::links::{has, text};
use crate::support::*;

struct Server {
    roles: RunningRoles,
    hours_ahead: Arc<AtomicU64>,
    _dir: TempDir,
}

async fn start() -> Server {
    start_with(&[]).await
}

async fn start_with(flags: &[&str]) -> Server {
    let (dir, settings) = (TempDir::new().unwrap(), Setup::Embedded.settings(&[]));
    let store = open_store(&settings, dir.path()).await;
    let (queue, hours_ahead) = (open_queue(&settings, &store).await, Arc::new(AtomicU64::new(0)));
    let clock = Clock::new({
        let (system, hours_ahead) = (Clock::system(), Arc::clone(&hours_ahead));
        move || system.now() + Duration::from_hours(hours_ahead.load(SeqCst))
    });
    Server { roles: RunningRoles::start(config_of(flags), store, queue, clock).await, hours_ahead, _dir: dir }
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

#[tokio::test(flavor = "multi_thread")]
async fn no_click_is_lost_to_a_clock_that_is_set_back() {
    let Server { roles: RunningRoles { api, .. }, hours_ahead, .. } = &start().await;
    hours_ahead.store(40 * 24, SeqCst);
    let key = api.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await;
    for (hours, clicks) in [(40 * 24, 1), (40 * 24 - 2, 2), (0, 3)] {
        hours_ahead.store(hours, SeqCst);
        api.location(&key).await;
        counted(api, "/campaigns/spring/stats", clicks, 0).await;
    }
    assert_eq!(api.get("/campaigns/spring/report").await.is(200)["total"]["clicks"], 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn old_clicks_stay_on_their_local_day_and_a_cursor_before_erased_ones_is_refused() {
    // The first flag makes the sweep come every second.
    let flags = ["--retention-seconds", "10", "--click-retention-days", "90"];
    let Server { roles: RunningRoles { api, .. }, hours_ahead, .. } = &start_with(&flags).await;
    let key = api.link(json!({"longUrl": url_of(1), "campaign": "spring"})).await;
    let at_first = api.get("/clicks").await.is(200)["nextCursor"].take();
    for hours in 0..4 {
        hours_ahead.store(6 * hours, SeqCst);
        api.location(&key).await;
        feed(api, "", hours as usize + 1).await;
    }
    let clicks = feed(api, "", 4).await;
    let (from, to) = (text(&clicks[0]["time"]), crate::links::in_seconds(86_400));
    let series = async |subject: &str| {
        let query = format!("interval=hour&timeZone=Asia/Kolkata&from={from}&to={to}");
        counted(api, &format!("{subject}/stats?{query}"), 4, 0).await["series"].take()
    };
    let before = series("").await;

    hours_ahead.store(100 * 24, SeqCst);
    api.location(&key).await;
    let expired = async || {
        Some(api.get(&format!("/clicks?cursor={}", text(&clicks[2]["id"]))).await)
            .filter(|it| it.status != 200)
    };
    eventually("the old clicks are erased", expired).await.is_problem(410, "cursor_expired");
    api.get(&format!("/clicks?cursor={}", text(&at_first))).await.is_problem(410, "cursor_expired");
    assert_eq!(feed(api, &format!("cursor={}", text(&clicks[3]["id"])), 1).await, feed(api, "", 1).await);
    for subject in ["", "/campaigns/spring", &format!("/links/{key}")] {
        assert_eq!(series(subject).await, before);
    }
    has(&counted(api, "/campaigns/spring/stats", 5, 0).await, json!({"clickedLinks": 1}));
}

//! A server whose clock is wrong for a while.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use linkmill_model::Clock;
use serde_json::json;
use tempfile::TempDir;

use crate::links::text;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_clock_that_was_weeks_ahead_does_not_lock_a_quota() {
    let (dir, settings) = (TempDir::new().unwrap(), Setup::Embedded.settings(&[]));
    let store = open_store(&settings, dir.path()).await;
    let (queue, hours_ahead) = (open_queue(&settings, &store).await, Arc::new(AtomicU64::new(0)));
    let clock = Clock::new({
        let (system, hours_ahead) = (Clock::system(), Arc::clone(&hours_ahead));
        move || system.now() + Duration::from_hours(hours_ahead.load(SeqCst))
    });
    let roles = RunningRoles::start(config_of(&[]), store, queue, clock).await;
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

//! Dead letters, and old results.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use linkmill_backend::{Lane, Queue, RecordKind};
use linkmill_infra::{EmbeddedQueue, RabbitQueue};
use linkmill_model::Clock;
use linkmill_store::keys;
use serde_json::json;
use tempfile::TempDir;

use crate::backends::open;
use crate::support::*;

on_both!(
    dead_letters_are_listed_and_replayed,
    old_jobs_are_erased_and_their_links_stay,
    workers_that_sweep_at_once_erase_everything_despite_a_damaged_record
);

async fn dead_letters_are_listed_and_replayed(setup: Setup) {
    let mut service = Service::of_roles(&["gateway,worker"], setup.settings(&[])).await;
    let process = &mut service.processes[0];
    process.stop().await;
    let queue: Box<dyn Queue> = if setup == Setup::Embedded {
        let store = open::embedded_store(&process.dir.join("store")).await;
        Box::new(EmbeddedQueue::open(Arc::new(store)).await.unwrap())
    } else {
        Box::new(
            RabbitQueue::connect(&open::url("AMQP"), &process.settings["LINKMILL_NAMESPACE"]).await.unwrap(),
        )
    };
    queue.publish(Lane::Small, vec!["garbage".into()]).await.unwrap();
    drop(queue);
    process.restart().await;

    let api = service.api();
    for deaths in [1.0, 2.0] {
        let has_died = async || {
            api.metric("linkmill_dead_lettered_total").await == deaths
                && api.metric("linkmill_dead_letters").await == 1.0
        };
        eventually("the worker gives up", async || has_died().await.then_some(())).await;
        let letter = json!({
            "lane": "small",
            "reason": "a stored chunk message cannot be read",
            "content": "7 bytes that cannot be read",
        });
        assert_eq!(api.get("/dead-letters").await.is(200)["items"], json!([letter]));
        assert_eq!(api.post("/dead-letters/replay", json!({})).await.is(200)["replayed"], 1);
    }
    assert_eq!(api.run("", campaign_file(30)).await.0["created"], 30);
}

async fn old_jobs_are_erased_and_their_links_stay(setup: Setup) {
    let service = Service::with(setup, &[("LINKMILL_RETENTION_SECONDS", "2")]).await;
    let api = service.api();
    let submit = |rows| {
        Reply::from(api.upload("", "text/csv", campaign_file(rows)).header("idempotency-key", "monday"))
    };
    let job = submit(30).await.is(202);
    let path = format!("/jobs/{}", job["id"].as_str().unwrap());
    eventually("the job is erased", async || (api.get(&path).await.status == 404).then_some(())).await;
    api.results(&job, "").await.is(404);

    let links = api.all("/links?").await;
    assert_eq!(links.len(), 30);
    api.check_redirects(links.iter().map(|link| (link, link["longUrl"].as_str().unwrap().to_owned()))).await;
    assert_ne!(submit(31).await.is(202)["id"], job["id"]);
}

async fn workers_that_sweep_at_once_erase_everything_despite_a_damaged_record(setup: Setup) {
    let (dir, settings) = (TempDir::new().unwrap(), setup.settings(&[]));
    let store = open_store(&settings, dir.path()).await;
    let queue = open_queue(&settings, &store).await;
    let start = |clock| RunningRoles::start(config_of(&[]), Arc::clone(&store), Arc::clone(&queue), clock);
    let first = start(Clock::system()).await;
    join_all((0..150).map(|row| first.api.link(json!({"longUrl": url_of(row)})))).await;
    let damaged_marker = keys::orphans().map(|key| (key.item.with_sort(b"damaged"), "garbage".into()));
    store.insert(damaged_marker.into()).await.unwrap();
    assert_eq!(first.api.all("/jobs?").await.len(), 150);

    // Each sweeps once as it starts, and not again for half an hour.
    let next_year = Clock::system().now() + Duration::from_hours(365 * 24);
    let _workers = join_all([(); 3].map(|()| start(Clock::new(move || next_year)))).await;
    let has_no_jobs = async || all_items(&*store).await.iter().all(|(key, _)| !key.is_in(RecordKind::Jobs));
    eventually("every job is erased", async || has_no_jobs().await.then_some(())).await;
}

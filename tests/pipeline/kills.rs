use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

on_both!(
    killing_the_workers_in_mid_job_loses_and_doubles_nothing,
    killing_everything_after_a_202_loses_nothing
);

/// Every row must be a new link, so a row that was made twice would show as a link too many.
fn unique_rows(rows: usize) -> String {
    (1..=rows).fold("url,unique\n".to_owned(), |file, row| file + &url_of(row) + ",true\n")
}

async fn check_whole(api: &Client, job: &Value, rows: usize) {
    let job = api.ended(job).await;
    assert_eq!((&job["status"], &job["created"]), (&json!("completed"), &json!(rows)));
    let results = api.results(&job, "").await.lines();
    let keys = |items: &[Value]| items.iter().map(|item| item["key"].clone()).collect::<Vec<_>>();
    assert_eq!(keys(&results).iter().collect::<HashSet<_>>().len(), rows);
    assert_eq!(keys(&api.get("/export").await.lines()), keys(&results));
    assert_eq!(api.get("/campaigns/spring").await.is(200)["links"], rows);
    api.check_redirects(results.iter().zip((1..).map(url_of)).step_by(50)).await;
}

async fn killing_the_workers_in_mid_job_loses_and_doubles_nothing(setup: Setup) {
    let rows = if setup == Setup::Embedded { 60_000 } else { 25_000 };
    let mut service = Service::start(setup).await;
    let job = service.api().submit("campaign=spring", unique_rows(rows)).await;
    let (api, path) = (service.api(), format!("/jobs/{}", job["id"].as_str().unwrap()));
    let seen = eventually("some rows are done", async || {
        Some(api.get(&path).await.is(200)).filter(|job| job["created"] != 0)
    })
    .await;
    service.with_role("worker").for_each(Process::kill);
    assert_eq!(seen["status"], "running");
    for worker in service.with_role("worker") {
        worker.restart().await;
    }
    check_whole(&service.api(), &job, rows).await;
}

async fn killing_everything_after_a_202_loses_nothing(setup: Setup) {
    let mut service = Service::start(setup).await;
    let job = service.api().submit("campaign=spring", unique_rows(9000)).await;
    service.processes.iter_mut().for_each(Process::kill);
    for process in &mut service.processes {
        process.restart().await;
    }
    check_whole(&service.api(), &job, 9000).await;
}

/// What a client was told, and so must find again. Links share pages, so a write can harm its neighbours too.
#[derive(Default)]
struct Answered {
    /// By key. An edit whose answer was lost leaves two possible destinations.
    destinations: BTreeMap<String, Vec<String>>,
    sent: usize,
}

impl Answered {
    /// Makes and edits links until the server is gone.
    async fn write_until_killed(&mut self, api: &Client) -> reqwest::Result<()> {
        loop {
            self.sent += 1;
            let (url, edited) = (format!("https://example.com/one/{}", self.sent), url_of(self.sent));
            let request = api.request(Method::POST, "/links").json(&json!({"longUrl": url}));
            let link = Reply::try_from(request).await?.is(201);
            self.destinations.insert(link["key"].as_str().unwrap().to_owned(), vec![url]);

            let chosen = fastrand::usize(..self.destinations.len());
            let (key, possible) = self.destinations.iter_mut().nth(chosen).unwrap();
            possible.push(edited.clone());
            let request = api.request(Method::PATCH, &format!("/links/{key}"));
            Reply::try_from(request.json(&json!({"longUrl": edited}))).await?.is(200);
            *possible = vec![edited];
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_embedded_store_keeps_every_answered_write_through_repeated_kills() {
    const ROWS: usize = 100_000;
    let mut service = Service::start(Setup::Embedded).await;
    let job = service.api().submit("campaign=spring", unique_rows(ROWS)).await;
    let mut clients: [Answered; 4] =
        std::array::from_fn(|number| Answered { sent: number << 20, ..Answered::default() });
    for _ in 0..10 {
        let api = service.api();
        let writes = join_all(clients.iter_mut().map(|client| client.write_until_killed(&api)));
        let kill = async {
            tokio::time::sleep(Duration::from_millis(fastrand::u64(50..400))).await;
            service.processes[0].kill();
        };
        tokio::join!(writes, kill);
        service.processes[0].restart().await;
    }

    let api = service.api();
    assert_eq!(api.ended(&job).await["created"], ROWS);
    let results = api.results(&job, "").await.lines();
    api.check_redirects(results.iter().zip((1..).map(url_of)).step_by(20)).await;
    assert_eq!(api.get("/export?campaign=spring").await.lines().len(), ROWS);
    assert!(clients.iter().all(|client| !client.destinations.is_empty()));
    for (key, possible) in clients.iter().flat_map(|client| &client.destinations) {
        let found = api.location(key).await;
        assert!(possible.contains(&found), "{key} leads to {found}, and not to one of {possible:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_start_the_newest_links_are_in_memory_before_their_first_visit() {
    let mut service = Service::start(Setup::Embedded).await;
    let (_, results) = service.api().run("", campaign_file(500)).await;
    service.processes[0].kill();
    service.processes[0].restart().await;
    let api = service.api();
    eventually("it is warm", async || (api.metric("linkmill_cache_bytes").await > 100_000.0).then_some(()))
        .await;
    api.check_redirects(results.iter().zip((1..).map(url_of))).await;
    assert_eq!(api.metric("linkmill_cache_misses_total").await, 0.0);

    let key = results[7]["key"].as_str().unwrap();
    api.patch(&format!("/links/{key}"), json!({"longUrl": url_of(0)})).await.is(200);
    assert_eq!(api.location(key).await, url_of(0));
}

use std::collections::HashSet;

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

//! Deleting a campaign while other work goes on, and lists after many deletions.

use linkmill_backend::RecordKind;
use serde_json::json;

use super::{has, text};
use crate::pipeline::in_process::InProcess;
use crate::support::*;

on_both!(
    a_campaign_stays_deleted_although_an_older_job_is_still_filling_it,
    a_list_keeps_no_page_of_links_that_are_all_deleted,
);

async fn a_campaign_stays_deleted_although_an_older_job_is_still_filling_it(setup: Setup) {
    let InProcess { api, plan, .. } = &InProcess::start(setup).await;
    // More chunks than a worker takes at once: some wait in mid-claim, and the others in the queue.
    plan.hold_claims.send_replace(true);
    let job = api.submit("campaign=spring", campaign_file(8200)).await;
    let path = format!("/jobs/{}", text(&job["id"]));
    eventually("the job runs", async || (api.get(&path).await.is(200)["status"] == "running").then_some(()))
        .await;
    // The job has not even made the campaign yet.
    api.delete("/campaigns/autumn").await.is(404);
    has(&api.ended(&api.delete("/campaigns/spring").await.is(202)).await, json!({"status": "completed"}));
    plan.hold_claims.send_replace(false);

    has(&api.ended(&job).await, json!({"status": "completed", "created": 0, "failed": 8200}));
    let rows = api.results(&job, "format=jsonl").await.lines();
    assert!(rows.iter().all(|row| row["error"]["code"] == "campaign_paused"));
    api.get("/campaigns/spring").await.is(404);
    assert!(api.all("/campaigns?").await.is_empty() && api.all("/links?").await.is_empty());

    let (_, again) = api.run("campaign=spring", campaign_file(2)).await;
    assert_eq!(api.location(text(&again[0]["key"])).await, url_of(1));
    has(&api.get("/campaigns/spring").await.is(200), json!({"links": 2}));
}

async fn a_list_keeps_no_page_of_links_that_are_all_deleted(setup: Setup) {
    let InProcess { api, store, .. } = &InProcess::start(setup).await;
    let (_, kept) = api.run("", campaign_file(3)).await;
    api.run("campaign=spring", campaign_file(2100)).await;
    let single = api.link(json!({"longUrl": url_of(0)})).await;
    let pages =
        async || all_items(&**store).await.iter().filter(|(key, _)| key.is_in(RecordKind::Lists)).count();
    assert_eq!(pages().await, 8);

    api.ended(&api.delete("/campaigns/spring").await.is(202)).await;
    api.delete(&format!("/links/{single}")).await.is(204);
    assert_eq!(pages().await, 1);

    // A cursor into a page still holds after a deletion from that page.
    let first_page = api.get("/links?limit=1").await.is(200);
    api.delete(&format!("/links/{}", text(&kept[0]["key"]))).await.is(204);
    let rest = api.get(&format!("/links?cursor={}", text(&first_page["nextCursor"]))).await.is(200);
    assert_eq!(
        [&first_page["items"][0]["key"], &rest["items"][0]["key"]],
        [&kept[2]["key"], &kept[1]["key"]]
    );
    assert_eq!(rest["items"].as_array().unwrap().len(), 1);
}

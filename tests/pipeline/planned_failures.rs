use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use linkmill_backend::{Action, Change, Condition, ItemKey, Lane, RecordKind};
use linkmill_model::WorkspaceName;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_store::{Bus, Db, keys};
use serde_json::{Value, json};

use super::in_process::InProcess;
use crate::support::*;

on_both!(
    a_job_comes_out_right_whichever_call_fails,
    a_cancel_lets_started_chunks_finish_and_stops_the_others,
    a_chunk_that_cannot_be_read_fails_its_rows_and_the_job_ends,
    a_job_that_cannot_be_read_at_all_fails_and_says_so,
    a_job_keeps_the_key_prefix_that_its_domain_had_when_it_was_sent,
    a_small_job_does_not_wait_behind_a_large_one,
    a_message_that_comes_again_does_not_bring_back_its_erased_job,
);

async fn count_in(server: &InProcess, table: RecordKind) -> usize {
    server
        .store
        .dump()
        .try_fold(0, async |count, (key, _)| Ok(count + usize::from(key.is_in(table))))
        .await
        .unwrap()
}

/// As a careful client does: the same request again, for as long as the server asks for that.
async fn persistently(request: reqwest::RequestBuilder) -> Reply {
    eventually("the server answers", async || {
        Reply::try_from(request.try_clone().unwrap()).await.ok().filter(|reply| reply.status != 503)
    })
    .await
}

async fn a_job_comes_out_right_whichever_call_fails(setup: Setup) {
    let server = InProcess::start(setup).await;
    let (api, mut jobs) = (&server.api, 0);
    // Wide rows fill a chunk with five of them, so a few rows make a job of two chunks.
    let padding = "x".repeat(55_000);
    for after_applying in [false, true] {
        for call in 1.. {
            jobs += 1;
            let row = |row, url: &str| format!("{url},{},{padding}\n", row != 6);
            let urls = [1, 2, 3, 4, 5].map(|row| url_of(10 * jobs + row));
            let rows = urls.iter().map(String::as_str).chain(["nonsense", "https://example.com/shared"]);
            let file: String = ["url,unique,note\n".to_owned()]
                .into_iter()
                .chain(rows.enumerate().map(|(n, url)| row(n, url)))
                .collect();

            server.plan.fail_call(call, after_applying);
            let upload =
                api.upload(&format!("campaign=c{jobs}"), "text/csv", file).header("idempotency-key", jobs);
            let path =
                format!("/jobs/{}?wait=30", persistently(upload).await.is(202)["id"].as_str().unwrap());
            let job = persistently(api.request(reqwest::Method::GET, &path)).await.is(200);
            let has_failed = server.plan.disarm();

            let context = format!("call {call}, after applying: {after_applying}: {job}");
            assert_eq!([&job["total"], &job["created"], &job["failed"]], [7, 6, 1], "{context}");
            let results = api.results(&job, "").await.lines();
            assert_eq!(
                (results.len(), &results[5]["error"]["code"]),
                (7, &json!("url_invalid")),
                "{context}"
            );
            api.check_redirects(results.iter().zip(urls)).await;
            assert_eq!(api.all(&format!("/links?campaign=c{jobs}")).await.len(), 6, "{context}");
            assert_eq!(api.get(&format!("/campaigns/c{jobs}")).await.is(200)["links"], 6, "{context}");
            if !has_failed {
                assert!(call > 20, "a job of two chunks makes more calls than {call}");
                break;
            }
        }
    }
    assert_eq!((count_in(&server, RecordKind::Links).await, api.all("/jobs?").await.len()), (6 * jobs, jobs));
}

/// Holds the claims, and submits a job that is more than a worker takes at once.
async fn stuck_job(server: &InProcess) -> Value {
    server.plan.hold_claims.send_replace(true);
    let job = server.api.submit("", campaign_file(20_500)).await;
    let path = format!("/jobs/{}", job["id"].as_str().unwrap());
    eventually("it runs", async || {
        (server.api.get(&path).await.is(200)["status"] == "running").then_some(())
    })
    .await;
    job
}

async fn a_cancel_lets_started_chunks_finish_and_stops_the_others(setup: Setup) {
    let server = InProcess::start(setup).await;
    let (api, job) = (&server.api, stuck_job(&server).await);
    let path = format!("/jobs/{}", job["id"].as_str().unwrap());
    api.results(&job, "").await.is_problem(409, "job_not_ended");
    api.delete(&path).await.is_problem(409, "job_not_ended");
    assert_eq!(api.get(&format!("{path}?wait=1")).await.is(200)["status"], "running");
    assert_eq!(api.post(&format!("{path}/cancel"), json!({})).await.is(200)["status"], "running");
    server.plan.hold_claims.send_replace(false);

    let job = api.ended(&job).await;
    let created = job["created"].as_u64().unwrap() as usize;
    assert!(job["status"] == "canceled" && (1000..=16_000).contains(&created), "{job}");
    let canceled = api.results(&job, "status=canceled").await.lines();
    assert_eq!((canceled.len(), &job["canceled"]), (20_500 - created, &json!(20_500 - created)));
    assert_eq!(canceled.last().unwrap()["longUrl"], url_of(20_500));
    assert_eq!(count_in(&server, RecordKind::Links).await, created);

    api.delete(&path).await.is(204);
    assert_eq!(
        [count_in(&server, RecordKind::Inputs).await, count_in(&server, RecordKind::Results).await],
        [0, 0]
    );
}

async fn a_job_keeps_the_key_prefix_that_its_domain_had_when_it_was_sent(setup: Setup) {
    let server = InProcess::start(setup).await;
    let set_prefix =
        async |prefix| server.api.patch("/domains/short.test", json!({"keyPrefix": prefix})).await.is(200);
    set_prefix("old/").await;
    let job = stuck_job(&server).await;
    set_prefix("new/").await;
    server.plan.hold_claims.send_replace(false);
    let results = server.api.results(&server.api.ended(&job).await, "").await.lines();
    assert_eq!(results.iter().filter(|row| row["key"].as_str().unwrap().starts_with("old/")).count(), 20_500);
    assert!(server.api.link(json!({"longUrl": url_of(1)})).await.starts_with("new/"));
}

/// Spoils one stored part of a stuck job's input, and lets the job go on.
async fn damage_and_release(server: &InProcess, job: &Value, part: &[u8]) -> JobId {
    let id: JobId = job["id"].as_str().unwrap().parse().unwrap();
    let key = ItemKey::new(RecordKind::Inputs, &[id.as_bytes(), part], &[]);
    let damage = Change { key, condition: Condition::Any, action: Action::Put("not a record".into()) };
    assert!(server.store.commit(vec![damage]).await.unwrap());
    server.plan.hold_claims.send_replace(false);
    id
}

async fn a_job_that_cannot_be_read_at_all_fails_and_says_so(setup: Setup) {
    let (server, receiver) = (InProcess::start(setup).await, Receiver::start().await);
    server.api.post("/webhooks", json!({"url": receiver.url, "events": ["job.failed"]})).await.is(201);
    damage_and_release(&server, &stuck_job(&server).await, b"head").await;
    let hook = receiver.wait_for(1).await[0].json();
    let job = &hook["data"];
    assert_eq!([&hook["type"], &job["status"]], ["job.failed", "failed"]);
    assert_eq!(job["created"].as_u64().unwrap() + job["failed"].as_u64().unwrap(), 20_500);
}

async fn a_chunk_that_cannot_be_read_fails_its_rows_and_the_job_ends(setup: Setup) {
    let server = InProcess::start(setup).await;
    let (api, job) = (&server.api, stuck_job(&server).await);
    let id = damage_and_release(&server, &job, &19u32.to_be_bytes()).await;

    let job = api.ended(&job).await;
    assert_eq!(
        (&job["status"], &job["created"], &job["failed"]),
        (&json!("completed"), &json!(19_500), &json!(1000))
    );
    let results = api.results(&job, "").await.lines();
    assert!(results[19_000..20_000].iter().all(|result| result["error"]["code"] == "chunk_failed"));
    assert_eq!(api.location(results[20_000]["key"].as_str().unwrap()).await, url_of(20_001));
    let letters = eventually("it is a dead letter", async || {
        Some(api.get("/dead-letters").await.is(200)["items"].take()).filter(|items| items != &json!([]))
    })
    .await;
    assert_eq!(letters[0]["content"], format!("chunk 19 of job {id}"));
}

async fn a_small_job_does_not_wait_behind_a_large_one(setup: Setup) {
    let server = InProcess::start(setup).await;
    stuck_job(&server).await;
    // Its rows all fail, so it makes no claim and is not held.
    assert_eq!(server.api.run("", "url\nftp://example.com/a\nftp://example.com/b\n").await.0["failed"], 2);
    assert!(server.queue.depth(Lane::Medium).await.unwrap() > 0);
}

async fn a_message_that_comes_again_does_not_bring_back_its_erased_job(setup: Setup) {
    let server = InProcess::start(setup).await;
    let api = &server.api;
    api.link(json!({"longUrl": url_of(1)})).await;
    let id: JobId = serde_json::from_value(api.all("/jobs?only=single").await[0]["id"].clone()).unwrap();
    let db = Db::new(Arc::clone(&server.store));
    let stored = db.get(&keys::job(&WorkspaceName::DEFAULT, id)).await.unwrap().unwrap();
    let Task::Link { draft, .. } = stored.task else { panic!("not a single link") };
    let mut sent =
        Job::new(id, stored.workspace, Task::Link { draft, outcome: None }, 1, 1, stored.created_at);
    sent.is_unmarked = true;
    api.delete(&format!("/jobs/{id}")).await.is(204);

    // A younger message is taken for one whose request still waits.
    tokio::time::sleep(Duration::from_millis(600)).await;
    Bus::new(Arc::clone(&server.queue)).publish_job(&sent).await.unwrap();
    api.link(json!({"longUrl": url_of(2)})).await;
    api.get(&format!("/jobs/{id}")).await.is(404);
}

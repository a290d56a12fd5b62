//! What a failure can leave behind of a recipient, outside the records that an erasure reads first.

use std::sync::Arc;

use linkmill_backend::RecordKind;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{Clock, Draft, LongUrl, WorkspaceName};
use linkmill_store::records::ReplayedChunks;
use linkmill_store::{Actor, Bus, Db, keys};
use serde_json::json;

use super::in_process::InProcess;
use crate::support::*;

on_both!(
    an_erasure_finds_a_link_that_its_worker_never_listed,
    an_unlisted_link_is_listed_before_its_job_is_deleted,
    a_dead_letter_does_not_keep_its_request,
);

/// Gives the job, and the key of the first of its two links.
async fn job_with_unlisted_links(server: &InProcess) -> (JobId, String) {
    let (api, db) = (&server.api, Db::new(Arc::clone(&server.store)));
    let (job, results) = api.run("", campaign_file(2) + "c-3,nonsense\n").await;
    let id: JobId = job["id"].as_str().unwrap().parse().unwrap();
    // The store as it is when a second worker has made these links, and has died at once.
    let items = all_items(&*server.store).await.into_iter().map(|(key, _)| key);
    let lists = items.filter(|key| key.is_in(RecordKind::Lists) || key.is_in(RecordKind::ListFilters));
    db.delete_all(&Actor::System, &Vec::from_iter(lists)).await.unwrap();
    let note_replay = db.transact(&Actor::System, async |tx| {
        tx.put(&keys::replayed_chunks(id), &ReplayedChunks([0].into()));
        Ok(())
    });
    note_replay.await.unwrap();
    assert_eq!(api.get("/links").await.is(200)["items"], json!([]));
    (id, results[0]["key"].as_str().unwrap().to_owned())
}

async fn an_erasure_finds_a_link_that_its_worker_never_listed(setup: Setup) {
    let server = InProcess::start(setup).await;
    let (_, key) = job_with_unlisted_links(&server).await;
    check_erasure(&server.api, &key).await;
}

async fn an_unlisted_link_is_listed_before_its_job_is_deleted(setup: Setup) {
    let server = InProcess::start(setup).await;
    let (job, key) = job_with_unlisted_links(&server).await;
    server.api.delete(&format!("/jobs/{job}")).await.is(204);
    server.api.get(&format!("/jobs/{job}")).await.is(404);
    check_erasure(&server.api, &key).await;
}

async fn check_erasure(api: &Client, key: &str) {
    assert_eq!(api.ended(&api.delete("/recipients/c-1").await.is(202)).await["total"], 1);
    api.visit(key).await.is(410);
    let left = api.all("/links?").await;
    assert_eq!((left.len(), &left[0]["ref"]), (1, &json!("c-2")));
}

async fn a_dead_letter_does_not_keep_its_request(setup: Setup) {
    let (server, clock) = (InProcess::start(setup).await, Clock::system());
    let long_url = LongUrl::parse(&url_of(1)).unwrap();
    let draft = Box::new(Draft { long_url, reference: Some("c-1042".into()), ..Draft::default() });
    let task = Task::Link { draft, outcome: None };
    let mut job = Job::new(JobId::single(&clock), WorkspaceName::DEFAULT, task, 1, 1, clock.now());
    job.is_unmarked = true;
    // As if it had killed every worker that took it.
    (0..25).for_each(|_| _ = job.start(0, clock.now()));
    Bus::new(Arc::clone(&server.queue)).publish_job(&job).await.unwrap();

    let letter =
        eventually("it is a dead letter", async || server.queue.dead_letters(1).await.unwrap().1.pop());
    let kept = Bus::read_chunk(&letter.await.body).unwrap();
    assert_eq!((kept.chunk.job, kept.new_job), (job.id, None));
}

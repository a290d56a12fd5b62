//! Bytes that a later version has written.

use std::fs::File;

use bytes::Bytes;
use linkmill_backend::{Action, Change, Condition, Consistency, ItemKey, Lane, Store};
use linkmill_files::BackupWriter;
use linkmill_model::{Domain, Key, LinkId};
use linkmill_store::format::Format;
use linkmill_store::{Record, keys};
use serde_json::json;
use tempfile::TempDir;

use crate::links::has;
use crate::pipeline::InProcess;
use crate::support::*;

on_both!(a_newer_message_stays_in_its_queue, a_newer_link_is_never_taken_for_damage_or_for_a_free_key);

const NEWER: Bytes = Bytes::from_static(b"\x3f of a later version");

async fn put(store: &dyn Store, key: &ItemKey, value: Bytes) {
    let change = Change { key: key.clone(), condition: Condition::Any, action: Action::Put(value) };
    assert!(store.commit(vec![change]).await.unwrap());
}

async fn until_put_back(api: &Client, times: f64) {
    let is_put_back = async || api.metric("linkmill_newer_messages_total").await >= times;
    eventually("the message is put back", async || is_put_back().await.then_some(())).await;
    assert_eq!(api.get("/dead-letters").await.is(200)["items"], json!([]));
}

async fn a_newer_message_stays_in_its_queue(setup: Setup) {
    let InProcess { api, queue, .. } = &InProcess::start(setup).await;
    for lane in [Lane::Instant, Lane::Clicks] {
        queue.publish(lane, vec![NEWER]).await.unwrap();
    }
    until_put_back(api, 4.0).await;
    api.link(json!({"longUrl": url_of(1)})).await;
}

async fn a_newer_link_is_never_taken_for_damage_or_for_a_free_key(setup: Setup) {
    let InProcess { api, store, .. } = &InProcess::start(setup).await;
    let key = api.link(json!({"longUrl": url_of(1), "ref": "c-1"})).await;
    let item = keys::link(&LinkId { domain: Domain::DEFAULT, key: Key::parse(&key).unwrap() }).item;
    let stored =
        async || store.get(std::slice::from_ref(&item), Consistency::Strong).await.unwrap().remove(0);
    let readable = stored().await.unwrap();
    put(&**store, &item, NEWER).await;

    api.visit(&key).await.is(503);
    api.get(&format!("/links/{key}")).await.is_problem(503, "upgrading");
    api.delete(&format!("/links/{key}")).await.is_problem(503, "upgrading");
    let job = api.submit("", campaign_file(2)).await;
    until_put_back(api, 2.0).await;
    assert_eq!(stored().await, Some(NEWER));

    // To the job, this is as if a worker that can read the link had taken its chunk.
    put(&**store, &item, readable).await;
    has(&api.ended(&job).await, json!({"status": "completed", "existing": 1, "created": 1}));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_later_format_and_another_draft_are_refused_as_a_store_and_as_a_backup() {
    let Format { number, draft, .. } = Format::CURRENT;
    for (format, cause) in [
        (Format { number: number + 1, ..Format::CURRENT }, "upgrade linkmill"),
        (Format { draft: draft - 1, ..Format::CURRENT }, "another development version"),
    ] {
        let (dir, settings) = (TempDir::new().unwrap(), Setup::Embedded.settings(&[]));
        Process::start(dir.path(), settings.clone()).await.kill();
        put(&*open_store(&settings, dir.path()).await, &Format::key().item, format.encode()).await;
        let (_, log) = Process::try_start(dir.path(), settings.clone()).await.err().unwrap();
        assert!(log.contains(cause), "{log}");

        let mut backup = BackupWriter::new(File::create(dir.path().join("backup")).unwrap(), SECRET).unwrap();
        backup.item(Format::key().item.as_bytes(), &format.encode()).unwrap();
        backup.finish().unwrap();
        let mut restore = linkmill(&settings);
        let output =
            restore.args(["restore", "backup", "--data-dir", "new"]).current_dir(&dir).output().unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause));
        assert!(!output.status.success() && !dir.path().join("new").exists());
    }
}

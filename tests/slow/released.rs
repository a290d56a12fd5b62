//! Upgrades from the released version's real executable, which `scripts/soak` builds.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::links::{has, text};
use crate::support::*;
use crate::upgrading::run_upgrade;

const ROWS: usize = 20_000;

fn released() -> String {
    std::env::var("LINKMILL_TEST_RELEASED_EXECUTABLE").expect("run scripts/soak")
}

fn keys_of(results: &[Value]) -> Vec<&str> {
    results.iter().map(|result| text(&result["key"])).collect()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the released executable: run scripts/soak"]
async fn a_folder_goes_forward_and_back() {
    let dir = TempDir::new().unwrap();
    let mut server = Process::start(dir.path(), Setup::Embedded.settings(&[(EXECUTABLE, &released())])).await;
    let (_, first) = Client::new(&server.url).run("", campaign_file(ROWS)).await;

    server.settings.remove(EXECUTABLE);
    server.restart().await;
    let (job, again) = Client::new(&server.url).run("", campaign_file(ROWS)).await;
    assert!(job["existing"] == ROWS && keys_of(&again) == keys_of(&first));

    let backup = dir.path().join("backup");
    fs::write(&backup, Client::new(&server.url).get("/backup").await.body).unwrap();
    server.kill();
    let old_settings = Setup::Embedded.settings(&[(EXECUTABLE, &released())]);
    let restored = linkmill(&old_settings).args(["restore", "backup"]).current_dir(&dir).output().unwrap();
    assert!(!restored.status.success(), "the old version took a backup that it cannot serve");
    let (_, refusal) = Process::try_start(dir.path(), old_settings.clone()).await.err().unwrap();
    assert!(refusal.contains("the store has format 2"), "{refusal}");
    fs::rename(dir.path().join("store"), dir.path().join("store-format-2")).unwrap();
    fs::rename(dir.path().join("store-format-1"), dir.path().join("store")).unwrap();
    let server = Process::start(dir.path(), old_settings).await;
    assert_eq!(Client::new(&server.url).run("", campaign_file(ROWS)).await.0["existing"], ROWS);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the released executable: run scripts/soak"]
async fn a_cluster_is_replaced_process_by_process_while_it_redirects_and_works() {
    let settings = Setup::Cluster.settings(&[]);
    let mut old_settings = settings.clone();
    old_settings.insert(EXECUTABLE.into(), released());
    let mut old = Service::of_roles(&["gateway", "worker,notifier"], old_settings).await;
    let (key, receiver) = (old.api().link(json!({"longUrl": url_of(0)})).await, Receiver::start().await);
    let new = Service::of_roles(&["gateway", "worker,notifier"], settings.clone()).await;
    let api = new.api();

    let is_upgraded = CancellationToken::new();
    let visit_throughout = async {
        let mut visits = 0;
        while !is_upgraded.is_cancelled() {
            assert_eq!(api.location(&key).await, url_of(0));
            visits += 1;
        }
        visits
    };
    let procedure = async {
        // Side by side, the old processes count the new gateway's clicks and go on making links.
        let counted = async || old.api().get("/stats").await.is(200)["clicks"] != 0;
        eventually("the old worker counts", async || counted().await.then_some(())).await;
        let made_meanwhile = old.api().link(json!({"longUrl": url_of(1)})).await;
        assert_eq!(api.location(&made_meanwhile).await, url_of(1));
        old.api().patch(&format!("/links/{made_meanwhile}"), json!({"paused": true})).await.is(200);
        let is_paused = async || api.visit(&made_meanwhile).await.status == 410;
        eventually("the new gateway sees the edit", async || is_paused().await.then_some(())).await;

        let job = old.api().submit(&format!("callbackUrl={}", receiver.url), campaign_file(ROWS)).await;
        for process in old.processes.iter_mut().rev() {
            let refusal = run_upgrade(&settings, new.dir()).await.unwrap_err();
            assert!(refusal.contains("older version is still connected"), "{refusal}");
            assert!(process.stop().await.success());
            assert!(!process.log().contains("cannot be read"), "{}", process.log());
        }
        run_upgrade(&settings, new.dir()).await.unwrap();
        has(&api.ended(&job).await, json!({"status": "completed", "created": ROWS}));
        assert_eq!(receiver.wait_for(1).await[0].json()["data"]["id"], job["id"]);
        is_upgraded.cancel();
    };
    let (visits, ()) = tokio::join!(visit_throughout, procedure);
    until_counted(&api, &key, visits).await;
    assert_eq!(api.get("/dead-letters").await.is(200)["items"], json!([]));

    let Process { dir, settings, .. } = &old.processes[0];
    let (_, refusal) = Process::try_start(dir, settings.clone()).await.err().unwrap();
    assert!(refusal.contains("the store has format 2"), "{refusal}");
}

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::Command;

use bytes::Bytes;
use serde_json::json;
use tempfile::TempDir;

use crate::fixtures::{Fixture, Kind};
use crate::operations::resources::file_of_long_links;
use crate::support::*;

struct SmallDisk(TempDir);

impl SmallDisk {
    fn mount(mebibytes: u64) -> Self {
        let dir = TempDir::new().unwrap();
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", &format!("size={mebibytes}m"), "tmpfs"]).arg(dir.path());
        assert!(mount.status().unwrap().success(), "mounting a small disk needs root");
        Self(dir)
    }

    fn fill(&self, mebibytes: u64) -> io::Result<u64> {
        io::copy(&mut io::repeat(1).take(mebibytes << 20), &mut File::create(self.0.path().join("ballast"))?)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(self.0.path()).status();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root: run scripts/soak"]
async fn a_full_disk_refuses_new_work_and_loses_nothing() {
    let disk = SmallDisk::mount(320);
    let mut server = Process::start(&disk.0.path().join("data"), Setup::Embedded.settings(&[])).await;
    let api = Client::new(&server.url);
    disk.fill(56).unwrap();
    let (_, results) = api.run("", campaign_file(100)).await;
    let key = results[0]["key"].as_str().unwrap();

    // Just under 256 MiB are left.
    disk.fill(65).unwrap();
    let refusal = Reply::from(api.upload("", "text/csv", campaign_file(1))).await;
    assert!(refusal.is_problem(503, "overloaded").contains("256 MiB"));
    assert_ne!(refusal.header("retry-after"), "");
    api.post("/links", json!({"longUrl": url_of(0)})).await.is_problem(503, "overloaded");

    assert_eq!(disk.fill(320).unwrap_err().kind(), io::ErrorKind::StorageFull);
    api.check_redirects(results.iter().zip((1..).map(url_of))).await;
    // More than fits in a page that the journal has already.
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(20_000).collect();
    api.patch(&format!("/links/{key}"), json!({"longUrl": url_of(0) + &noise})).await.is(503);

    fs::remove_file(disk.0.path().join("ballast")).unwrap();
    assert_eq!(api.run("", campaign_file(200)).await.0["created"], 100);
    until_counted(&api, key, 1).await;
    server.restart().await;
    assert_eq!(Client::new(&server.url).run("", campaign_file(200)).await.0["existing"], 200);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root: run scripts/soak"]
async fn an_upload_that_does_not_fit_is_refused_and_its_space_comes_back() {
    let disk = SmallDisk::mount(624);
    let server = Process::start(&disk.0.path().join("data"), Setup::Embedded.settings(&[])).await;
    let (api, piece) = (Client::new(&server.url), file_of_long_links(100, 30_000));
    let refusal = Reply::from(api.upload("", "text/plain", piece.repeat(270))).await;
    assert!(refusal.is_problem(503, "overloaded").contains("disk"));
    let has_room = async || (api.metric("linkmill_disk_free_bytes").await > 400e6).then_some(());
    eventually("the space is back", has_room).await;
    assert_eq!(api.run("", campaign_file(100)).await.0["created"], 100);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root: run scripts/soak"]
async fn a_job_gives_back_its_space_although_the_one_that_ran_beside_it_could_not_be_copied() {
    let disk = SmallDisk::mount(1300);
    let server = Process::start(&disk.0.path().join("data"), Setup::Embedded.settings(&[])).await;
    let api = Client::new(&server.url);
    // All but its first hundred rows find their links, so it is the rows that take the room.
    let file = Bytes::from(file_of_long_links(100, 30_000).repeat(90));
    let run = async || {
        let job = Reply::from(api.upload("", "text/plain", file.clone())).await;
        format!("/jobs/{}", api.ended(&job.is(202)).await["id"].as_str().unwrap())
    };
    let (first, second) = tokio::join!(run(), run());
    let free_mebibytes = async || api.metric("linkmill_disk_free_bytes").await as u64 >> 20;
    disk.fill(free_mebibytes().await - 140).unwrap();

    api.delete(&first).await.is(204);
    eventually("the space is back", async || (free_mebibytes().await > 330).then_some(())).await;
    assert_eq!(api.get(&second).await.is(200)["existing"], 8900);
    assert_eq!(api.run("", campaign_file(100)).await.0["created"], 100);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root: run scripts/soak"]
async fn deleting_pausing_and_backups_work_on_a_disk_that_something_else_has_filled() {
    let disk = SmallDisk::mount(500);
    let server = Process::start(&disk.0.path().join("data"), Setup::Embedded.settings(&[])).await;
    let api = Client::new(&server.url);
    let (job, spring) = api.run("campaign=spring", campaign_file(3000)).await;
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    assert_eq!(disk.fill(500).unwrap_err().kind(), io::ErrorKind::StorageFull);

    api.location(&key).await;
    api.patch("/campaigns/spring", json!({"paused": true})).await.is(200);
    api.delete(&format!("/jobs/{}", job["id"].as_str().unwrap())).await.is(204);
    api.delete(&format!("/links/{}", spring[0]["key"].as_str().unwrap())).await.is(204);
    assert_eq!(api.ended(&api.delete("/campaigns/spring").await.is(202)).await["updated"], 2999);
    assert_eq!(api.get("/backup").await.status, 200);
    assert_eq!(api.metric("linkmill_clicks_waiting").await, 1.0);

    disk.fill(0).unwrap();
    until_counted(&api, &key, 1).await;
    assert_eq!(api.run("", campaign_file(100)).await.0["created"], 100);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root: run scripts/soak"]
async fn an_upgrade_that_would_not_fit_is_refused_before_it_begins() {
    let (disk, settings) = (SmallDisk::mount(500), Setup::Embedded.settings(&[]));
    let dir = disk.0.path().join("data");
    Fixture::of_format_1(Kind::Folder).load(&settings, &dir).await;
    disk.fill(300).unwrap();
    let (_, refusal) = Process::try_start(&dir, settings.clone()).await.err().unwrap();
    assert!(refusal.contains("of free space, and the disk has"), "{refusal}");
    assert!(!dir.join("store-upgrading").exists());

    disk.fill(0).unwrap();
    let server = Process::start(&dir, settings).await;
    assert_eq!(Client::new(&server.url).location("crm").await, "https://example.com/");
}

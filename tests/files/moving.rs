//! `backup`, `restore` and `--read-only`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::clicks::{counted, feed};
use crate::links::{has, text};
use crate::support::*;
use crate::teams::with_new_key;

on_both!(
    everything_moves_to_another_store_and_back,
    a_backup_of_a_busy_server_holds_what_had_finished_and_its_jobs_go_on,
    only_a_whole_backup_is_restored_and_only_into_an_empty_store
);

const ROWS: usize = 1200;

/// The message, if it fails.
async fn restore(file: &Path, data_dir: &Path, settings: &Settings) -> Result<(), String> {
    let mut command = tokio::process::Command::from(linkmill(settings));
    command.arg("restore").arg(file).arg("--data-dir").arg(data_dir).kill_on_drop(true);
    let output = tokio::time::timeout(DEADLINE, command.output()).await.unwrap().unwrap();
    output.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
}

async fn back_up(api: &Client, file: &Path) {
    let settings = [("LINKMILL_URL".into(), api.url.clone()), ("LINKMILL_API_KEY".into(), ADMIN_KEY.into())];
    let mut command = tokio::process::Command::from(linkmill(&settings.into()));
    assert!(command.arg("backup").arg(file).status().await.unwrap().success());
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
}

/// Makes the server read-only, and starts a new one from its backup. An embedded one is not told the secret.
async fn moved(old: &mut Process, to: Setup, dir: &Path) -> Process {
    assert!(old.stop().await.success());
    old.settings.insert("LINKMILL_READ_ONLY".into(), "true".into());
    old.restart().await;
    let (api, file) = (Client::new(&old.url), old.dir.join("backup"));
    api.post("/links", json!({"longUrl": url_of(0)})).await.is_problem(403, "read_only");
    api.delete("/links/once").await.is_problem(403, "read_only");
    api.get("/links/once").await.is(200);
    back_up(&api, &file).await;

    let mut settings = to.settings(&[]);
    settings.retain(|name, _| to == Setup::Cluster || name != "LINKMILL_SECRET");
    restore(&file, dir, &settings).await.unwrap();
    Process::start(dir, settings).await
}

async fn everything_moves_to_another_store_and_back(setup: Setup) {
    let (mut first, dir) = (Service::start(Setup::Embedded).await, TempDir::new().unwrap());
    let api = first.api();
    let (job, rows) = api.run("campaign=spring", campaign_file(ROWS)).await;
    let (_, key) = with_new_key(&api, json!({})).await;
    api.link(json!({"longUrl": url_of(0), "key": "once", "maxClicks": 1})).await;
    api.link(json!({"longUrl": url_of(0), "key": "gone"})).await;
    api.delete("/links/gone").await.is(204);
    let secret = api.get("/webhooks/secret").await.is(200);
    // So soon before the stop that they have not been counted yet.
    api.location("once").await;
    api.location(text(&rows[0]["key"])).await;

    let check = async |process: &Process, earlier_visits: u64| {
        let api = Client::new(&process.url);
        counted(&api, &format!("/links/{}/stats", text(&rows[0]["key"])), 1 + earlier_visits, 0).await;
        api.check_redirects(rows.iter().zip((1..).map(url_of))).await;
        let stats = counted(&api, "/campaigns/spring/stats", 1 + (earlier_visits + 1) * ROWS as u64, 0).await;
        has(&stats, json!({"links": ROWS, "clickedLinks": ROWS}));
        assert_eq!([api.visit("once").await.status, api.visit("gone").await.status], [410, 410]);
        assert_eq!(api.results(&job, "").await.lines(), rows);
        assert_eq!(api.get("/webhooks/secret").await.is(200), secret);
        let (again, same) = api.with_key(text(&key["key"])).run("campaign=spring", campaign_file(ROWS)).await;
        has(&again, json!({"existing": ROWS}));
        let keys = |rows: &[Value]| rows.iter().map(|row| row["key"].clone()).collect::<Vec<_>>();
        assert_eq!(keys(&same), keys(&rows));

        let new = api.link(json!({"longUrl": url_of(0), "unique": true})).await;
        counted(&api, &format!("/links/{new}/stats"), 0, 0).await;
        assert_eq!(api.get("/links?limit=1").await.is(200)["items"][0]["key"], new);
    };
    let mut second = moved(&mut first.processes[0], setup, &dir.path().join("second")).await;
    check(&second, 0).await;
    let third = moved(&mut second, Setup::Embedded, &dir.path().join("third")).await;
    check(&third, 1).await;

    // Until the DNS name has moved, visitors still come to the old server.
    let late = text(&rows[1]["key"]);
    assert_eq!(first.api().location(late).await, url_of(2));
    let move_clicks = async |first: &Service, to: &Client| {
        let folder = first.processes[0].dir.to_str().unwrap();
        let output = first.cli(&["move-clicks", folder, "--url", &to.url]).await;
        output.status.success().then_some(()).ok_or_else(|| String::from_utf8(output.stderr).unwrap())
    };
    let new = Client::new(&third.url);
    assert!(move_clicks(&first, &new).await.unwrap_err().contains("another process is using it"));
    assert!(first.processes[0].stop().await.success());
    let stranger = Service::with(Setup::Embedded, &[("LINKMILL_SECRET", &"x".repeat(32))]).await;
    assert!(move_clicks(&first, &stranger.api()).await.unwrap_err().contains("another secret"));
    for _ in 0..2 {
        move_clicks(&first, &new).await.unwrap();
    }
    counted(&new, &format!("/links/{late}/stats"), 3, 0).await;
    assert_eq!(feed(&new, &format!("key={late}"), 3).await.len(), 3);
}

async fn a_backup_of_a_busy_server_holds_what_had_finished_and_its_jobs_go_on(setup: Setup) {
    const BUSY_ROWS: usize = 6000;
    let old = Service::start(setup).await;
    let (api, file, dir) = (old.api(), old.dir().join("backup"), old.dir().join("new"));
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    api.patch(&format!("/links/{key}"), json!({"longUrl": url_of(1)})).await.is(200);
    let job = api.submit("campaign=spring", campaign_file(BUSY_ROWS)).await;
    back_up(&api, &file).await;

    let settings = Setup::Embedded.settings(&[]);
    restore(&file, &dir, &settings).await.unwrap();
    let server = Process::start(&dir, settings).await;
    let new = Client::new(&server.url);
    assert_eq!(new.location(&key).await, url_of(1));
    has(&new.ended(&job).await, json!({"status": "completed", "created": BUSY_ROWS}));
    let rows = new.results(&job, "").await.lines();
    new.check_redirects(rows.iter().zip((1..).map(url_of)).step_by(20)).await;
    assert_eq!(new.get("/export?campaign=spring").await.lines().len(), BUSY_ROWS);
    has(&new.get("/campaigns/spring").await.is(200), json!({"links": BUSY_ROWS}));
}

async fn only_a_whole_backup_is_restored_and_only_into_an_empty_store(setup: Setup) {
    let old = Service::start(Setup::Embedded).await;
    let key = old.api().link(json!({"longUrl": url_of(1)})).await;
    let (file, bad, dir) = (old.dir().join("backup"), old.dir().join("bad"), old.dir().join("new"));
    back_up(&old.api(), &file).await;
    let (whole, settings) = (fs::read(&file).unwrap(), setup.settings(&[]));
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..whole.len() - 1], &whole[..whole.len() / 2], &flipped, b"url\n"] {
        fs::write(&bad, damaged).unwrap();
        assert!(restore(&bad, &dir, &settings).await.unwrap_err().contains("backup"));
    }
    let other_secret = setup.settings(&[("LINKMILL_SECRET", &"x".repeat(32))]);
    assert!(restore(&file, &dir, &other_secret).await.unwrap_err().contains("LINKMILL_SECRET"));

    restore(&file, &dir, &settings).await.unwrap();
    assert!(restore(&file, &dir, &settings).await.unwrap_err().contains("not empty"));
    let new = Process::start(&dir, settings).await;
    assert_eq!(Client::new(&new.url).location(&key).await, url_of(1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restore_that_broke_off_is_not_served_until_it_is_run_again() {
    let old = Service::start(Setup::Embedded).await;
    let key = old.api().link(json!({"longUrl": url_of(1)})).await;
    let (file, dir) = (old.dir().join("backup"), old.dir().join("new"));
    back_up(&old.api(), &file).await;
    let mut settings = Setup::Embedded.settings(&[]);
    settings.remove("LINKMILL_SECRET");
    // A folder in the secret's place stops the restore once it has begun.
    fs::create_dir_all(dir.join("secret")).unwrap();
    restore(&file, &dir, &settings).await.unwrap_err();
    fs::remove_dir(dir.join("secret")).unwrap();

    for settings in [settings.clone(), Setup::Embedded.settings(&[])] {
        let (_, log) = Process::try_start(&dir, settings).await.err().expect("it was served");
        assert!(log.lines().last().unwrap().contains("run `linkmill restore` again"), "{log}");
    }
    restore(&file, &dir, &settings).await.unwrap();
    let new = Process::start(&dir, settings).await;
    assert_eq!(Client::new(&new.url).location(&key).await, url_of(1));
}

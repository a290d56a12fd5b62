//! No request within the limits stops the server, loses a click or holds up another workspace.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use flate2::{Compression, write::GzEncoder};
use futures_util::FutureExt;
use futures_util::future::join_all;
use linkmill_files::InputFormat;
use reqwest::Method;
use rlimit::Resource;
use serde_json::json;

use super::wire::Wire;
use super::{readiness, says_to_retry};
use crate::clicks::counted;
use crate::links::text;
use crate::support::*;

/// It does not compress.
fn noise(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(length).collect()
}

pub fn file_of_long_links(rows: usize, length: usize) -> String {
    (0..rows).map(|row| format!("{}&t={}\n", url_of(row), noise(length))).collect()
}

async fn other_team(api: &Client) -> Client {
    api.post("/workspaces", json!({"name": "sales"})).await.is(201);
    api.with_key(text(&api.post("/keys", json!({"name": "CRM", "workspace": "sales"})).await.is(201)["key"]))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_new_user_agents_and_a_stop_lose_no_click() {
    const VISITS: usize = 20_000;
    let mut service = Service::with(Setup::Embedded, &[("LINKMILL_DRAIN_SECONDS", "100")]).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    let mut wire = Wire::to(&api).await;
    for hundred in 0..VISITS / 100 {
        let visit = |number| {
            let agent = format!("Mozilla/5.0 (Linux; Android 13; {hundred}-{number}-{})", "7".repeat(400));
            format!("GET /{key} HTTP/1.1\r\nhost: short.test\r\nuser-agent: {agent}\r\n\r\n")
        };
        wire.send(&String::from_iter((0..100).map(visit))).await;
        wire.until_answered(100).await;
    }
    assert!(service.processes[0].stop().await.success());
    service.processes[0].restart().await;
    counted(&service.api(), "/stats", VISITS as u64, 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workspaces_stalled_uploads_and_unread_exports_leave_room_for_others() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_MEMORY_MB", "256")]).await;
    let (api, file) = (service.api(), campaign_file(3));
    let sales = other_team(&api).await;
    api.ended(&api.submit("", file_of_long_links(600, 30_000)).await).await;

    let _uploads = join_all((0..4).map(|_| Wire::upload(&api, file.len()))).await;
    let export =
        async |_| api.request(Method::GET, "/export").send().await.unwrap().error_for_status().unwrap();
    let _exports = join_all((0..4).map(export)).await;
    says_to_retry(&Reply::from(api.upload("", "text/csv", file.clone())).await, 503);
    says_to_retry(&api.get("/export").await, 503);

    assert_eq!(sales.run("", file).await.1.len(), 3);
    assert_eq!(sales.get("/export").await.lines().len(), 3);
    assert_eq!(api.get("/backup").await.status, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_that_only_drips_is_cut_off() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_IDLE_SECONDS", "2")]).await;
    let mut wire = Wire::upload(&service.api(), 1_000_000).await;
    let drip = async || {
        wire.send("a").await;
        wire.0.peek(&mut [0]).now_or_never()
    };
    eventually("the server answers", drip).await.unwrap();
    assert_eq!(wire.status().await, 408);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_small_packed_file_of_blank_lines_is_refused_long_before_its_end() {
    let service = Service::start(Setup::Embedded).await;
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(format!("{}\n", " ".repeat(1023)).repeat(1024).as_bytes()).unwrap();
    let upload = service.api().upload("", "application/x-ndjson", packed.finish().unwrap().repeat(3000));
    let refusal = Reply::from(upload.header("content-encoding", "gzip")).await;
    assert!(refusal.is_problem(413, "body_too_large").contains("first 160 MiB have only 0 rows"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_that_announces_too_much_is_refused_before_it_is_sent() {
    let service = Service::start(Setup::Embedded).await;
    let workbook = format!("content-type: {}\r\ncontent-length: 200000000", InputFormat::Xlsx.media_type());
    for (route, headers) in [
        ("jobs", workbook.as_str()),
        ("links", "content-length: 1048577"),
        ("jobs", "content-type: text/csv\r\ncontent-length: 5000000000"),
        ("jobs", "content-type: text/csv\r\ncontent-encoding: gzip\r\ncontent-length: 5000000000"),
    ] {
        let mut wire = Wire::to(&service.api()).await;
        let head = format!("host: short.test\r\nauthorization: Bearer {ADMIN_KEY}\r\n{headers}");
        wire.send(&format!("POST /api/v1/{route} HTTP/1.1\r\n{head}\r\n\r\n")).await;
        assert_eq!(wire.status().await, 413, "{headers}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_of_long_links_is_short_and_its_cursor_leads_to_all_others() {
    let service = Service::start(Setup::Embedded).await;
    let api = service.api();
    api.ended(&api.submit("", file_of_long_links(200, 30_000)).await).await;
    let pages = join_all((0..20).map(|_| api.get("/links?limit=1000"))).await;
    assert!(pages.iter().all(|page| page.status == 200 && page.body.len() < 1_200_000));
    assert_eq!(api.all("/links?").await.len(), 200);
}

fn mebibytes_under(path: &Path) -> u64 {
    let usage = Command::new("du").args(["-sm"]).arg(path).output().unwrap().stdout;
    String::from_utf8(usage).unwrap().split('\t').next().unwrap().parse().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_three_jobs_in_four_gives_their_space_back() {
    let service = Service::start(Setup::Embedded).await;
    let (api, mut jobs) = (service.api(), Vec::new());
    for _ in 0..4 {
        let rows: String = (0..300).map(|row| format!("{row},{},{}\n", url_of(row), noise(50_000))).collect();
        jobs.push(api.ended(&api.submit("", format!("ref,url,note\n{rows}")).await).await);
    }
    // The journal has a size of its own.
    let tables = service.processes[0].dir.join("store/keyspaces");
    eventually("most of the rows are in tables", async || (mebibytes_under(&tables) > 30).then_some(()))
        .await;
    for job in &jobs[1..] {
        api.delete(&format!("/jobs/{}", text(&job["id"]))).await.is(204);
    }
    eventually("one job's rows are left", async || (mebibytes_under(&tables) < 20).then_some(())).await;
    assert_eq!(api.results(&jobs[0], "").await.lines().len(), 300);
    assert!(api.metric("linkmill_disk_free_bytes").await > 1e8);
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_connections_never_take_the_files_that_the_store_needs() {
    let dir = tempfile::TempDir::new().unwrap();
    let server = Process::start(dir.path(), Setup::Embedded.settings(&[(OPEN_FILES, "1024")])).await;
    let (api, file) = (Client::new(&server.url), file_of_long_links(1500, 30_000));
    let mut upload = Wire::upload(&api, file.len()).await;
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let idle = join_all((0..1100).map(|_| Wire::to(&api))).await;
    upload.send(&file).await;
    assert_eq!(upload.status().await, 202);

    drop(idle);
    eventually("there is room again", async || {
        Reply::try_from(api.plain(Method::GET, "/healthz")).await.ok().filter(|reply| reply.status == 200)
    })
    .await;
    assert_eq!(api.ended(&api.all("/jobs?").await[0]).await["created"], 1500);
}

#[tokio::test(flavor = "multi_thread")]
async fn after_an_io_error_the_process_says_so_and_exits_and_the_next_has_everything() {
    let mut service = Service::start(Setup::Embedded).await;
    let api = service.api();
    let (rows, file) = (api.run("", campaign_file(30)).await.1, file_of_long_links(700, 30_000));
    let mut upload = Wire::upload(&api, file.len()).await;
    let (mut probe, server) = (Wire::to(&api).await, &mut service.processes[0]);
    assert_eq!((probe.visit("healthz").await, readiness(&api).await), (200, 200));

    // The upload makes the store write a new file, which it now cannot open.
    rlimit::prlimit(server.id() as i32, Resource::NOFILE, Some((1, 1)), None).unwrap();
    upload.send(&file).await;
    eventually("the probe fails", async || (probe.visit("healthz").await == 503).then_some(())).await;
    assert_eq!((probe.visit("readyz").await, server.exited().await.code()), (503, Some(1)));
    assert!(server.log().contains("the store has failed"));
    server.restart().await;
    service.api().check_redirects(rows.iter().zip((1..).map(url_of))).await;
}

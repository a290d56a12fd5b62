//! Too many clients, and clients that are too slow.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::says_to_retry;
use super::wire::Wire;
use crate::support::*;

const IMPATIENT: (&str, &str) = ("LINKMILL_IDLE_SECONDS", "2");

#[tokio::test(flavor = "multi_thread")]
async fn idle_connections_are_closed() {
    let service = Service::with(Setup::Embedded, &[IMPATIENT]).await;
    let (silent, mut used) = (Wire::to(&service.api()).await, Wire::to(&service.api()).await);
    assert_eq!(used.visit("healthz").await, 200);
    tokio::join!(silent.until_closed(), used.until_closed());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_head_that_drips_in_does_not_hold_its_connection() {
    let service = Service::with(Setup::Embedded, &[IMPATIENT]).await;
    let mut wire = Wire::to(&service.api()).await;
    wire.send("GET /healthz HTTP/1.1\r\nx-slow: ").await;
    eventually("the connection is closed", async || wire.0.write_all(b"a").await.err()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_reads_no_answers_is_dropped() {
    let service = Service::with(Setup::Embedded, &[IMPATIENT]).await;
    let mut wire = Wire::to(&service.api()).await;
    let request = b"GET /api/openapi.json HTTP/1.1\r\nhost: short.test\r\n\r\n";
    let ask = async { while wire.0.write_all(request).await.is_ok() {} };
    timeout(DEADLINE, ask).await.expect("the connection stays open");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_may_be_slow_but_may_not_stall() {
    let service = Service::with(Setup::Embedded, &[IMPATIENT]).await;
    let (api, file) = (service.api(), campaign_file(300));
    let (mut slow, mut stalled) =
        tokio::join!(Wire::upload(&api, file.len()), Wire::upload(&api, file.len()));
    stalled.send(&campaign_file(299)).await;
    for lines in Vec::from_iter(file.split_inclusive('\n')).chunks(10) {
        slow.send(&lines.concat()).await;
        tokio::time::sleep(Duration::from_millis(150)).await;
    }
    assert_eq!((slow.status().await, stalled.status().await), (202, 408));
    assert_eq!(service.api().all("/jobs?").await.len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_thirty_third_upload_at_once_is_refused() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_MEMORY_MB", "2048")]).await;
    let (api, file) = (service.api(), campaign_file(3));
    let uploads = join_all((0..32).map(|_| Wire::upload(&api, file.len()))).await;
    says_to_retry(&Reply::from(api.upload("", "text/csv", file.clone())).await, 503);
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    assert_eq!(api.location(&key).await, url_of(0));

    for mut upload in uploads {
        upload.send(&file).await;
        assert_eq!(upload.status().await, 202);
    }
    api.submit("", file).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_past_the_limit_are_told_to_retry() {
    let service = Service::with(Setup::Embedded, &[("LINKMILL_MAX_CONNECTIONS", "5")]).await;
    let (api, mut wires) = (service.api(), Vec::new());
    for _ in 0..5 {
        wires.push(Wire::upload(&api, 1000).await);
    }
    says_to_retry(&api.visit("healthz").await, 503);
    wires.pop();
    eventually("there is room again", async || (api.visit("healthz").await.status == 200).then_some(()))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_connections_give_way_when_there_is_no_room_for_new_ones() {
    let settings = [("LINKMILL_MAX_CONNECTIONS", "16"), ("LINKMILL_IDLE_SECONDS", "600")];
    let service = Service::with(Setup::Embedded, &settings).await;
    let (api, file) = (service.api(), campaign_file(3));
    let mut upload = Wire::upload(&api, file.len()).await;
    let _idle = join_all((0..15).map(|_| Wire::to(&api))).await;
    eventually("there is room again", async || (api.visit("healthz").await.status == 200).then_some(()))
        .await;
    upload.send(&file).await;
    assert_eq!(upload.status().await, 202);
}

fn resident_kib(process: &Process) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Linux and 11,000 open files: run scripts/test"]
async fn ten_thousand_open_connections_take_little_memory() {
    const CONNECTIONS: usize = 10_000;
    assert!(rlimit::increase_nofile_limit(u64::MAX).unwrap() >= 11_000);
    let service = Service::with(Setup::Embedded, &[("LINKMILL_IDLE_SECONDS", "600")]).await;
    let api = service.api();
    let key = api.link(json!({"longUrl": url_of(0)})).await;
    api.location(&key).await;
    until_counted(&api, &key, 1).await;

    let (before, mut wires) = (resident_kib(&service.processes[0]), Vec::new());
    while wires.len() < CONNECTIONS {
        let open = async |_| {
            let mut wire = Wire::to(&api).await;
            assert_eq!(wire.visit(&key).await, 302);
            wire
        };
        wires.extend(join_all((0..200).map(open)).await);
    }
    assert!(api.metric("linkmill_connections").await > CONNECTIONS as f64);
    let each = resident_kib(&service.processes[0]).saturating_sub(before) / CONNECTIONS;
    println!("a connection takes {each} KiB");
    assert!(each < 40);
    assert_eq!(api.location(&key).await, url_of(0));
}

//! The click log: how soon a click can be read, how fast many can, and what they take on the disk.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use super::redirects::until_counted;
use super::{time_each, time_once, webhooks};
use crate::load::{key_file, wrk};
use crate::report::{Report, median, per_second, percentile};
use crate::server::{Server, bytes_under};
use crate::{Bench, inputs};

const CLICKS_FOR_A_LINK: usize = 10;
const DAYS: usize = 30;

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    delays(bench, report).await?;

    let mut server = Server::start(bench).await?;
    // The job's results would expire during the month, and so hide some of the clicks' bytes.
    server.settings.push(("LINKMILL_RETENTION_SECONDS", "31536000".into()));
    let options = "campaign=spring&tagColumn=store&to=https://shop.example.com/?c={customer_id}%26t={token}";
    let made = server.run_csv(options, inputs::customers(bench.links)).await?;
    let keys = made.keys()?;
    let file = key_file(server.dir.path(), &keys)?;
    let before = bytes_at_rest(&mut server).await?;
    let clicks = visit_for_a_month(&mut server, &file, bench.links * CLICKS_FOR_A_LINK).await?;
    let bytes = bytes_at_rest(&mut server).await? - before;

    let series = server.get("/campaigns/spring/stats").await?["series"].take();
    let days = series.as_array().into_iter().flatten().filter(|day| day["clicks"] != 0).count();
    report.note("Clicks in the log", &format!("{clicks} on {} links, over {days} days", bench.links));
    report.at_most("  disk for each", bytes / clicks as f64, 40.0, "bytes");
    report.at_least("  the feed", read_feed(&server, bench.links).await?, 100_000.0);
    let began = Instant::now();
    let lines = server.download("/clicks/export?format=csv").await?;
    ensure!(lines > clicks, "the export has {lines} lines for {clicks} clicks");
    report.at_least("  the export", per_second(lines, began.elapsed()), 250_000.0);
    for (work, path, target) in [
        ("a campaign's report by variant", "/campaigns/spring/report?by=variant".into(), 1000.0),
        ("by tag", "/campaigns/spring/report?by=tag".into(), 1000.0),
        ("by link", "/campaigns/spring/report?by=link".into(), 1000.0),
        ("its statistics", "/campaigns/spring/stats".into(), 50.0),
        ("a link's visits", format!("/links/{}/clicks", keys[0]), 100.0),
        ("all about a recipient", "/recipients/00000042".to_owned(), 100.0),
    ] {
        let times = time_each(bench.rounds, async |_| server.get(&path).await).await?;
        report.within(&format!("  {work}"), median(&times), target);
    }
    Ok(())
}

async fn delays(bench: &Bench, report: &mut Report) -> Result<()> {
    let server = Server::start(bench).await?;
    let made = server.run_csv("", inputs::csv(0, 100)).await?;
    let (url, mut bodies) = webhooks::receiver().await?;
    let endpoint = json!({"url": format!("{url}/clicks"), "events": ["link.clicked"]});
    server.call(Method::POST, "/webhooks", &endpoint).await?;
    let keys = made.keys()?;
    let visit = async {
        for key in &keys {
            server.visit(key).await?;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        anyhow::Ok(())
    };
    let follow = async {
        let (mut delays, mut cursor) = (Vec::new(), String::new());
        while delays.len() < keys.len() {
            let page = server.get(&format!("/clicks?wait=30{cursor}")).await?;
            let new = ages(&page["items"], webhooks::now())?;
            ensure!(!new.is_empty(), "a click did not reach the feed");
            delays.extend(new);
            cursor = format!("&cursor={}", page["nextCursor"].as_str().context("no cursor")?);
        }
        Ok(delays)
    };
    let ((), to_feed) = tokio::try_join!(visit, follow)?;
    report.within("A click to the feed, p99", percentile(&to_feed, 99), 2000.0);
    let mut to_webhook = Vec::new();
    while to_webhook.len() < keys.len() {
        let (body, came) = webhooks::next(&mut bodies).await?;
        to_webhook.extend(ages(&body["data"]["items"], came)?);
    }
    report.within("A click to its webhook, p99", percentile(&to_webhook, 99), 3000.0);
    Ok(())
}

fn ages(clicks: &Value, now: Timestamp) -> Result<Vec<Duration>> {
    clicks.as_array().into_iter().flatten().map(|click| webhooks::age(&click["time"], now)).collect()
}

/// Makes real visits. libfaketime sets the server's clock back, to each day of the last month in turn.
async fn visit_for_a_month(server: &mut Server, key_file: &str, wanted: usize) -> Result<usize> {
    let libraries =
        fs::read_dir("/usr/lib")?.flatten().map(|it| it.path().join("faketime/libfaketimeMT.so.1"));
    let library = libraries.into_iter().find(|path| path.exists()).context("libfaketime is not installed")?;
    let (usual, mut clicks) = (server.settings.clone(), 0);
    for day in 1..=DAYS {
        server.settings.extend([
            ("LD_PRELOAD", library.display().to_string()),
            ("FAKETIME", format!("-{}d", DAYS - day)),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
            ("FAKETIME_FORCE_MONOTONIC_FIX", "0".into()),
        ]);
        server.restart().await?;
        while clicks < wanted * day / DAYS {
            clicks += wrk(server.url(), 1, &["visit", key_file])?.requests;
        }
        server.stop_cleanly()?;
        server.settings.clone_from(&usual);
    }
    server.restart().await?;
    until_counted(server, clicks).await?;
    Ok(clicks)
}

async fn bytes_at_rest(server: &mut Server) -> Result<f64> {
    server.settle().await?;
    server.stop_cleanly()?;
    server.restart().await?;
    server.settle().await?;
    Ok(bytes_under(server.dir.path())? as f64)
}

/// Clicks a second, for a reader who parses only the cursor.
async fn read_feed(server: &Server, clicks: usize) -> Result<f64> {
    const PAGE: usize = 10_000;
    let (pages, mut cursor) = (clicks.div_ceil(PAGE), String::new());
    let read = async {
        for _ in 0..pages {
            let page =
                server.send(server.request(Method::GET, &format!("/clicks?limit={PAGE}{cursor}"))).await?;
            let page = str::from_utf8(&page)?;
            ensure!(page.matches("\"outcome\"").count() == PAGE, "a page of the feed is not full");
            let next = page.rsplit_once("\"nextCursor\":\"").and_then(|(_, rest)| rest.split('"').next());
            cursor = format!("&cursor={}", next.context("no cursor")?);
        }
        Ok(())
    };
    Ok(per_second(pages * PAGE, time_once(read).await?))
}

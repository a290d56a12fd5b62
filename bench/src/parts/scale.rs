//! Ten times the links: the rate, the memory, what else can be done meanwhile, the start and the disk.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::json;

use super::{manage, time_once};
use crate::load::{Visitor, at_fixed_rate};
use crate::report::{Report, per_second, percentile};
use crate::server::{Ran, Server, bytes_under};
use crate::{Bench, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let rows = 10 * bench.links;
    let (file, small_file) = (inputs::csv(0, rows), inputs::csv(1, bench.links));
    let small = Server::start(bench).await?.run_csv(manage::OPTIONS, small_file.clone()).await?;

    let mut server = Server::start(bench).await?;
    let (ran, singles) = with_single_links(&server, server.run_csv(manage::OPTIONS, file.clone())).await?;
    let ran = ran.with("created", rows)?;
    report.ratio(&format!("CSV of {rows} rows"), ran.rate(), ("a tenth of it", small.rate()), 10.0 / 13.0);
    report.at_most("  memory", server.processes[0].peak_mebibytes()?, 1024.0, "MiB");
    report.within("  single links meanwhile, p99", percentile(&singles, 99), 100.0);
    let keys = ran.keys()?;
    for (work, is_clean) in [("after a kill", false), ("after a clean stop", true)] {
        if is_clean {
            server.stop_cleanly()?;
        }
        server.processes.clear();
        let start = async {
            server.restart().await?;
            ensure!(server.visit(keys[rows - 1]).await? == 302, "the last link is missing");
            Ok(())
        };
        report.within(&format!("  start to first redirect, {work}"), time_once(start).await?, 2000.0);
    }
    server.settle().await?;
    manage::one_at_a_time(&server, &keys, report).await?;
    report.at_least(
        &format!("Export of {rows} links"),
        per_second(rows, time_once(server.download("/export?format=csv")).await?),
        100_000.0,
    );
    report.at_least(
        &format!("Backup of {rows} links"),
        per_second(rows, time_once(server.download("/backup")).await?),
        100_000.0,
    );
    if !bench.cluster {
        report.at_most(
            "  disk for each link, once the results have expired",
            disk_without_results(&mut server).await? / rows as f64,
            200.0,
            "bytes",
        );
    }
    drop((server, keys));

    let server = Server::start(bench).await?;
    let visited = server.run_csv("", small_file).await?;
    redirects_meanwhile(&server, &visited.keys()?, file, report).await
}

async fn disk_without_results(server: &mut Server) -> Result<f64> {
    server.settings.push(("LINKMILL_RETENTION_SECONDS", "1".into()));
    server.restart().await?;
    let began = Instant::now();
    while server.get("/jobs?only=bulk").await?["items"] != json!([]) {
        ensure!(began.elapsed() < Duration::from_secs(60), "the job was not erased");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    // Space is given back a few seconds after the erasure.
    tokio::time::sleep(Duration::from_secs(8)).await;
    server.settle().await?;
    Ok(bytes_under(server.dir.path())? as f64)
}

/// Makes ten single links a second for as long as the job runs, and gives their times too.
async fn with_single_links(
    server: &Server,
    job: impl Future<Output = Result<Ran>>,
) -> Result<(Ran, Vec<Duration>)> {
    let (mut job, mut times) = (std::pin::pin!(job), Vec::new());
    loop {
        let single = async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            time_once(server.call(Method::POST, "/links", &json!({"longUrl": inputs::url(2, times.len())})))
                .await
        };
        tokio::select! {
            ran = &mut job => return Ok((ran?, times)),
            time = single => times.push(time?),
        }
    }
}

async fn redirects_meanwhile(
    server: &Server,
    keys: &[&str],
    file: bytes::Bytes,
    report: &mut Report,
) -> Result<()> {
    Visitor::connect(server.url())?.warm(keys)?;
    server.settle().await?;
    let (done, url) = (AtomicBool::new(false), server.url());
    let visits = tokio::task::block_in_place(|| {
        std::thread::scope(|scope| {
            let visits = scope.spawn(|| at_fixed_rate(url, keys, 10_000, &done));
            let ran = tokio::runtime::Handle::current().block_on(server.run_csv("", file));
            done.store(true, Ordering::Relaxed);
            ran.and(visits.join().ok().context("the visitors panicked")?)
        })
    })?;
    report.within("Redirects at 10000/s during such a job, p99", percentile(&visits, 99), 10.0);
    Ok(())
}

//! Ten times the links: the rate, the memory, what else can be done meanwhile, the start and the disk.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::json;

use super::{manage, time_once};
use crate::load::{Visitor, at_fixed_rate};
use crate::report::{Report, per_second, percentile};
use crate::server::{Server, bytes_under};
use crate::{Bench, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let rows = 10 * bench.links;
    let (file, small_file) = (inputs::csv(0, rows), inputs::csv(1, bench.links));
    let small = Server::start(bench).await?.run_csv("campaign=spring", small_file.clone()).await?;

    let mut server = Server::start(bench).await?;
    let ran = server.run_csv("campaign=spring", file.clone()).await?.with("created", rows)?;
    report.ratio(&format!("CSV of {rows} rows"), ran.rate(), ("a tenth of it", small.rate()), 10.0 / 13.0);
    report.at_most("  memory", server.processes[0].peak_mebibytes()?, 1024.0, "MiB");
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
    meanwhile(&server, &visited.keys()?, file, report).await
}

async fn disk_without_results(server: &mut Server) -> Result<f64> {
    server.settings.push(("LINKMILL_RETENTION_SECONDS", "1".into()));
    server.restart().await?;
    let began = Instant::now();
    while server.get("/jobs").await?["items"] != json!([]) {
        ensure!(began.elapsed() < Duration::from_secs(60), "the job was not erased");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    // Space is given back a few seconds after the erasure.
    tokio::time::sleep(Duration::from_secs(8)).await;
    server.settle().await?;
    Ok(bytes_under(server.dir.path())? as f64)
}

/// Redirects and single links, both for as long as a large job runs.
async fn meanwhile(server: &Server, keys: &[&str], file: bytes::Bytes, report: &mut Report) -> Result<()> {
    Visitor::connect(server.url())?.warm(keys)?;
    server.settle().await?;
    let (done, mut singles) = (AtomicBool::new(false), Vec::new());
    let job = async {
        let ran = async {
            let job = server
                .ended(&serde_json::from_slice(&server.send(server.upload("", "text/csv", file)).await?)?)
                .await?;
            server.download(&format!("{}/results?format=csv", crate::server::path_of(&job))).await
        };
        let ran = ran.await;
        done.store(true, Ordering::Relaxed);
        ran
    };
    let make_singles = async {
        while !done.load(Ordering::Relaxed) {
            let link = json!({"longUrl": inputs::url(2, singles.len())});
            singles.push(time_once(server.call(Method::POST, "/links", &link)).await?);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        anyhow::Ok(())
    };
    let url = server.url();
    let visits = tokio::task::block_in_place(|| {
        std::thread::scope(|scope| {
            let visits = scope.spawn(|| at_fixed_rate(url, keys, 10_000, &done));
            let (job, made) =
                tokio::runtime::Handle::current().block_on(async { tokio::join!(job, make_singles) });
            job.and(made).and(visits.join().ok().context("the visitors panicked")?)
        })
    })?;
    report.within("Redirects at 10000/s during that job, p99", percentile(&visits, 99), 10.0);
    report.within("Single links during that job, p99", percentile(&singles, 99), 100.0);
    Ok(())
}

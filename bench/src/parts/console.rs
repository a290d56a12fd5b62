//! The console in headless Chromium, which `scripts/console time` drives.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::report::{Report, per_second};
use crate::server::{ADMIN_KEY, Server};
use crate::{Bench, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let rows = inputs::csv(0, bench.links);
    let over_http = Server::start(bench).await?.run_csv("campaign=spring", rows.clone()).await?.rate();
    let server = Server::start(bench).await?;
    let file = std::fs::canonicalize(server.dir.path())?.join("campaign.csv");
    std::fs::write(&file, rows)?;
    let mut command = Command::new("scripts/console");
    let output = command
        .arg("time")
        .arg(&file)
        .env("LINKMILL_URL", server.url())
        .env("LINKMILL_API_KEY", ADMIN_KEY)
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut job_time = Duration::ZERO;
    for line in String::from_utf8(output.stdout)?.lines() {
        let (millis, work) = line.split_once('\t').context("a line has no time")?;
        report.note(&format!("Console: {work}"), &format!("{millis} ms"));
        if work.starts_with("upload") || work.starts_with("download") {
            job_time += Duration::from_millis(millis.parse()?);
        }
    }
    let work = format!("CSV of {} rows, in the console", bench.links);
    report.ratio(&work, per_second(bench.links, job_time), ("HTTP", over_http), 0.9);
    Ok(())
}

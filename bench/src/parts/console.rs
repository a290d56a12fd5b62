//! The console in headless Chromium, which `scripts/console time` drives.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::report::Report;
use crate::server::{ADMIN_KEY, Server};
use crate::{Bench, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let server = Server::start(bench).await?;
    let file = std::fs::canonicalize(server.dir.path())?.join("campaign.csv");
    std::fs::write(&file, inputs::csv(0, bench.links))?;
    let mut command = Command::new("scripts/console");
    let output = command
        .arg("time")
        .arg(&file)
        .env("LINKMILL_URL", server.url())
        .env("LINKMILL_API_KEY", ADMIN_KEY)
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    for line in String::from_utf8(output.stdout)?.lines() {
        let (millis, work) = line.split_once('\t').context("a line has no time")?;
        report.note(&format!("Console: {work}"), &format!("{millis} ms"));
    }
    Ok(())
}

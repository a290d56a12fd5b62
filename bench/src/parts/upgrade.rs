//! The first start on a data folder that an older version has filled.

use anyhow::{Context, Result, ensure};

use super::time_once;
use crate::report::{Report, per_second};
use crate::server::Server;
use crate::{Bench, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let older = bench.older_executable.clone().context("`upgrade` needs --older-executable")?;
    ensure!(!bench.cluster, "`upgrade` times a data folder, not a cluster");
    let mut server = Server::start(&Bench { executable: older, ..bench.clone() }).await?;
    let ran = server.run_csv("campaign=spring", inputs::csv(0, bench.links)).await?;
    let last_key = ran.keys()?.pop().context("the job made no link")?;
    server.settle().await?;
    server.stop_cleanly()?;

    server.executable.clone_from(&bench.executable);
    let time = time_once(server.restart()).await?;
    ensure!(server.visit(last_key).await? == 302, "the last link is missing");
    let work = format!("Upgrade of {} links with their job, until the server listens", bench.links);
    report.rate(&work, per_second(bench.links, time));
    Ok(())
}

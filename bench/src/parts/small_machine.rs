//! Ten times the links, with little memory.

use anyhow::Result;

use super::redirects::until_counted;
use crate::load::{key_file, wrk};
use crate::report::Report;
use crate::server::Server;
use crate::{Bench, inputs};

const LONGEST_SECONDS: u32 = 900;

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (mut server, rows) = (Server::start(bench).await?, 10 * bench.links);
    server.settings.push(("LINKMILL_MEMORY_MB", "256".into()));
    server.restart().await?;
    let ran = server.run_csv("campaign=spring", inputs::csv(0, rows)).await?.with("created", rows)?;
    report.rate(&format!("CSV of {rows} rows, with 256 MB for caches and buffers"), ran.rate());
    report.at_most("  memory", server.processes[0].peak_mebibytes()?, 512.0, "MiB");

    let mut keys = ran.keys()?;
    fastrand::shuffle(&mut keys);
    let load = wrk(server.url(), LONGEST_SECONDS, &["once", &key_file(server.dir.path(), &keys)?])?;
    until_counted(&server, load.requests).await?;
    server.settle().await?;
    report.rate(&format!("  then {} first visits", load.requests), load.rate);
    report.at_most("  memory", server.processes[0].peak_mebibytes()?, 512.0, "MiB");
    Ok(())
}

//! A store that fills up: ten jobs one after the other, and then a first visit to each of their links.

use anyhow::{Result, ensure};

use super::first_visits::{rate_of_nginx, visit_each_once};
use super::time_once;
use crate::report::Report;
use crate::server::{Ran, Server};
use crate::{Bench, inputs};

const WEEKS: u64 = 10;

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (mut server, mut jobs) = (Server::start(bench).await?, Vec::new());
    for week in 0..WEEKS {
        let ran = server.run_csv(&format!("campaign=week-{week}"), inputs::csv(week, bench.links)).await?;
        jobs.push(ran.with("created", bench.links)?);
        server.settle().await?;
    }
    let rates: Vec<_> = jobs.iter().map(Ran::rate).collect();
    let work = format!("The tenth job of {} rows into one store", bench.links);
    report.ratio(&work, rates[rates.len() - 1], ("the first", rates[0]), 0.8);
    report.note("  all ten", &format!("{rates:.0?}"));

    let keys = jobs.iter().map(Ran::keys).collect::<Result<Vec<_>>>()?.concat();
    let load = visit_each_once(&mut server, &keys).await?;
    let nginx = ("nginx with a tenth", rate_of_nginx(server.dir.path(), &keys[..bench.links])?);
    report.ratio(&format!("First visits to {} links", keys.len()), load.rate, nginx, 0.5);
    report.within("  p99", load.p99, 10.0);
    report.at_most("  memory", server.processes[0].peak_mebibytes()?, 1024.0, "MiB");

    server.cores = Server::ALL_CORES;
    server.processes.clear();
    let start = async {
        server.restart().await?;
        ensure!(server.visit(keys[0]).await? == 302, "the first link is missing");
        Ok(())
    };
    report.within("  start to first redirect, after a kill", time_once(start).await?, 2000.0);
    Ok(())
}

//! Each link visited once, in no order, just after a start. The servers have core 0, and wrk has core 1.

use std::path::Path;

use anyhow::{Result, ensure};

use super::redirects::{counted, for_nginx, until_counted};
use crate::load::{CONNECTIONS, Load, key_file, wrk};
use crate::report::{Report, median};
use crate::server::Server;
use crate::{Bench, baselines, inputs};

/// wrk stops earlier, after the last link.
const LONGEST_SECONDS: u32 = 600;

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (mut rates, mut bare_rates, mut p99) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..bench.rounds {
        let mut server = Server::start(bench).await?;
        let ran = server.run_csv("campaign=spring", inputs::csv(0, bench.links)).await?;
        let keys = ran.keys()?;
        let load = visit_each_once(&mut server, &keys).await?;
        rates.push(load.rate);
        p99.push(load.p99);
        bare_rates.push(rate_of_nginx(server.dir.path(), &keys)?);
    }
    let work = format!("First visits to {} links", bench.links);
    report.ratio(&work, median(&rates), ("nginx", median(&bare_rates)), 0.8);
    report.within("  p99", median(&p99), 10.0);
    Ok(())
}

/// Kills the server first. Fails unless the count is right.
pub async fn visit_each_once(server: &mut Server, keys: &[&str]) -> Result<Load> {
    let file = shuffled_key_file(server.dir.path(), keys.to_vec())?;
    server.settle().await?;
    server.cores = "0";
    server.restart().await?;
    let load = wrk(server.url(), LONGEST_SECONDS, &["once", &file])?;
    ensure!(load.requests + CONNECTIONS + 1 >= keys.len(), "only {} links were visited", load.requests);
    until_counted(server, load.requests).await?;
    server.settle().await?;
    // wrk leaves out the requests that were under way when it stopped.
    ensure!(counted(server).await? <= load.requests + CONNECTIONS, "too many clicks were counted");
    Ok(load)
}

/// For the keys of [`inputs::csv`] of set 0.
pub fn rate_of_nginx(dir: &Path, keys: &[&str]) -> Result<f64> {
    let links = for_nginx(keys);
    let file = shuffled_key_file(dir, links.iter().map(|(key, _)| *key).collect())?;
    Ok(wrk(&baselines::nginx(dir, &links)?.url, LONGEST_SECONDS, &["once", &file])?.rate)
}

fn shuffled_key_file(dir: &Path, mut keys: Vec<&str>) -> Result<String> {
    fastrand::shuffle(&mut keys);
    key_file(dir, &keys)
}

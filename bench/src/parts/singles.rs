//! Single links, each durable before its answer.

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::json;

use super::{time_each, with_urls};
use crate::report::{Report, median};
use crate::server::{ADMIN_KEY, Server};
use crate::{Bench, baselines, inputs, load};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let server = Server::start(bench).await?;
    let create =
        async |row| server.call(Method::POST, "/links", &json!({"longUrl": inputs::url(1, row)})).await;
    report.within("Single link from one client, median", median(&time_each(500, create).await?), 3.0);
    if bench.cluster {
        let units = server.metric("linkmill_dynamodb_write_units_total").await?;
        report.at_most("  write units for each", units / 500.0, 6.0, "units");
        report.note(
            "  read units for each",
            &format!("{:.1}", server.metric("linkmill_dynamodb_read_units_total").await? / 500.0),
        );
    }
    let commands = time_each(20, async |row| server.command(&["shorten", &inputs::url(2, row)])).await?;
    report.note("Single link by `linkmill shorten`, median", &format!("{:.1?}", median(&commands)));

    let keys: Vec<String> =
        (0..20_000).map(|_| std::iter::repeat_with(fastrand::alphanumeric).take(9).collect()).collect();
    let links = with_urls(&keys.iter().map(String::as_str).collect::<Vec<_>>());
    let (mut rates, mut bare_rates) = (Vec::new(), Vec::new());
    let created = async || server.metric("linkmill_rows_total{status=\"created\"}").await;
    for _ in 0..bench.rounds {
        let before = created().await?;
        let load = load::wrk(server.url(), bench.seconds, &["create", ADMIN_KEY])?;
        server.settle().await?;
        ensure!(created().await? - before >= load.requests as f64, "some answers were not new links");
        rates.push(load.rate);
        bare_rates.push(baselines::sqlite(server.dir.path(), &links, 1)?);
    }
    report.ratio("Single links from 64 clients", median(&rates), ("SQLite", median(&bare_rates)), 3.0);
    Ok(())
}

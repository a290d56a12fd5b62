//! The main job, from the first byte sent to the last result read.

use anyhow::Result;

use super::{time_each, with_urls};
use crate::report::{Report, median, per_second};
use crate::server::Server;
use crate::{Bench, baselines, inputs};

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (file, rows) = (inputs::csv(0, bench.links), bench.links);
    let (mut rates, mut bare_rates, mut cpu, mut units) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
    let mut stages = Vec::new();
    for _ in 0..bench.rounds {
        let server = Server::start(bench).await?;
        let ran = server.run_csv("campaign=spring", file.clone()).await?.with("created", rows)?;
        server.settle().await?;
        rates.push(ran.rate());
        stages.push(ran.stages);
        cpu.push(server.cpu_time()?);
        units = server.metric("linkmill_dynamodb_write_units_total").await?;
        let links = with_urls(&ran.keys()?);
        bare_rates.push(if bench.cluster {
            baselines::dynamodb(&links).await
        } else {
            baselines::sqlite(server.dir.path(), &links, 1000)
        }?);
    }
    let work = format!("CSV of {rows} rows, over HTTP");
    if bench.cluster {
        report.ratio(&work, median(&rates), ("bare inserts", median(&bare_rates)), 0.8);
        report.at_most("  write units for each link", units / rows as f64, 1.2, "units");
    } else {
        report.ratio(&work, median(&rates), ("SQLite", median(&bare_rates)), 8.0);
    }
    report.note("  upload, work and download", &format!("{:.2?}", median(&stages)));
    report.note("  CPU for each link, compaction included", &format!("{:.1?}", median(&cpu) / rows as u32));

    let server = Server::start(bench).await?;
    let small = time_each(20, async |set| {
        server.run_csv("", inputs::csv(1 + set as u64, 1000)).await?.with("created", 1000)
    })
    .await?;
    report.note("CSV of 1000 rows, over HTTP", &format!("{:.1?}", median(&small)));
    std::fs::write(server.dir.path().join("small.csv"), inputs::csv(99, 1000))?;
    report.note(
        "CSV of 1000 rows, by `linkmill shorten`",
        &format!("{:.1?}", server.command(&["shorten", "small.csv", "-o", "out.csv"])?),
    );
    std::fs::write(server.dir.path().join("large.csv"), file)?;
    let time = server.command(&["shorten", "large.csv", "--campaign", "spring", "-o", "out.csv"])?;
    report.ratio(
        &format!("CSV of {rows} rows, by `linkmill shorten`"),
        per_second(rows, time),
        ("HTTP", median(&rates)),
        0.9,
    );
    Ok(())
}

//! Times the real executable beside its baselines, in one run. Start it with `scripts/bench`.

mod baselines;
mod inputs;
mod load;
mod parts;
mod report;
mod server;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::report::Report;

#[derive(Clone, Parser)]
pub struct Bench {
    /// What to time [default: all but weekly, scale, small-machine and upgrade]
    parts: Vec<Part>,
    /// The number of links in most parts. `weekly`, `scale` and `small-machine` take ten times as many
    #[arg(long, default_value_t = 1_000_000)]
    links: usize,
    /// Use DynamoDB, RabbitMQ and Redis, with separate processes. Give far fewer links
    #[arg(long)]
    cluster: bool,
    /// A list of real URLs, for `inputs`
    #[arg(long)]
    urls: Option<PathBuf>,
    /// The length of each run under load
    #[arg(long, default_value_t = 8)]
    seconds: u32,
    /// Runs of each kind, whose median counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    #[arg(long, default_value = "target/release/linkmill")]
    executable: PathBuf,
    /// A version with an older store format, for `upgrade`
    #[arg(long)]
    older_executable: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Bulk,
    Messages,
    Inputs,
    Singles,
    Redirects,
    FirstVisits,
    Manage,
    Webhooks,
    Console,
    Clicks,
    Weekly,
    Scale,
    SmallMachine,
    Upgrade,
}

#[tokio::main(worker_threads = 1)]
async fn main() -> Result<()> {
    #[expect(deprecated, reason = "ring is the one provider that is built")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let bench = Bench::parse();
    let is_usual =
        |part: &&Part| ![Part::Weekly, Part::Scale, Part::SmallMachine, Part::Upgrade].contains(part);
    let usual = Part::value_variants().iter().filter(|part| is_usual(part) && bench.parts.is_empty());
    let mut report = Report::default();
    for part in usual.chain(&bench.parts) {
        match part {
            Part::Bulk => parts::bulk::run(&bench, &mut report).await,
            Part::Messages => parts::messages::run(&bench, &mut report).await,
            Part::Inputs => parts::inputs::run(&bench, &mut report).await,
            Part::Singles => parts::singles::run(&bench, &mut report).await,
            Part::Redirects => parts::redirects::run(&bench, &mut report).await,
            Part::FirstVisits => parts::first_visits::run(&bench, &mut report).await,
            Part::Manage => parts::manage::run(&bench, &mut report).await,
            Part::Webhooks => parts::webhooks::run(&bench, &mut report).await,
            Part::Console => parts::console::run(&bench, &mut report).await,
            Part::Clicks => parts::clicks::run(&bench, &mut report).await,
            Part::Weekly => parts::weekly::run(&bench, &mut report).await,
            Part::Scale => parts::scale::run(&bench, &mut report).await,
            Part::SmallMachine => parts::small_machine::run(&bench, &mut report).await,
            Part::Upgrade => parts::upgrade::run(&bench, &mut report).await,
        }?;
    }
    report.print_by_distance();
    Ok(())
}

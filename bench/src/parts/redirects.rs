//! Redirects with counting on. The servers have core 0, and wrk has core 1.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{time_each, time_once, with_urls};
use crate::load::{CONNECTIONS, Load, Visitor, key_file, wrk};
use crate::report::{Report, median, per_second};
use crate::server::{Server, path_of};
use crate::{Bench, baselines, inputs};

pub async fn counted(server: &Server) -> Result<usize> {
    let stats = server.get("/stats").await?;
    Ok(["clicks", "botClicks"].iter().filter_map(|name| stats[name].as_u64()).sum::<u64>() as usize)
}

/// Waits until at least this many clicks show, for 30 seconds at most.
pub async fn until_counted(server: &Server, clicks: usize) -> Result<()> {
    let began = Instant::now();
    while counted(server).await? < clicks {
        ensure!(began.elapsed() < Duration::from_secs(30), "clicks are missing 30 s after the end");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}

/// A run of wrk, and the CPU for each request, with its counting. Fails unless the count is right.
async fn load(bench: &Bench, server: &Server, script_args: &[&str]) -> Result<(Load, Duration)> {
    let (clicks_before, cpu_before) = (counted(server).await?, server.cpu_time()?);
    let load = wrk(server.url(), bench.seconds, script_args)?;
    until_counted(server, clicks_before + load.requests).await?;
    tokio::time::sleep(Duration::from_millis(1200)).await;
    server.settle().await?;
    // wrk leaves out the requests that were under way when it stopped.
    ensure!(
        counted(server).await? <= clicks_before + load.requests + CONNECTIONS,
        "too many clicks were counted"
    );
    let cpu = (server.cpu_time()? - cpu_before) / load.requests as u32;
    Ok((load, cpu))
}

/// The keys with their URLs, but for those that differ from another only in case, which nginx's map ignores.
pub fn for_nginx<'a>(keys: &[&'a str]) -> Vec<(&'a str, String)> {
    let (mut links, mut seen) = (with_urls(keys), HashSet::new());
    links.retain(|(key, _)| seen.insert(key.to_ascii_lowercase()));
    links
}

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut server = Server::start(bench).await?;
    let ran = server.run_csv("campaign=spring", inputs::csv(0, bench.links)).await?;
    let links = for_nginx(&ran.keys()?);
    let keys: Vec<_> = links.iter().map(|(key, _)| *key).collect();
    let rules = r#""[{""device"":""ios"",""longUrl"":""https://example.com/app""},{""split"":[{""longUrl"":""https://example.com/a"",""weight"":1},{""longUrl"":""https://example.com/b"",""weight"":1}]}]""#;
    let ruled = server
        .run_csv("", inputs::lines("url,rules\n", 1000, |row| format!("{},{rules}", inputs::url(1, row))))
        .await?
        .with("created", 1000)?;
    server.settle().await?;
    server.cores = "0";
    server.restart().await?;
    server.settle().await?;
    if bench.cluster {
        count_writes(&server, &keys, report).await?;
    }

    let dir = server.dir.path();
    let (all, hot) = (key_file(dir, &keys)?, key_file(dir, &keys[..keys.len().min(10_000)])?);
    Visitor::connect(server.url())?.warm(&keys)?;
    let nginx = baselines::nginx(dir, &links)?;
    let mut nginx_over_all = None;
    for (work, script_args, target) in [
        (format!("Redirects over {} links", bench.links), vec!["visit", &all], 1.0),
        ("Redirects over 10000 links".into(), vec!["visit", &hot], 1.0),
        ("Redirects to one link".into(), vec!["visit", &key_file(dir, &keys[..1])?], 1.0),
        ("Redirects with a new connection each".into(), vec!["visit", &all, "Connection: close"], 0.8),
    ] {
        let (mut rates, mut bare_rates, mut cpu, mut bare_cpu, mut p99) =
            <(Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        for _ in 0..bench.rounds {
            let (ours, our_cpu) = load(bench, &server, &script_args).await?;
            let before = nginx.process.cpu_time()?;
            let theirs = wrk(&nginx.url, bench.seconds, &script_args)?;
            bare_cpu.push((nginx.process.cpu_time()? - before) / theirs.requests as u32);
            rates.push(ours.rate);
            bare_rates.push(theirs.rate);
            cpu.push(our_cpu);
            p99.push(ours.p99);
        }
        nginx_over_all.get_or_insert(median(&bare_rates));
        report.ratio(&work, median(&rates), ("nginx", median(&bare_rates)), target);
        report.within("  p99", median(&p99), 10.0);
        report.note(
            "  CPU for each, counting included",
            &format!("{:.1?} (nginx {:.1?})", median(&cpu), median(&bare_cpu)),
        );
    }
    let nginx_rate = ("nginx", nginx_over_all.unwrap_or(1.0));
    let with_rules = load(bench, &server, &["visit", &key_file(dir, &ruled.keys()?)?]).await?.0;
    report.ratio("Redirects by rules and a split", with_rules.rate, nginx_rate, 0.5);
    drop(nginx);
    read_counts(bench, &server, &path_of(&ran.job), (&all, keys[0]), report).await
}

async fn read_counts(
    bench: &Bench,
    server: &Server,
    job: &str,
    (all, hot_key): (&str, &str),
    report: &mut Report,
) -> Result<()> {
    while counted(server).await? < 10 * bench.links {
        load(bench, server, &["visit", all]).await?;
    }
    let time = async |path: &str| anyhow::Ok(median(&time_each(20, async |_| server.get(path).await).await?));
    let work = format!("Statistics of a campaign with {} clicks", counted(server).await?);
    report.within(&work, time("/campaigns/spring/stats?interval=hour").await?, 50.0);
    report.within(
        "Statistics of its most clicked link",
        time(&format!("/links/{hot_key}/stats")).await?,
        50.0,
    );
    report.within(
        "Statistics by `linkmill stats`",
        server.command(&["stats", "--campaign", "spring"])?,
        50.0,
    );
    for (work, path) in [
        ("Who clicked: results", format!("{job}/results?format=csv&clicks=true")),
        ("Who clicked: export", "/export?campaign=spring&format=csv".into()),
    ] {
        report.rate(
            &format!("{work}, on one core"),
            per_second(bench.links, time_once(server.download(&path)).await?),
        );
    }
    Ok(())
}

async fn count_writes(server: &Server, keys: &[&str], report: &mut Report) -> Result<()> {
    let spread: Vec<_> = keys.iter().copied().step_by(keys.len().div_ceil(1000)).collect();
    for (work, keys) in
        [("1000 clicks on one link", vec![keys[0]; 1000]), ("1000 clicks on 1000 links", spread)]
    {
        let mut visitor = Visitor::connect(server.url())?;
        visitor.warm(&keys)?;
        let writes = async || {
            anyhow::Ok((
                server.metric("linkmill_dynamodb_items_written_total").await?,
                server.metric("linkmill_dynamodb_write_units_total").await?,
            ))
        };
        let (before, clicks) = (writes().await?, counted(server).await? + keys.len());
        keys.chunks(100).try_for_each(|keys| visitor.visit("GET", keys))?;
        until_counted(server, clicks).await?;
        let after = writes().await?;
        report
            .note(work, &format!("{} items written, {} write units", after.0 - before.0, after.1 - before.1));
    }
    Ok(())
}

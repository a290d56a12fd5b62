//! Making load: wrk as fast as it goes, and visits at a fixed rate.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub const PHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
pub const CONNECTIONS: usize = 64;

pub struct Load {
    pub requests: usize,
    pub rate: f64,
    pub p99: Duration,
}

/// Runs `bench/load.lua` from core 1, and fails if any answer is an error.
pub fn wrk(url: &str, seconds: u32, script_args: &[&str]) -> Result<Load> {
    let mut command = Command::new("taskset");
    command.args([
        "-c",
        "1",
        "wrk",
        "-t1",
        &format!("-c{CONNECTIONS}"),
        &format!("-d{seconds}s"),
        "--timeout",
        "30s",
    ]);
    let output = String::from_utf8(
        command.args(["-s", "bench/load.lua", url, "--"]).args(script_args).output()?.stdout,
    )?;
    let summary = output
        .lines()
        .find_map(|line| line.strip_prefix("summary "))
        .with_context(|| format!("wrk failed: {output}"))?;
    let numbers: Vec<u64> = summary.split(' ').map(str::parse).collect::<Result<_, _>>()?;
    let &[requests, microseconds, errors, p99] = numbers.as_slice() else {
        anyhow::bail!("wrk printed {summary}")
    };
    ensure!(errors == 0, "{errors} requests failed: {output}");
    Ok(Load {
        requests: requests as usize,
        rate: requests as f64 * 1e6 / microseconds as f64,
        p99: Duration::from_micros(p99),
    })
}

/// Writes the keys for `load.lua`, and gives the file's path.
pub fn key_file(dir: &Path, keys: &[&str]) -> Result<String> {
    let path = dir.join(format!("keys-{}", fastrand::u32(..)));
    std::fs::write(&path, keys.concat())?;
    Ok(path.display().to_string())
}

/// One connection's visits, each answered before the next.
pub struct Visitor(TcpStream);

impl Visitor {
    pub fn connect(url: &str) -> Result<Self> {
        let stream = TcpStream::connect(url.trim_start_matches("http://"))?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    /// Sends them all at once. Redirects have no body, so a blank line ends each answer.
    pub fn visit(&mut self, method: &str, keys: &[&str]) -> Result<()> {
        let requests: String = keys
            .iter()
            .map(|key| {
                format!("{method} /{key} HTTP/1.1\r\nhost: go.example.com\r\nuser-agent: {PHONE}\r\n\r\n")
            })
            .collect();
        self.0.write_all(requests.as_bytes())?;
        let (mut answers, mut buffer) = (String::new(), [0; 16 << 10]);
        while answers.matches("\r\n\r\n").count() < keys.len() {
            let length = self.0.read(&mut buffer)?;
            ensure!(length > 0, "the server hung up");
            answers += str::from_utf8(&buffer[..length])?;
        }
        ensure!(answers.matches("HTTP/1.1 302").count() == keys.len(), "not a redirect: {answers}");
        Ok(())
    }

    /// Brings the links into the cache without clicking them.
    pub fn warm(&mut self, keys: &[&str]) -> Result<()> {
        keys.chunks(100).try_for_each(|keys| self.visit("HEAD", keys))
    }
}

/// Visits at `rate` a second until `stop`. Each latency counts from when the visit was due, so a
/// stall is charged to every visit that it held up.
pub fn at_fixed_rate(url: &str, keys: &[&str], rate: u32, stop: &AtomicBool) -> Result<Vec<Duration>> {
    const THREADS: u32 = 8;
    let visit = |thread: u32| {
        let (mut visitor, mut latencies) = (Visitor::connect(url)?, Vec::new());
        let mut due = Instant::now() + Duration::from_secs(1) / rate * thread;
        while !stop.load(Ordering::Relaxed) {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            visitor.visit("GET", &[keys[fastrand::usize(..keys.len())]])?;
            latencies.push(due.elapsed());
            due += Duration::from_secs(1) / rate * THREADS;
        }
        anyhow::Ok(latencies)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || visit(thread))).collect();
        let latencies = threads.into_iter().map(|thread| thread.join().ok().context("a visitor panicked")?);
        Ok(latencies.collect::<Result<Vec<_>>>()?.concat())
    })
}

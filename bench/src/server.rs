//! The executable under test, and requests to it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use reqwest::{Client, Method, RequestBuilder, redirect};
use serde_json::Value;
use tempfile::TempDir;

use crate::Bench;

pub const ADMIN_KEY: &str = "admin-key-of-the-benchmark";
const SHORT_URL_START: &str = "https://go.example.com/";
const LONGEST: Duration = Duration::from_secs(900);

/// Ends its process when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Running {
    pub fn cpu_time(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let fields = stat.rsplit(')').next().unwrap_or("").split_whitespace();
        let ticks: u64 = fields.skip(11).take(2).filter_map(|ticks| ticks.parse::<u64>().ok()).sum();
        Ok(Duration::from_millis(ticks * 10))
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    }
}

pub struct Server {
    /// The gateway first.
    pub processes: Vec<Running>,
    urls: Vec<String>,
    pub dir: TempDir,
    /// The cores that it may use after its next start, as `taskset` takes them.
    pub cores: &'static str,
    pub settings: Vec<(&'static str, String)>,
    pub executable: PathBuf,
    roles: &'static [&'static str],
    client: Client,
}

/// A job, timed from its first byte to the last byte of its results.
pub struct Ran {
    pub job: Value,
    pub results: Bytes,
    /// The upload, the work and the download.
    pub stages: [Duration; 3],
}

pub fn service_url(name: &str) -> Result<String> {
    std::env::var(format!("LINKMILL_TEST_{name}_URL"))
        .context("--cluster needs the services that scripts/bench starts")
}

impl Server {
    pub const ALL_CORES: &str = "0-1023";

    pub async fn start(bench: &Bench) -> Result<Self> {
        let mut settings = vec![
            ("LINKMILL_LISTEN", "127.0.0.1:0".into()),
            ("LINKMILL_BASE_URL", SHORT_URL_START.into()),
            ("LINKMILL_ADMIN_KEY", ADMIN_KEY.into()),
            ("LINKMILL_SECRET", "the secret of the benchmark, which is long enough".into()),
            ("LINKMILL_WEBHOOK_ALLOW", "127.0.0.0/8".into()),
            ("LINKMILL_LOG", "warn".into()),
            ("LINKMILL_LOG_FORMAT", "json".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ];
        if bench.cluster {
            let name = format!("bench-{:x}", fastrand::u64(..));
            settings.extend([
                ("LINKMILL_STORE", "dynamodb".into()),
                ("LINKMILL_DYNAMODB_TABLE", name.clone()),
                ("LINKMILL_NAMESPACE", name),
                ("LINKMILL_AMQP_URL", service_url("AMQP")?),
                ("LINKMILL_REDIS_URL", service_url("REDIS")?),
                ("AWS_ENDPOINT_URL", service_url("DYNAMODB")?),
                ("AWS_REGION", "us-east-1".into()),
                ("AWS_ACCESS_KEY_ID", "bench".into()),
                ("AWS_SECRET_ACCESS_KEY", "bench".into()),
            ]);
        }
        let mut server = Self {
            processes: Vec::new(),
            urls: Vec::new(),
            // Not the system's temporary folder, which may be in memory, where fsync is free.
            dir: TempDir::with_prefix_in("bench-", "target")?,
            cores: Self::ALL_CORES,
            settings,
            executable: bench.executable.clone(),
            roles: if bench.cluster { &["gateway", "worker,notifier"] } else { &["gateway,worker,notifier"] },
            client: Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .redirect(redirect::Policy::none())
                .timeout(LONGEST)
                .build()?,
        };
        server.restart().await?;
        Ok(server)
    }

    /// With SIGKILL, if it still runs.
    pub async fn restart(&mut self) -> Result<()> {
        self.processes.clear();
        self.urls.clear();
        for roles in self.roles {
            let dir = self.dir.path().join(roles.replace(',', "-"));
            fs::create_dir_all(&dir)?;
            let _ = fs::remove_file(dir.join("url"));
            let mut command = Command::new("taskset");
            command
                .args(["-c", self.cores])
                .arg(&self.executable)
                .args(["serve", "--roles", roles, "--data-dir"])
                .arg(&dir);
            let mut process =
                Running(command.env_clear().envs(self.settings.clone()).stdin(Stdio::null()).spawn()?);
            let began = Instant::now();
            while !dir.join("url").exists() {
                ensure!(
                    process.0.try_wait()?.is_none() && began.elapsed() < LONGEST,
                    "the server did not start"
                );
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            self.urls.push(fs::read_to_string(dir.join("url"))?.trim().to_owned());
            self.processes.push(process);
        }
        Ok(())
    }

    pub fn stop_cleanly(&mut self) -> Result<()> {
        for process in &mut self.processes {
            Command::new("sh").args(["-c", &format!("kill {}", process.0.id())]).status()?;
            process.0.wait()?;
        }
        Ok(())
    }

    pub fn url(&self) -> &str {
        &self.urls[0]
    }

    pub fn cpu_time(&self) -> Result<Duration> {
        self.processes.iter().map(Running::cpu_time).sum()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/v1{path}", self.url())).bearer_auth(ADMIN_KEY)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Bytes> {
        let response = request.send().await?;
        let (status, body) = (response.status(), response.bytes().await?);
        ensure!(status.is_success(), "{status}: {}", String::from_utf8_lossy(&body));
        Ok(body)
    }

    pub async fn call(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(self.request(method, path).json(body)).await?)
            .unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(self.request(Method::GET, path)).await?)?)
    }

    /// The status of a person's visit.
    pub async fn visit(&self, key: &str) -> Result<u16> {
        Ok(self
            .client
            .get(format!("{}/{key}", self.url()))
            .header("user-agent", crate::load::PHONE)
            .send()
            .await?
            .status()
            .as_u16())
    }

    /// Reads a download to its end without keeping it, and counts its lines.
    pub async fn download(&self, path: &str) -> Result<usize> {
        let (mut response, mut lines) =
            (self.request(Method::GET, path).send().await?.error_for_status()?, 0);
        while let Some(piece) = response.chunk().await? {
            lines += piece.iter().filter(|byte| **byte == b'\n').count();
        }
        Ok(lines)
    }

    pub fn upload(&self, options: &str, media_type: &str, file: Bytes) -> RequestBuilder {
        self.request(Method::POST, &format!("/jobs?{options}")).header("content-type", media_type).body(file)
    }

    pub async fn ended(&self, job: &Value) -> Result<Value> {
        for _ in 0..3 {
            let job = self.get(&format!("{}?wait=300", path_of(job))).await?;
            if job["status"] == "completed" {
                return Ok(job);
            }
        }
        anyhow::bail!("a job did not complete")
    }

    pub async fn run(&self, upload: RequestBuilder, format: &str) -> Result<Ran> {
        let began = Instant::now();
        let job = serde_json::from_slice(&self.send(upload).await?)?;
        let accepted = Instant::now();
        let job = self.ended(&job).await?;
        let ended = Instant::now();
        let results = self
            .send(self.request(Method::GET, &format!("{}/results?format={format}", path_of(&job))))
            .await?;
        Ok(Ran { job, results, stages: [accepted - began, ended - accepted, ended.elapsed()] })
    }

    pub async fn run_csv(&self, options: &str, file: Bytes) -> Result<Ran> {
        self.run(self.upload(options, "text/csv", file), "csv").await
    }

    /// Summed over its processes.
    pub async fn metric(&self, name: &str) -> Result<f64> {
        let mut sum = 0.0;
        for url in &self.urls {
            let text = self.send(self.client.get(format!("{url}/metrics")).bearer_auth(ADMIN_KEY)).await?;
            let values =
                str::from_utf8(&text)?.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
            sum += values.filter_map(|value| value.parse::<f64>().ok()).sum::<f64>();
        }
        Ok(sum)
    }

    /// Times a client command, in the server's folder.
    pub fn command(&self, args: &[&str]) -> Result<Duration> {
        let mut command = Command::new(fs::canonicalize(&self.executable)?);
        command
            .args(args)
            .current_dir(&self.dir)
            .env("LINKMILL_URL", self.url())
            .env("LINKMILL_API_KEY", ADMIN_KEY);
        let began = Instant::now();
        let output = command.output()?;
        ensure!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(began.elapsed())
    }

    /// Waits until it uses next to no CPU, so that compactions are not charged to the next figure.
    pub async fn settle(&self) -> Result<()> {
        for _ in 0..600 {
            let before = self.cpu_time()?;
            tokio::time::sleep(Duration::from_millis(300)).await;
            if self.cpu_time()? - before <= Duration::from_millis(20) {
                break;
            }
        }
        Ok(())
    }
}

pub fn path_of(job: &Value) -> String {
    format!("/jobs/{}", job["id"].as_str().unwrap_or(""))
}

impl Ran {
    /// Fails unless this many rows have the status.
    pub fn with(self, status: &str, rows: usize) -> Result<Self> {
        ensure!(self.job[status] == rows, "expected {rows} rows {status}: {}", self.job);
        Ok(self)
    }

    pub fn rate(&self) -> f64 {
        self.job["total"].as_f64().unwrap_or(0.0) / self.stages.iter().sum::<Duration>().as_secs_f64()
    }

    /// In the order of the rows.
    pub fn keys(&self) -> Result<Vec<&str>> {
        Ok(str::from_utf8(&self.results)?
            .split(SHORT_URL_START)
            .skip(1)
            .filter_map(|rest| rest.split([',', '"']).next())
            .collect())
    }
}

pub fn bytes_under(path: &Path) -> Result<u64> {
    let usage =
        Command::new("du").args(["-s", "--block-size=1", "--exclude=reserve"]).arg(path).output()?.stdout;
    Ok(String::from_utf8(usage)?.split_whitespace().next().context("du printed nothing")?.parse()?)
}

//! From a job's end to its webhook.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::{Json, Router, routing};
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::report::{Report, per_second, percentile};
use crate::server::Server;
use crate::{Bench, inputs};

const ENDPOINTS: usize = 10;

/// Gives its URL, and for each webhook how long after its job's end it came.
#[expect(clippy::disallowed_methods, reason = "it measures against the real time")]
async fn receiver() -> Result<(String, mpsc::UnboundedReceiver<Option<Duration>>)> {
    let (sender, delays) = mpsc::unbounded_channel();
    let take = async move |Json(body): Json<Value>| {
        let ended = body["timestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        let _ = sender.send(ended.map(|ended| Timestamp::now().duration_since(ended).unsigned_abs()));
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().route("/{name}", routing::post(take))).into_future());
    Ok((url, delays))
}

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (url, mut delays) = receiver().await?;
    let mut next_delay = async || {
        tokio::time::timeout(Duration::from_secs(60), delays.recv())
            .await?
            .flatten()
            .context("a webhook has no time")
    };
    let add_endpoint = async |server: &Server, url: String| {
        server.call(Method::POST, "/webhooks", &json!({"url": url})).await
    };

    let server = Server::start(bench).await?;
    // It takes connections, and never answers.
    let dead = TcpListener::bind("127.0.0.1:0").await?;
    for (set, dead_endpoints) in [(0, 0), (1, 100)] {
        for number in 0..dead_endpoints {
            add_endpoint(&server, format!("http://{}/{number}", dead.local_addr()?)).await?;
        }
        let mut times = Vec::new();
        for row in 0..bench.links.min(30_000) / 100 {
            server
                .call(
                    Method::POST,
                    "/links",
                    &json!({"longUrl": inputs::url(set, row), "callbackUrl": format!("{url}/job")}),
                )
                .await?;
            times.push(next_delay().await?);
        }
        report.within(
            &format!("Job end to webhook, p99, with {dead_endpoints} dead endpoints"),
            percentile(&times, 99),
            100.0,
        );
    }
    drop(server);

    let (server, jobs) = (Server::start(bench).await?, bench.links.min(300_000) / 100);
    for number in 0..ENDPOINTS {
        add_endpoint(&server, format!("{url}/{number}")).await?;
    }
    let began = Instant::now();
    let create = async |row| {
        server.call(Method::POST, "/links", &json!({"longUrl": inputs::url(2, row)})).await.map(drop)
    };
    stream::iter(0..jobs).map(create).buffer_unordered(16).try_collect::<()>().await?;
    for _ in 0..jobs * ENDPOINTS {
        next_delay().await?;
    }
    report.at_least(
        "Deliveries, with the making of their jobs",
        per_second(jobs * ENDPOINTS, began.elapsed()),
        2000.0,
    );
    Ok(())
}

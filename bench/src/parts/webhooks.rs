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

/// Each webhook's body, and when it came.
type Received = mpsc::UnboundedReceiver<(Value, Timestamp)>;

#[expect(clippy::disallowed_methods, reason = "it measures against the real time")]
pub fn now() -> Timestamp {
    Timestamp::now()
}

pub fn age(time: &Value, now: Timestamp) -> Result<Duration> {
    Ok(now.duration_since(time.as_str().context("there is no time")?.parse()?).unsigned_abs())
}

pub async fn next(received: &mut Received) -> Result<(Value, Timestamp)> {
    tokio::time::timeout(Duration::from_secs(60), received.recv()).await?.context("the receiver has ended")
}

/// Gives its URL too.
pub async fn receiver() -> Result<(String, Received)> {
    let (sender, received) = mpsc::unbounded_channel();
    let take = async move |Json(body): Json<Value>| {
        let _ = sender.send((body, now()));
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().route("/{name}", routing::post(take))).into_future());
    Ok((url, received))
}

pub async fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (url, mut received) = receiver().await?;
    let mut next_delay = async || {
        let (body, came) = next(&mut received).await?;
        age(&body["timestamp"], came)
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

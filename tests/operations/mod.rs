//! Running in production: outages, overload, proxies in front, and what an operator sees.

mod caddy;
mod capacity;
mod clocks;
mod connections;
mod daily_backups;
mod housekeeping;
mod observing;
mod outages;
mod proxies;
pub mod read_only;
pub mod resources;
mod shared_cache;
mod sizes;
mod stopping;
mod wire;

use reqwest::Method;

use crate::support::{Client, Reply};

const BEHIND_A_PROXY: (&str, &str) = ("LINKMILL_TRUSTED_PROXIES", "127.0.0.1");

async fn readiness(process: &Client) -> u16 {
    Reply::from(process.plain(Method::GET, "/readyz")).await.status
}

#[track_caller]
fn says_to_retry(reply: &Reply, status: u16) {
    reply.is(status);
    assert!(reply.header("retry-after").parse::<u64>().is_ok_and(|seconds| seconds > 0), "{reply:?}");
}

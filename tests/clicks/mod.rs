//! Counting visits, and reporting them.

mod counts;
mod folding;
mod places;
mod reports;

use reqwest::RequestBuilder;
use serde_json::Value;

use crate::links::text;
use crate::support::*;

pub const ANDROID: &str = "Mozilla/5.0 (Linux; Android 13; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36";
pub const LAPTOP: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0";
pub const BEHIND_A_PROXY: (&str, &str) = ("LINKMILL_TRUSTED_PROXIES", "127.0.0.1");

/// A visit with these headers, from a phone unless they say otherwise.
pub async fn visit_with(api: &Client, key: &str, headers: &[(&'static str, &str)]) -> Reply {
    let set = |request: RequestBuilder, &(name, value): &(&'static str, &str)| {
        request.headers(
            [(reqwest::header::HeaderName::from_static(name), value.parse().unwrap())].into_iter().collect(),
        )
    };
    Reply::from(headers.iter().fold(api.visitor(key), set)).await
}

/// The statistics at `path`, once they have reached these counts, which they must not pass.
pub async fn counted(api: &Client, path: &str, clicks: u64, bot_clicks: u64) -> Value {
    let counts = |stats: &Value| [&stats["clicks"], &stats["botClicks"]].map(|count| count.as_u64().unwrap());
    let reached = |stats: &Value| counts(stats).iter().sum::<u64>() >= clicks + bot_clicks;
    let stats =
        eventually("the clicks are counted", async || Some(api.get(path).await.is(200)).filter(reached))
            .await;
    assert_eq!(counts(&stats), [clicks, bot_clicks], "{path}");
    stats
}

/// A breakdown as `name count, name count`.
fn shares(breakdown: &Value) -> String {
    let share = |share: &Value| format!("{} {}", text(&share["name"]), share["clicks"]);
    breakdown.as_array().unwrap().iter().map(share).collect::<Vec<_>>().join(", ")
}

//! Counting visits, and reporting them.

mod comparisons;
mod counts;
mod events;
mod folding;
mod hooks;
mod places;
mod recipients;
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
    let stats = eventually(&format!("{path} has {clicks} clicks"), async || {
        Some(api.get(path).await.is(200)).filter(reached)
    })
    .await;
    assert_eq!(counts(&stats), [clicks, bot_clicks], "{path}");
    stats
}

/// All of the feed, or what a query narrows it to, once that is at least this many clicks.
pub async fn feed(api: &Client, query: &str, at_least: usize) -> Vec<Value> {
    let read = async || {
        let items = api.get(&format!("/clicks?limit=10000&{query}")).await.is(200)["items"].take();
        serde_json::from_value(items).ok().filter(|items: &Vec<Value>| items.len() >= at_least)
    };
    eventually("the clicks are in the feed", read).await
}

/// A member of each item, as text.
fn members(items: &[Value], name: &str) -> Vec<String> {
    items.iter().map(|item| item[name].as_str().map_or(item[name].to_string(), str::to_owned)).collect()
}

/// A breakdown as `name count, name count`.
fn shares(breakdown: &Value) -> String {
    let share = |share: &Value| format!("{} {}", text(&share["name"]), share["clicks"]);
    breakdown.as_array().unwrap().iter().map(share).collect::<Vec<_>>().join(", ")
}

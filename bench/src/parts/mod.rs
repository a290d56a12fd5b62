pub mod bulk;
pub mod clicks;
pub mod console;
pub mod first_visits;
pub mod inputs;
pub mod manage;
pub mod messages;
pub mod redirects;
pub mod scale;
pub mod singles;
pub mod small_machine;
pub mod upgrade;
pub mod webhooks;
pub mod weekly;

use std::time::{Duration, Instant};

use anyhow::Result;

/// The time of each of `count` runs, one after the other.
async fn time_each<T>(count: usize, mut work: impl AsyncFnMut(usize) -> Result<T>) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for run in 0..count {
        let began = Instant::now();
        work(run).await?;
        times.push(began.elapsed());
    }
    Ok(times)
}

async fn time_once<T>(work: impl Future<Output = Result<T>>) -> Result<Duration> {
    let began = Instant::now();
    work.await.map(|_| began.elapsed())
}

/// The keys of [`crate::inputs::csv`] of set 0, with their URLs.
fn with_urls<'a>(keys: &[&'a str]) -> Vec<(&'a str, String)> {
    keys.iter().enumerate().map(|(row, key)| (*key, crate::inputs::url(0, row))).collect()
}

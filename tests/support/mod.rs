//! The harness: real processes of the executable, on either set-up, and a client for them.

mod client;
mod daemons;
mod in_process;
mod process;
mod receiver;
mod service;

use std::time::{Duration, Instant};

pub use client::{Client, PHONE, Reply};
pub use daemons::{Broker, Daemon, free_port, words};
pub use in_process::{RunningRoles, all_items, config_of, open_queue, open_store};
pub use process::{EXECUTABLE, OPEN_FILES, Process, Settings, linkmill, signal};
pub use receiver::{Hook, Receiver};
pub use service::{ADMIN_KEY, BASE_URL, SECRET, Service, Setup};

/// Long enough for a loaded machine. Only a test that fails waits this long.
pub const DEADLINE: Duration = Duration::from_secs(60);

/// Runs each `async fn(Setup)` as two tests: embedded, and on DynamoDB, RabbitMQ and Redis.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread")]
            async fn embedded() {
                super::$test($crate::support::Setup::Embedded).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs DynamoDB, RabbitMQ and Redis: run scripts/test"]
            async fn cluster() {
                super::$test($crate::support::Setup::Cluster).await;
            }
        }
    )*};
}
pub(crate) use on_both;

/// Asks again and again until there is an answer.
pub async fn eventually<T>(what: &str, ask: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(DEADLINE, what, ask).await
}

pub async fn eventually_within<T>(limit: Duration, what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(began.elapsed() < limit, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// Waits until the link has this many clicks, and fails if it gets more.
pub async fn until_counted(api: &Client, key: &str, clicks: u64) {
    eventually("the clicks are counted", async || {
        let counted = api.get(&format!("/links/{key}/stats")).await.is(200)["clicks"].as_u64().unwrap();
        assert!(counted <= clicks, "{clicks} clicks were counted as {counted}");
        (counted == clicks).then_some(())
    })
    .await;
}

/// A CSV file with the header `ref,url`, whose row `n` (from 1) leads to [`url_of`] `n`.
pub fn campaign_file(rows: usize) -> String {
    (1..=rows).fold("ref,url\n".to_owned(), |file, row| file + &format!("c-{row},{}\n", url_of(row)))
}

pub fn url_of(row: usize) -> String {
    format!("https://example.com/offer?customer={row}")
}

//! Signed webhooks, from a job's end to a receiver on loopback.

mod addresses;
mod events;
mod retries;

use serde_json::{Value, json};

use crate::support::*;

/// Makes a new link whose end is told to `url`.
async fn call_back(api: &Client, url: &str) {
    api.link(json!({"longUrl": url_of(1), "unique": true, "callbackUrl": url})).await;
}

async fn callback_secret(api: &Client) -> Value {
    api.get("/webhooks/secret").await.is(200)["secret"].take()
}

/// The newest delivery to `url`, once the log shows this many attempts.
async fn delivery(api: &Client, url: &str, attempts: usize) -> Value {
    eventually("the attempt is in the log", async || {
        let newest = api.all("/webhooks/deliveries?").await.into_iter().find(|found| found["url"] == url);
        newest.filter(|found| found["attempts"].as_array().unwrap().len() >= attempts)
    })
    .await
}

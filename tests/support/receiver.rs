//! A webhook receiver on loopback, which records what it gets and answers as a test tells it.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use bytes::Bytes;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::eventually;

pub struct Receiver {
    /// It takes any path, so more can be appended.
    pub url: String,
    hooks: Arc<Mutex<Vec<Hook>>>,
    _stop: DropGuard,
}

/// One request to a receiver.
#[derive(Clone, Debug)]
pub struct Hook {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Hook {
    pub fn id(&self) -> &str {
        self.headers["webhook-id"].to_str().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn is_signed_with(&self, secret: &Value) -> bool {
        let verifier = standardwebhooks::Webhook::new(secret.as_str().unwrap()).unwrap();
        verifier.verify(&self.body, &self.headers).is_ok()
    }

    /// The same for a server whose clock is set, which a receiver would otherwise refuse as too old.
    pub fn was_signed_with(&self, secret: &str) -> bool {
        let header = |name: &str| self.headers[name].to_str().unwrap();
        let (signer, time) = (standardwebhooks::Webhook::new(secret).unwrap(), header("webhook-timestamp"));
        let expected = signer.sign(self.id(), time.parse().unwrap(), &self.body).unwrap();
        header("webhook-signature").split(' ').any(|signature| signature == expected)
    }
}

impl Receiver {
    /// Answers 200 to everything.
    pub async fn start() -> Self {
        Self::answering(|_| Self::status(200, &[])).await
    }

    /// `answer` is given the request's number, from 1. With `None`, that request is never answered.
    pub async fn answering(
        answer: impl Fn(usize) -> Option<Response> + Clone + Send + Sync + 'static,
    ) -> Self {
        let (hooks, stop) = (Arc::new(Mutex::new(Vec::new())), CancellationToken::new());
        let (seen, stopped) = (Arc::clone(&hooks), stop.clone());
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let number = {
                let mut seen = seen.lock().unwrap();
                seen.push(Hook { path: uri.to_string(), headers, body });
                seen.len()
            };
            match answer(number) {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let server = axum::serve(listener, Router::new().fallback(handler));
        tokio::spawn(stopped.run_until_cancelled_owned(server.into_future()));
        Self { url, hooks, _stop: stop.drop_guard() }
    }

    /// An answer for [`Self::answering`].
    pub fn status(status: u16, headers: &[(&str, &str)]) -> Option<Response> {
        let add =
            |head: axum::http::response::Builder, (name, value): &(&str, &str)| head.header(*name, *value);
        Some(headers.iter().fold(Response::builder().status(status), add).body(Body::empty()).unwrap())
    }

    /// All that has come so far, oldest first.
    pub fn hooks(&self) -> Vec<Hook> {
        self.hooks.lock().unwrap().clone()
    }

    /// The same, once there are at least `count`.
    pub async fn wait_for(&self, count: usize) -> Vec<Hook> {
        eventually("the webhooks arrive", async || Some(self.hooks()).filter(|hooks| hooks.len() >= count))
            .await
    }
}

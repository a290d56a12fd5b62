//! The HTTP request of a webhook.

use std::error::Error;
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use linkmill_model::webhook::{AddressPolicy, Reply, SigningKeys, retry_after};
use linkmill_model::{Clock, Time};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Response, redirect};
use tokio::sync::Semaphore;

pub const TIMEOUT: Duration = Duration::from_secs(15);
const REPLY_BYTES: usize = 16 << 10;
/// Each holds a thread until the system's resolver gives up.
const LOOKUPS_AT_ONCE: usize = 256;

/// How a delivery reaches its receiver: over HTTP, or in a simulation.
#[async_trait]
pub trait Sender: Send + Sync {
    async fn send(&self, url: &str, keys: &SigningKeys, id: &str, body: &str) -> Reply;
}

pub struct HttpSender {
    client: Client,
    policy: AddressPolicy,
    clock: Clock,
}

/// Gives the client only addresses that it may reach, so there is no second look-up to be fooled by.
struct GuardedResolver {
    policy: AddressPolicy,
    lookups: Arc<Semaphore>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (policy, lookups) = (self.policy.clone(), Arc::clone(&self.lookups));
        Box::pin(async move {
            let permit = lookups.acquire_owned().await?;
            let host = name.as_str().to_owned();
            // The thread keeps the permit, since it goes on even if the request has timed out.
            let look_up = move || {
                let _permit = permit;
                (host, 0).to_socket_addrs()
            };
            let found = tokio::task::spawn_blocking(look_up).await??;
            let allowed: Vec<_> = found.filter(|address| policy.allows(address.ip())).collect();
            if allowed.is_empty() {
                return Err(AddressPolicy::refusal(name.as_str()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

impl HttpSender {
    pub fn new(policy: AddressPolicy, clock: Clock) -> reqwest::Result<Self> {
        let resolver =
            GuardedResolver { policy: policy.clone(), lookups: Arc::new(Semaphore::new(LOOKUPS_AT_ONCE)) };
        let client = Client::builder()
            .dns_resolver(Arc::new(resolver))
            .no_proxy()
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT)
            .pool_idle_timeout(Duration::from_secs(10))
            .user_agent(concat!("linkmill/", env!("CARGO_PKG_VERSION")))
            .build()?;
        Ok(Self { client, policy, clock })
    }
}

#[async_trait]
impl Sender for HttpSender {
    async fn send(&self, url: &str, keys: &SigningKeys, id: &str, body: &str) -> Reply {
        // A literal address never reaches the resolver, and this process's list may not be the gateway's.
        let url = match self.policy.check_url(url) {
            Ok(url) => url,
            Err(problem) => return Reply::unanswered(problem.message),
        };
        let now = self.clock.now();
        let request = self
            .client
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-signature", keys.sign(id, now, body))
            .header("webhook-timestamp", now.seconds())
            .header("webhook-id", id)
            .body(body.to_owned());
        match request.send().await {
            Ok(response) => read(response, self.clock.now()).await,
            Err(error) if error.is_timeout() => {
                Reply::unanswered(format!("no answer within {} s", TIMEOUT.as_secs()))
            }
            Err(error) => Reply::unanswered(root_cause(&error.without_url())),
        }
    }
}

async fn read(mut response: Response, now: Time) -> Reply {
    let status = response.status();
    let retry_after =
        response.headers().get(RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?, now));
    // The body is read only so that the connection can be used again. It is not kept, since it may
    // come from an inner service.
    let drain = async {
        let mut bytes = 0;
        while bytes < REPLY_BYTES {
            let Ok(Some(piece)) = response.chunk().await else { break };
            bytes += piece.len();
        }
    };
    let _ = tokio::time::timeout(Duration::from_millis(200), drain).await;
    let note = if status.is_redirection() { ", and redirects are not followed" } else { "" };
    let error = (!status.is_success()).then(|| format!("the receiver answered {}{note}", status.as_u16()));
    Reply { was_tried: true, status: Some(status.as_u16()), error, retry_after }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    cause.to_string().chars().take(400).collect()
}

//! `webhooks`, `blocklist`, `dead-letters` and `backup`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use linkmill_engine::Restore;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use super::api::{ApiClient, PageFlags};
use super::output::Output;
use super::print;

#[derive(Subcommand)]
pub enum WebhooksCommand {
    /// List endpoints
    List(PageFlags),
    /// Add an endpoint, and show its secret
    Add {
        #[arg(value_name = "URL")]
        receiver: String,
        /// Some of job.completed, job.failed, job.canceled and link.clicked [default: the three of jobs]
        #[arg(long, value_delimiter = ',')]
        events: Option<Vec<String>>,
    },
    /// Show an endpoint, and how far it has been sent the clicks
    #[command(alias = "show")]
    Get { id: String },
    /// Stop sending to an endpoint. Its clicks wait for it
    Disable { id: String },
    /// Enable an endpoint that has been disabled
    Enable { id: String },
    /// Remove an endpoint
    Remove { id: String },
    /// Show the secret that signs deliveries to a callback URL
    Secret,
    /// Give an endpoint, or without an id the callbacks, a new secret. The old one signs for another day
    Rotate { id: Option<String> },
    /// List deliveries, those of the newest jobs first
    Deliveries {
        /// Only those in this state
        #[arg(long, value_parser = ["pending", "delivered", "failed"])]
        state: Option<String>,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Send a delivery again
    Resend { id: String },
}

#[derive(Subcommand)]
pub enum BlocklistCommand {
    /// List blocked hosts
    List(PageFlags),
    /// Block a host and its subdomains, in existing links too
    Add { host: String },
    /// Unblock a host
    Remove { host: String },
}

#[derive(Default, Subcommand)]
pub enum DeadLettersCommand {
    /// List them
    #[default]
    List,
    /// Put them all back in their queues
    Replay,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct BackupArgs {
    /// Where to write it, with mode 0600
    #[arg(required_unless_present_any = ["output", "verify"])]
    file: Option<PathBuf>,
    /// The same, as a flag
    #[arg(short, long, conflicts_with = "file", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Check that a backup is whole and can be restored, and change nothing. It needs no server
    #[arg(long, conflicts_with_all = ["file", "output"], value_name = "FILE")]
    pub verify: Option<PathBuf>,
}

lists_by_default!(WebhooksCommand, BlocklistCommand);

impl WebhooksCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let request = match self {
            Self::List(page) => {
                return api.list(api.get(&["webhooks"]), page, &["id", "url", "events", "disabled"]).await;
            }
            Self::Deliveries { state, page } => {
                let request = api.get(&["webhooks", "deliveries"]).query(&[("state", state)]);
                return api.list(request, page, &["id", "event", "state", "nextAttemptAt", "url"]).await;
            }
            Self::Add { receiver, events } => {
                api.post(&["webhooks"]).json(&json!({"url": receiver, "events": events}))
            }
            Self::Get { id } => api.get(&["webhooks", &id]),
            Self::Disable { id } => api.patch(&["webhooks", &id], &json!({"disabled": true})),
            Self::Enable { id } => api.patch(&["webhooks", &id], &json!({"disabled": false})),
            Self::Remove { id } => api.delete(&["webhooks", &id]),
            Self::Secret => api.get(&["webhooks", "secret"]),
            Self::Rotate { id } => api.post(&["webhooks", id.as_deref().unwrap_or("secret"), "rotate"]),
            Self::Resend { id } => api.post(&["webhooks", "deliveries", &id, "resend"]),
        };
        api.show(request).await
    }
}

impl BlocklistCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List(page) => api.list(api.get(&["blocklist"]), page, &["host"]).await,
            Self::Add { host } => api.show(api.post(&["blocklist"]).json(&json!({"host": host}))).await,
            Self::Remove { host } => api.show(api.delete(&["blocklist", &host])).await,
        }
    }
}

impl DeadLettersCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List => {
                api.list(api.get(&["dead-letters"]), PageFlags::default(), &["lane", "content", "reason"])
                    .await
            }
            Self::Replay => api.show(api.post(&["dead-letters", "replay"])).await,
        }
    }
}

impl BackupArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let output = Output::open(self.file.or(self.output).as_deref(), 0o600, true)?;
        let response = api.send(api.get(&["backup"])).await?;
        let is_file = response.headers().get(CONTENT_TYPE).is_some_and(|it| it == "application/octet-stream");
        ensure!(is_file, "the server's answer is not a backup: check LINKMILL_URL");
        output.save(response).await
    }
}

pub fn verify_backup(file: &Path) -> Result<()> {
    let backup = Restore::verify(file).with_context(|| format!("{} cannot be restored", file.display()))?;
    print::line(format!("{} is whole, with {} records.", file.display(), backup.records))
}

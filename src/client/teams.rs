//! `campaigns`, `keys` and `workspaces`.

use anyhow::Result;
use clap::Subcommand;
use linkmill_model::Clock;
use linkmill_model::api::{ApiKeyView, CampaignView, NewApiKey};
use linkmill_model::team::Access;
use serde_json::json;

use super::api::{ApiClient, PageFlags};
use super::flags::one_of;
use super::{jobs, print};

#[derive(Subcommand)]
pub enum CampaignsCommand {
    /// List campaigns by name
    List(PageFlags),
    /// Show a campaign
    #[command(alias = "show")]
    Get { name: String },
    /// Have all its links answer 410 for now
    Pause { name: String },
    /// Have its links redirect again
    Resume { name: String },
    /// End all its links
    Expire {
        name: String,
        /// A time, a date, or never [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// Set where visitors go while its links are expired, paused or used up, or without a URL clear that
    Fallback { name: String, fallback_url: Option<String> },
    /// Delete it and all its links, for good
    Delete { name: String },
}

#[derive(Subcommand)]
pub enum KeysCommand {
    /// List the workspace's keys
    List {
        /// Another workspace; for the admin key only
        #[arg(long)]
        workspace: Option<String>,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Make a key, and print it this once
    Create {
        /// What the key is for
        name: String,
        /// Each includes those before it [default: write]
        #[arg(long, value_delimiter = ',', value_parser = one_of::<Access>())]
        scopes: Option<Vec<Access>>,
        /// Another workspace; for the admin key only
        #[arg(long)]
        workspace: Option<String>,
        /// When the key stops working
        #[arg(long, value_name = "TIME")]
        expires_at: Option<String>,
        /// A limit on its requests [default: 1000]
        #[arg(long, value_name = "N")]
        requests_per_second: Option<u32>,
        /// A quota of rows for new links, which refills evenly over 24 hours
        #[arg(long, value_name = "N")]
        links_per_day: Option<u32>,
    },
    /// Revoke a key, by its id
    #[command(alias = "delete")]
    Revoke {
        id: String,
        /// Another workspace; for the admin key only
        #[arg(long)]
        workspace: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum WorkspacesCommand {
    /// List workspaces
    List(PageFlags),
    /// Make a workspace; then make its first key with `keys create --workspace`
    Create { name: String },
    /// Delete a workspace that has no links
    Delete { name: String },
}

lists_by_default!(CampaignsCommand, WorkspacesCommand);

impl Default for KeysCommand {
    fn default() -> Self {
        Self::List { workspace: None, page: PageFlags::default() }
    }
}

impl CampaignsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let (name, patch) = match self {
            Self::List(page) => {
                let columns = ["name", "links", "clickedLinks", "clicks", "paused", "expiresAt", "createdAt"];
                return api.list(api.get(&["campaigns"]), page, &columns).await;
            }
            Self::Get { name } => return api.show(api.get(&["campaigns", &name])).await,
            Self::Delete { name } => {
                let job = jobs::wait(api, api.json(api.delete(&["campaigns", &name])).await?).await?;
                return api.print(&json!(job));
            }
            Self::Pause { name } => (name, json!({"paused": true})),
            Self::Resume { name } => {
                let campaign: CampaignView =
                    api.json(api.patch(&["campaigns", &name], &json!({"paused": false}))).await?;
                if let Some(end) = campaign.expires_at.filter(|end| *end <= Clock::system().now()) {
                    eprintln!("Its links still do not redirect: the campaign expired at {end}.");
                }
                return api.print(&json!(campaign));
            }
            Self::Fallback { name, fallback_url } => (name, json!({"fallbackUrl": fallback_url})),
            Self::Expire { name, at } => {
                let at =
                    Some(at.unwrap_or_else(|| Clock::system().now().to_string())).filter(|at| at != "never");
                (name, json!({"expiresAt": at}))
            }
        };
        api.show(api.patch(&["campaigns", &name], &patch)).await
    }
}

impl KeysCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List { workspace, page } => {
                let columns = ["id", "name", "scopes", "requestsPerSecond", "linksPerDay", "expiresAt"];
                api.list(api.get(&["keys"]).query(&[("workspace", workspace)]), page, &columns).await
            }
            Self::Create { name, scopes, workspace, expires_at, requests_per_second, links_per_day } => {
                let new =
                    NewApiKey { name, scopes, workspace, expires_at, requests_per_second, links_per_day };
                let request = api.post(&["keys"]).json(&new);
                if api.as_json {
                    return api.show(request).await;
                }
                let ApiKeyView { id, workspace, key, .. } = api.json(request).await?;
                eprintln!("Made the key {id} in the workspace {workspace}. It is not shown again:");
                print::line(key.unwrap_or_default())
            }
            Self::Revoke { id, workspace } => {
                api.show(api.delete(&["keys", &id]).query(&[("workspace", workspace)])).await
            }
        }
    }
}

impl WorkspacesCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List(page) => api.list(api.get(&["workspaces"]), page, &["name", "createdAt"]).await,
            Self::Create { name } => api.show(api.post(&["workspaces"]).json(&json!({"name": name}))).await,
            Self::Delete { name } => api.show(api.delete(&["workspaces", &name])).await,
        }
    }
}

//! `campaigns`, `keys`, `domains` and `workspaces`.

use anyhow::Result;
use clap::Subcommand;
use linkmill_model::Time;
use linkmill_model::api::{ApiKeyView, NewApiKey, NewDomain, PageQuery};
use serde_json::json;

use super::api::Api;
use super::{jobs, print};

#[derive(Subcommand)]
pub enum CampaignsCommand {
    /// List campaigns by name
    List(PageQuery),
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
        page: PageQuery,
    },
    /// Make a key, and print it this once
    Create(NewApiKey),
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
pub enum DomainsCommand {
    /// List domains
    List(PageQuery),
    /// Add a domain; for the admin key only
    Add(NewDomain),
    /// Set where a visit to the bare domain goes, or without a URL clear that
    Root { name: String, root_url: Option<String> },
    /// Remove a domain. Its links answer 410
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum WorkspacesCommand {
    /// List workspaces
    List(PageQuery),
    /// Make a workspace; then make its first key with `keys create --workspace`
    Create { name: String },
    /// Delete a workspace that has no links
    Delete { name: String },
}

lists_by_default!(CampaignsCommand, DomainsCommand, WorkspacesCommand);

impl Default for KeysCommand {
    fn default() -> Self {
        Self::List { workspace: None, page: PageQuery::default() }
    }
}

impl CampaignsCommand {
    pub async fn run(self, api: &Api) -> Result<()> {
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
            Self::Resume { name } => (name, json!({"paused": false})),
            Self::Expire { name, at } => {
                let at = Some(at.unwrap_or_else(|| Time::now().to_string())).filter(|at| at != "never");
                (name, json!({"expiresAt": at}))
            }
        };
        api.show(api.patch(&["campaigns", &name], &patch)).await
    }
}

impl KeysCommand {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::List { workspace, page } => {
                let columns = ["id", "name", "scopes", "requestsPerSecond", "linksPerDay", "expiresAt"];
                api.list(api.get(&["keys"]).query(&[("workspace", workspace)]), page, &columns).await
            }
            Self::Create(new) if api.as_json => api.show(api.post(&["keys"]).json(&new)).await,
            Self::Create(new) => {
                let made: ApiKeyView = api.json(api.post(&["keys"]).json(&new)).await?;
                eprintln!(
                    "Made the key {} in the workspace {}. It is not shown again:",
                    made.id, made.workspace
                );
                print::line(made.key.unwrap_or_default())
            }
            Self::Revoke { id, workspace } => {
                api.show(api.delete(&["keys", &id]).query(&[("workspace", workspace)])).await
            }
        }
    }
}

impl DomainsCommand {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::List(page) => {
                api.list(api.get(&["domains"]), page, &["name", "workspace", "default", "rootUrl"]).await
            }
            Self::Add(new) => api.show(api.post(&["domains"]).json(&new)).await,
            Self::Root { name, root_url } => {
                api.show(api.patch(&["domains", &name], &json!({"rootUrl": root_url}))).await
            }
            Self::Remove { name } => api.show(api.delete(&["domains", &name])).await,
        }
    }
}

impl WorkspacesCommand {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::List(page) => api.list(api.get(&["workspaces"]), page, &["name", "createdAt"]).await,
            Self::Create { name } => api.show(api.post(&["workspaces"]).json(&json!({"name": name}))).await,
            Self::Delete { name } => api.show(api.delete(&["workspaces", &name])).await,
        }
    }
}

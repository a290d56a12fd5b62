//! `domains`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};

use super::api::{ApiClient, PageFlags};

#[derive(Subcommand)]
pub enum DomainsCommand {
    /// List domains
    List(PageFlags),
    /// Show a domain
    #[command(alias = "show")]
    Get { name: String },
    /// Add a domain; for the admin key only
    Add {
        /// A host whose DNS leads to this service
        name: String,
        /// Its owner [default: default]
        #[arg(long)]
        workspace: Option<String>,
        #[command(flatten)]
        settings: DomainFlags,
    },
    /// Change a domain's settings, also the default domain's
    Edit {
        name: String,
        #[command(flatten)]
        settings: DomainFlags,
        /// Settings to clear, by their names in the API, such as endedUrl,keyPrefix
        #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
        clear: Vec<String>,
    },
    /// Set where a visit to the bare domain goes, or without a URL clear that
    Root { name: String, root_url: Option<String> },
    /// Remove a domain. Its links answer 410
    Remove { name: String },
}

lists_by_default!(DomainsCommand);

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct DomainFlags {
    /// Where a visit to the bare domain goes
    #[arg(long, value_name = "URL")]
    root_url: Option<String>,
    /// Where a visit to an unknown key goes
    #[arg(long, value_name = "URL")]
    not_found_url: Option<String>,
    /// Where a visit to an ended link goes, if it has no fallback
    #[arg(long, value_name = "URL")]
    ended_url: Option<String>,
    /// Put before generated keys, such as ACMEIN/
    #[arg(long, value_name = "TEXT")]
    key_prefix: Option<String>,
    /// The JSON file that lets an iOS app open its links
    #[arg(long, value_name = "FILE")]
    apple_app_site_association: Option<PathBuf>,
    /// The JSON file that lets an Android app open its links
    #[arg(long, value_name = "FILE")]
    asset_links: Option<PathBuf>,
}

fn json_in(path: &Path) -> Result<Value> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{} is not JSON", path.display()))
}

impl DomainFlags {
    /// Those that were given.
    fn fields(self) -> Result<Map<String, Value>> {
        let file = |path: Option<PathBuf>| path.as_deref().map(json_in).transpose();
        let all = [
            ("rootUrl", self.root_url.map(Value::from)),
            ("notFoundUrl", self.not_found_url.map(Value::from)),
            ("endedUrl", self.ended_url.map(Value::from)),
            ("keyPrefix", self.key_prefix.map(Value::from)),
            ("appleAppSiteAssociation", file(self.apple_app_site_association)?),
            ("assetLinks", file(self.asset_links)?),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
    }
}

impl DomainsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let request = match self {
            Self::List(page) => {
                return api
                    .list(api.get(&["domains"]), page, &["name", "workspace", "default", "rootUrl"])
                    .await;
            }
            Self::Get { name } => api.get(&["domains", &name]),
            Self::Add { name, workspace, settings } => {
                let mut new = settings.fields()?;
                new.extend([("name".into(), json!(name)), ("workspace".into(), json!(workspace))]);
                api.post(&["domains"]).json(&new)
            }
            Self::Edit { name, settings, clear } => {
                let mut patch = settings.fields()?;
                patch.extend(clear.into_iter().map(|field| (field, Value::Null)));
                ensure!(!patch.is_empty(), "name something to change: see `linkmill domains edit --help`");
                api.patch(&["domains", &name], &patch)
            }
            Self::Root { name, root_url } => api.patch(&["domains", &name], &json!({"rootUrl": root_url})),
            Self::Remove { name } => api.delete(&["domains", &name]),
        };
        api.show(request).await
    }
}

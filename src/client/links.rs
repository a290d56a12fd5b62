//! `links` and `export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use linkmill_model::api::{ExportQuery, LinksQuery, OutputFormat, PageQuery};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};

use super::api::Api;
use super::output::{Output, OutputArgs};
use super::{jobs, print, submit};

#[derive(Subcommand)]
pub enum LinksCommand {
    /// List or search links, newest first
    List {
        #[command(flatten)]
        query: LinksQuery,
        #[command(flatten)]
        page: PageQuery,
    },
    /// Show a link
    #[command(alias = "show")]
    Get(LinkName),
    /// Make one link, and print its short URL
    Create {
        #[command(flatten)]
        link: NewLinkArgs,
    },
    /// Change a link. It keeps its key and its clicks
    Edit {
        #[command(flatten)]
        link: LinkName,
        /// A new destination
        #[arg(long, value_name = "URL")]
        long_url: Option<String>,
        #[command(flatten)]
        fields: Fields,
        /// Fields to clear, by their names in the API, such as expiresAt,password
        #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
        clear: Vec<String>,
    },
    /// Have a link answer 410 for now
    Pause(LinkName),
    /// Have a paused link redirect again
    Resume(LinkName),
    /// Delete a link for good
    Delete(LinkName),
    /// Write a link's QR code: PNG if the file's name says so, else SVG
    Qr {
        #[command(flatten)]
        link: LinkName,
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct LinkName {
    /// A key, or a short URL
    pub link: String,
    /// The key's domain, if it is not the default one
    #[arg(long)]
    pub domain: Option<String>,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewLinkArgs {
    /// The destination
    #[arg(value_name = "URL")]
    long_url: String,
    /// A key of your own choice
    #[arg(long)]
    key: Option<String>,
    /// One of the workspace's domains
    #[arg(long)]
    domain: Option<String>,
    /// A campaign is made by naming it
    #[arg(long)]
    campaign: Option<String>,
    /// Make a new link even if the same one exists
    #[arg(long)]
    unique: bool,
    #[command(flatten)]
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fields {
    /// Your own id, such as a recipient's
    #[arg(long = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[arg(long)]
    title: Option<String>,
    /// Separated by commas
    #[arg(long, value_delimiter = ',')]
    tags: Option<Vec<String>>,
    /// A time, or a date, which means the end of that day in UTC
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
    /// Until then the link answers 404
    #[arg(long, value_name = "TIME")]
    not_before: Option<String>,
    /// How many people may follow the link
    #[arg(long, value_name = "N")]
    max_clicks: Option<u64>,
    /// Where visitors go once the link has ended
    #[arg(long, value_name = "URL")]
    fallback_url: Option<String>,
    /// Visitors must enter it
    #[arg(long)]
    password: Option<String>,
    /// Append the visitor's query parameters; =false turns that off
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    forward_query: Option<bool>,
    /// 301, 302, 307 or 308
    #[arg(long, value_name = "STATUS")]
    redirect_status: Option<u16>,
    /// How long browsers and CDNs may keep the redirect
    #[arg(long, value_name = "N")]
    cache_seconds: Option<u32>,
    /// As in the API, such as '[{"device":"ios","longUrl":"https://example.com/app"}]'
    #[arg(long, value_parser = |text: &str| serde_json::from_str::<Value>(text), value_name = "JSON")]
    rules: Option<Value>,
    #[arg(long, value_name = "TEXT")]
    utm_source: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_medium: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_campaign: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_term: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_content: Option<String>,
}

impl LinkName {
    /// A request for the link, or for what `below` names under it.
    pub fn request(&self, api: &Api, method: Method, below: &[&str]) -> Result<RequestBuilder> {
        let (domain, key) = match self.link.split_once("://").and_then(|(_, rest)| rest.split_once('/')) {
            Some((host, rest)) => {
                let path = rest.split(['?', '#']).next().unwrap_or(rest);
                (Some(host), percent_encoding::percent_decode_str(path).decode_utf8()?)
            }
            None => (self.domain.as_deref(), self.link.as_str().into()),
        };
        Ok(api.request(method, &[&["links", &key], below].concat()).query(&[("domain", domain)]))
    }
}

impl Default for LinksCommand {
    fn default() -> Self {
        Self::List { query: LinksQuery::default(), page: PageQuery::default() }
    }
}

impl LinksCommand {
    pub async fn run(self, api: &Api) -> Result<()> {
        let request = match self {
            Self::List { query, page } => {
                let columns = ["shortUrl", "status", "campaign", "ref", "longUrl", "clicks"];
                let columns = &columns[..columns.len() - usize::from(query.clicks.is_none())];
                return api.list(api.get(&["links"]).query(&query), page, columns).await;
            }
            Self::Create { link } => return create(api, api.post(&["links"]).json(&link)).await,
            Self::Qr { link, output } => {
                let is_png = output
                    .as_deref()
                    .and_then(|path| path.extension())
                    .is_some_and(|end| end.eq_ignore_ascii_case("png"));
                let request = link
                    .request(api, Method::GET, &["qr"])?
                    .query(&[("format", if is_png { "png" } else { "svg" })]);
                return Output::open(output.as_deref(), 0o666, is_png)?.save(api.send(request).await?).await;
            }
            Self::Get(link) => link.request(api, Method::GET, &[])?.query(&[("clicks", true)]),
            Self::Edit { link, long_url, fields, clear } => {
                let mut patch = json!(fields);
                patch["longUrl"] = json!(long_url);
                patch.as_object_mut().iter_mut().for_each(|patch| patch.retain(|_, value| !value.is_null()));
                clear.iter().for_each(|field| patch[field] = Value::Null);
                anyhow::ensure!(
                    patch != json!({}),
                    "name something to change: see `linkmill links edit --help`"
                );
                link.request(api, Method::PATCH, &[])?.json(&patch)
            }
            Self::Pause(link) => link.request(api, Method::PATCH, &[])?.json(&json!({"paused": true})),
            Self::Resume(link) => link.request(api, Method::PATCH, &[])?.json(&json!({"paused": false})),
            Self::Delete(link) => link.request(api, Method::DELETE, &[])?,
        };
        api.show(request).await
    }
}

/// Sends a request for one link, and prints its short URL, waiting for its job if need be.
pub async fn create(api: &Api, request: RequestBuilder) -> Result<()> {
    let mut link: Value = api.json(request).await?;
    if link.get("shortUrl").is_none() {
        let result = jobs::wait(api, serde_json::from_value(link)?)
            .await?
            .result
            .context("the link's job has no result")?;
        if let Some(problem) = result.error {
            bail!(print::plain(&problem.message));
        }
        link = json!(result);
    }
    let short_url = link["shortUrl"].as_str().context("the link's job was canceled")?;
    if api.as_json { api.print(&link) } else { print::line(short_url) }?;
    submit::note_if_loopback(short_url);
    Ok(())
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ExportArgs {
    /// Only the links of this campaign
    #[arg(long)]
    campaign: Option<String>,
    /// Only the links that a person has clicked
    #[arg(long)]
    clicked: bool,
    #[command(flatten)]
    output: OutputArgs,
}

impl ExportArgs {
    pub async fn run(self, api: &Api) -> Result<()> {
        let (output, format) =
            self.output.open(if api.as_json { OutputFormat::Jsonl } else { OutputFormat::Csv })?;
        let query =
            ExportQuery { campaign: self.campaign, clicked: Some(self.clicked), format: Some(format) };
        output.save(api.send(api.get(&["export"]).query(&query)).await?).await
    }
}

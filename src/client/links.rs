//! `links` and `export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use linkmill_model::api::{ExportContent, ExportFormat, ExportQuery, LinksQuery, OutputFormat};
use linkmill_model::{Code, ShortUrl};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::api::{ApiClient, PageFlags};
use super::flags::{ClickedFlags, QueryFlags, one_of};
use super::link_flags::{EditFlags, LinkFlags, NewLinkFlags};
use super::loopback::note_if_loopback;
use super::output::{Output, format_by_name};
use super::people::AUDIT_COLUMNS;
use super::{jobs, print};

#[derive(Subcommand)]
pub enum LinksCommand {
    /// List or search links, newest first
    List {
        #[command(flatten)]
        query: QueryFlags<LinksQuery>,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Show a link
    #[command(alias = "show")]
    Get(LinkArgs),
    /// Show who made and changed a link, newest first
    History {
        #[command(flatten)]
        link: LinkArgs,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Make one link, and print its short URL
    Create(NewLinkFlags),
    /// Change a link. It keeps its key and its clicks
    Edit {
        #[command(flatten)]
        link: LinkArgs,
        #[command(flatten)]
        fields: EditFlags,
        /// Fields to clear, by their names in the API, such as expiresAt,password
        #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
        clear: Vec<String>,
    },
    /// Have a link answer 410 for now
    Pause(LinkArgs),
    /// Have a paused link redirect again
    Resume(LinkArgs),
    /// Delete a link for good
    Delete(LinkArgs),
    /// Write a link's QR code: PNG if the file's name says so, else SVG
    Qr {
        #[command(flatten)]
        link: LinkArgs,
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct LinkArgs {
    /// A key, or a short URL
    pub link: String,
    /// The key's domain, if it is not the default one
    #[arg(long)]
    pub domain: Option<String>,
}

impl LinkArgs {
    pub fn key_and_domain(&self) -> Result<(String, Option<String>)> {
        // Without a scheme it is a key, exactly as typed, since even `go.example.com/sale` can be one.
        let url = ShortUrl::parse(&self.link, |_| false);
        let key = match url.key() {
            _ if url.host.is_none() => self.link.clone(),
            // The server takes off what a message has glued on, if the command only reads.
            Err(problem) if problem.code == Code::KeyInvalid => url.path.to_owned(),
            key => key?.to_string(),
        };
        Ok((key, url.host.or(self.domain.as_deref()).map(str::to_owned)))
    }

    /// A request for the link, or for what `below` names under it.
    pub fn request(&self, api: &ApiClient, method: Method, below: &[&str]) -> Result<RequestBuilder> {
        let (key, domain) = self.key_and_domain()?;
        Ok(api.request(method, &[&["links", &key], below].concat()).query(&[("domain", domain)]))
    }
}

impl Default for LinksCommand {
    fn default() -> Self {
        Self::List { query: QueryFlags::default(), page: PageFlags::default() }
    }
}

impl LinksCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let request = match self {
            Self::List { query: QueryFlags(query), page } => {
                let columns = ["shortUrl", "status", "campaign", "ref", "longUrl", "clicks"];
                let columns = &columns[..columns.len() - usize::from(query.clicks.is_none())];
                return api.list(api.get(&["links"]).query(&query), page, columns).await;
            }
            Self::History { link, page } => {
                return api.list(link.request(api, Method::GET, &["history"])?, page, &AUDIT_COLUMNS).await;
            }
            Self::Create(LinkFlags(link)) => return create(api, api.post(&["links"]).json(&link)).await,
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
            Self::Edit { link, fields: LinkFlags(mut patch), clear } => {
                patch.extend(clear.into_iter().map(|field| (field, Value::Null)));
                anyhow::ensure!(
                    !patch.is_empty(),
                    "name something to change: see `linkmill links edit --help`"
                );
                link.request(api, Method::PATCH, &[])?.json(&patch)
            }
            Self::Pause(link) => link.request(api, Method::PATCH, &[])?.json(&json!({"paused": true})),
            Self::Resume(link) => {
                let link =
                    api.json(link.request(api, Method::PATCH, &[])?.json(&json!({"paused": false}))).await?;
                note_if_not_redirecting(&link);
                return api.print(&link);
            }
            Self::Delete(link) => link.request(api, Method::DELETE, &[])?,
        };
        api.show(request).await
    }
}

fn note_if_not_redirecting(link: &Value) {
    let why = match (link["status"].as_str().unwrap_or("active"), link["statusCause"] == "campaign") {
        ("active", _) => return,
        ("paused", _) => "its campaign is paused",
        ("expired", true) => "its campaign has expired",
        ("expired", false) => "it has expired",
        ("scheduled", _) => "it has not started yet",
        ("used_up", _) => "it has no clicks left",
        ("blocked", _) => "its destination is on the blocklist",
        ("domain_removed", _) => "its domain has been removed",
        _ => "its campaign is being deleted",
    };
    eprintln!("The link still does not redirect: {why}.");
}

/// Sends a request for one link, and prints its short URL, waiting for its job if need be.
pub async fn create(api: &ApiClient, request: RequestBuilder) -> Result<()> {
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
    note_if_loopback(short_url);
    Ok(())
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ExportArgs {
    /// Only the links of this campaign
    #[arg(long)]
    campaign: Option<String>,
    #[command(flatten)]
    clicked: ClickedFlags,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output's format; qr-svg and qr-png give a zip file of QR codes [default: by the file's extension]
    #[arg(long, value_parser = one_of::<ExportFormat>())]
    format: Option<ExportFormat>,
}

impl ExportArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let path = self.output.as_deref();
        let is_zip =
            path.and_then(|path| path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("zip"));
        let format = self.format.or(format_by_name(path)).unwrap_or(match (is_zip, api.as_json) {
            (true, _) => ExportFormat::QrSvg,
            (false, true) => ExportFormat::Jsonl,
            (false, false) => ExportFormat::Csv,
        });
        let is_text = matches!(format.content(), ExportContent::Row(OutputFormat::Csv | OutputFormat::Jsonl));
        let output = Output::open(path, 0o666, !is_text)?;
        let query =
            ExportQuery { campaign: self.campaign, clicked: self.clicked.option(), format: Some(format) };
        output.save(api.send(api.get(&["export"]).query(&query)).await?).await
    }
}

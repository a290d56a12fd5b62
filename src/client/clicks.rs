//! `clicks`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use linkmill_model::api::{ClickExportQuery, FeedQuery, OutputFormat};
use linkmill_model::limits;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::api::{ApiClient, Unreachable};
use super::links::LinkArgs;
use super::output::OutputArgs;

const WAIT_SECONDS: u32 = 30;
const OF_A_FILE: [&str; 5] = ["output", "format", "from", "to", "time_zone"];

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct ClicksArgs {
    /// Only the clicks of this campaign
    #[arg(long, value_name = "NAME")]
    campaign: Option<String>,
    /// Only those of one link, by its key or its short URL
    #[arg(long, alias = "link", conflicts_with_all = OF_A_FILE)]
    key: Option<String>,
    /// The key's domain, if it is not the default one
    #[arg(long, requires = "key")]
    domain: Option<String>,
    /// Only those of the links with this ref
    #[arg(long = "ref", value_name = "REF", conflicts_with_all = OF_A_FILE)]
    reference: Option<String>,
    /// Wait for more, also while the server is down
    #[arg(long, conflicts_with_all = OF_A_FILE)]
    follow: bool,
    /// Go on from the place in this file, and keep it up to date
    #[arg(long, value_name = "FILE", conflicts_with_all = OF_A_FILE)]
    cursor_file: Option<PathBuf>,
    /// Begin after the click with this id, or with `now` after the last, unless the cursor file has a place
    #[arg(long, conflicts_with_all = OF_A_FILE)]
    cursor: Option<String>,
    /// Only those from this date or time on
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Only those before this time, or up to the end of this date
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// Whose days, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
}

/// A page of the feed, whose clicks are passed on as they are.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    items: Vec<Box<RawValue>>,
    next_cursor: String,
}

impl ClicksArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let uses_feed = self.follow || self.cursor_file.is_some();
        if uses_feed || [&self.key, &self.reference, &self.cursor].iter().any(|flag| flag.is_some()) {
            return self.read_feed(api).await;
        }
        let (output, format) = self.output.open(OutputFormat::Jsonl)?;
        let Self { campaign, from, to, time_zone, .. } = self;
        let query = ClickExportQuery { format: Some(format), from, to, time_zone, campaign };
        output.save(api.send(api.get(&["clicks", "export"]).query(&query)).await?).await
    }

    async fn read_feed(self, api: &ApiClient) -> Result<()> {
        let link =
            self.key.map(|link| LinkArgs { link, domain: self.domain }.key_and_domain()).transpose()?;
        let (key, domain) = link.unzip();
        let kept = self.cursor_file.as_deref().map(read_cursor).transpose()?.flatten();
        let mut query = FeedQuery {
            cursor: kept.or(self.cursor),
            limit: Some(limits::CLICKS_ON_A_PAGE),
            // The first answer comes at once, so that `now` is fixed before any connection can break.
            wait: None,
            campaign: self.campaign,
            key,
            domain: domain.flatten(),
            reference: self.reference,
        };
        let mut is_down = false;
        loop {
            let request =
                api.get(&["clicks"]).query(&query).timeout(Duration::from_secs(2 * u64::from(WAIT_SECONDS)));
            let page: Page = match api.json(request).await {
                Err(error) if self.follow && (error.is::<Unreachable>() || error.is::<reqwest::Error>()) => {
                    if !std::mem::replace(&mut is_down, true) {
                        eprintln!("linkmill: {error:#}\nTrying again every second.");
                    }
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    continue;
                }
                page => page?,
            };
            is_down = false;
            // Nothing is awaited between the two, so Ctrl-C cannot part them.
            let mut out = BufWriter::new(io::stdout());
            page.items.iter().try_for_each(|click| writeln!(out, "{}", click.get()))?;
            out.flush()?;
            let has_moved = query.cursor.as_ref() != Some(&page.next_cursor);
            if let Some(path) = self.cursor_file.as_deref().filter(|_| has_moved || query.wait.is_none()) {
                write_cursor(path, &page.next_cursor)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            if !has_moved && !self.follow {
                return Ok(());
            }
            (query.cursor, query.wait) = (Some(page.next_cursor), self.follow.then_some(WAIT_SECONDS));
        }
    }
}

/// It also finds out whether the file can be written, before any click is printed.
fn read_cursor(path: &Path) -> Result<Option<String>> {
    let open = std::fs::File::options().read(true).append(true).create(true).open(path);
    let text = open.and_then(io::read_to_string).with_context(|| format!("cannot use {}", path.display()))?;
    Ok(Some(text.trim().to_owned()).filter(|cursor| !cursor.is_empty()))
}

fn write_cursor(path: &Path, cursor: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    writeln!(file, "{cursor}")?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

//! `recipients` and `conversions`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use linkmill_model::api::{ConversionCounts, NewConversion, NewConversions};
use linkmill_model::conversion::Conversion;
use linkmill_model::job::JobStatus;
use linkmill_model::{Clock, limits};
use serde_json::{Value, json};

use super::api::ApiClient;
use super::{jobs, print};

#[derive(Subcommand)]
pub enum RecipientsCommand {
    /// Show the links, clicks and conversions of a ref
    #[command(alias = "get")]
    Show {
        #[arg(value_name = "REF")]
        reference: String,
    },
    /// Delete the links of these refs, and erase their rows in jobs. It cannot be undone
    Erase {
        #[arg(value_name = "REF", required = true)]
        references: Vec<String>,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(Subcommand)]
pub enum ConversionsCommand {
    /// Send one
    Add {
        /// Your own, such as an order's number. An id that comes again is not counted again
        id: String,
        /// The recipient
        #[arg(long = "ref", value_name = "REF", required_unless_present = "short_url")]
        reference: Option<String>,
        /// One of the recipient's links, in place of the ref
        #[arg(long, value_name = "URL", conflicts_with = "reference")]
        short_url: Option<String>,
        /// Such as purchase
        #[arg(long)]
        name: Option<String>,
        /// When it happened [default: now]
        #[arg(long)]
        time: Option<String>,
        /// In the currency's smallest unit, so 4990 is 49.90 euros
        #[arg(long, requires = "currency", allow_negative_numbers = true, value_name = "N")]
        amount: Option<i64>,
        /// A code such as EUR
        #[arg(long, value_name = "CODE")]
        currency: Option<String>,
    },
    /// Send those of a CSV file with the columns id, and ref or short_url, and any of name, time, amount and currency
    Send { file: PathBuf },
}

impl RecipientsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::Show { reference } => show(api, &reference).await,
            Self::Erase { references, yes } => erase(api, &references, yes).await,
        }
    }
}

async fn show(api: &ApiClient, reference: &str) -> Result<()> {
    let recipient: Value = api.json(api.get(&["recipients", reference])).await?;
    if api.as_json {
        return api.print(&recipient);
    }
    for (list, columns) in [
        ("links", &["shortUrl", "status", "campaign", "label", "clicks", "longUrl"][..]),
        ("clicks", &["time", "shortUrl", "outcome", "variant", "bot", "device", "country"]),
        ("conversions", &["time", "id", "name", "amount", "currency", "click"]),
    ] {
        match recipient[list].as_array().filter(|items| !items.is_empty()) {
            Some(items) => print::line(format!("Their {list}:\n{}\n", print::table(items, columns)))?,
            None => print::line(format!("They have no {list}.\n"))?,
        }
    }
    Ok(())
}

async fn erase(api: &ApiClient, references: &[String], is_confirmed: bool) -> Result<()> {
    eprintln!("Erasing a recipient deletes their links, which stop working in messages that have been sent.");
    if !is_confirmed && io::stdin().is_terminal() {
        eprint!("Erase {} for good? [y/N] ", print::plain(&references.join(", ")));
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?.transpose()?;
        ensure!(answer.is_some_and(|it| matches!(it.trim(), "y" | "Y" | "yes")), "nothing was erased");
    }
    let mut begun = Vec::new();
    for reference in references {
        api.advice.set(Some("Some may not have been erased. It is safe to run this again.".into()));
        begun.push(api.json(api.delete(&["recipients", reference])).await?);
    }
    for (reference, job) in references.iter().zip(begun) {
        let job = jobs::wait(api, job).await?;
        ensure!(job.status == JobStatus::Completed, "the job {} has not completed", job.id);
        match api.as_json {
            true => print::line(json!(job))?,
            false => {
                print::line(format!("Erased {}. Links deleted: {}", print::plain(reference), job.updated))?
            }
        }
    }
    Ok(())
}

impl ConversionsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let all = match self {
            Self::Add { id, reference, short_url, name, time, amount, currency } => {
                vec![NewConversion { id, reference, short_url, name, time, amount, currency }]
            }
            Self::Send { file } => read(&file).with_context(|| format!("cannot use {}", file.display()))?,
        };
        let mut sum = ConversionCounts::default();
        for items in all.chunks(limits::CONVERSIONS_IN_A_REQUEST) {
            let request = api.post(&["conversions"]).json(&NewConversions { items: items.to_vec() });
            let counts: ConversionCounts = api.json(request).await?;
            (sum.created, sum.existing) = (sum.created + counts.created, sum.existing + counts.existing);
            let sent = sum.created + sum.existing;
            api.advice.set(Some(format!(
                "The first {sent} are stored, and items[0] is the next. It is safe to send the file again."
            )));
        }
        api.print(&json!(sum))
    }
}

/// Every row is checked before any is sent.
fn read(path: &Path) -> Result<Vec<NewConversion>> {
    let (mut reader, now) =
        (csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path)?, Clock::system().now());
    let checked = |(row, number): (csv::Result<NewConversion>, usize)| {
        let new = row.with_context(|| format!("row {number}"))?;
        Conversion::new(&new, now).with_context(|| format!("row {number}"))?;
        Ok(new)
    };
    reader.deserialize().zip(2..).map(checked).collect()
}

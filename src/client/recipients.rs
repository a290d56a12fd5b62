//! `recipients` and `conversions`.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use linkmill_files::{ConversionsFile, read_conversions};
use linkmill_model::api::{ConversionCounts, NewConversion, NewConversions};
use linkmill_model::dates::{DateOrder, DateStyle};
use linkmill_model::job::JobStatus;
use linkmill_model::{Clock, limits};
use serde_json::{Value, json};

use super::api::{ApiClient, Refused};
use super::flags::one_of;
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
    Send {
        file: PathBuf,
        /// The file's encoding, such as windows-1252 [default: UTF-8]
        #[arg(long, value_name = "NAME")]
        charset: Option<String>,
        /// Whether 03.04.2031 has the day or the month first
        #[arg(long, value_parser = one_of::<DateOrder>())]
        date_order: Option<DateOrder>,
        /// The zone of times that name none, such as Europe/Berlin [default: UTC]
        #[arg(long, value_name = "ZONE")]
        time_zone: Option<String>,
    },
}

impl RecipientsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::Show { reference } => show(api, &reference).await,
            Self::Erase { references } => erase(api, &references).await,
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

async fn erase(api: &ApiClient, references: &[String]) -> Result<()> {
    eprintln!("Erasing a recipient deletes their links, which stop working in messages that have been sent.");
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
            false if job.updated == 0 => print::line(format!(
                "No link of this workspace has the ref {}. Any rows and conversions of it are erased. For another workspace, give --in-workspace.",
                print::plain(reference)
            ))?,
            false => {
                print::line(format!("Erased {}. Links deleted: {}", print::plain(reference), job.updated))?
            }
        }
    }
    Ok(())
}

impl ConversionsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::Add { id, reference, short_url, name, time, amount, currency } => {
                let items = vec![NewConversion { id, reference, short_url, name, time, amount, currency }];
                api.show(api.post(&["conversions"]).json(&NewConversions { items })).await
            }
            Self::Send { file, charset, date_order, time_zone } => {
                let cannot_use = || format!("cannot use {}", file.display());
                let (source, dates) =
                    (File::open(&file).with_context(cannot_use)?, DateStyle { time_zone, order: date_order });
                let read = read_conversions(source, charset.as_deref(), &dates, Clock::system().now());
                send(api, read.with_context(cannot_use)?).await
            }
        }
    }
}

async fn send(api: &ApiClient, ConversionsFile { rows, unused_columns }: ConversionsFile) -> Result<()> {
    if !unused_columns.is_empty() {
        eprintln!("These columns are not used: {}", print::plain(&unused_columns.join(", ")));
    }
    let mut sum = ConversionCounts::default();
    for rows in rows.chunks(limits::CONVERSIONS_IN_A_REQUEST) {
        let items = rows.iter().map(|(_, new)| new.clone()).collect();
        let stored = sum.created + sum.existing;
        api.advice.set(Some(format!("{stored} are stored. It is safe to send the whole file again.")));
        let sent = api.json(api.post(&["conversions"]).json(&NewConversions { items })).await;
        let counts: ConversionCounts =
            sent.map_err(|error| match index_at_fault(&error).and_then(|at| rows.get(at)) {
                Some((row, _)) => error.context(format!("row {row}")),
                None => error,
            })?;
        (sum.created, sum.existing) = (sum.created + counts.created, sum.existing + counts.existing);
    }
    api.print(&json!(sum))
}

/// The server names the field as `items[7].shortUrl`.
fn index_at_fault(error: &anyhow::Error) -> Option<usize> {
    error.downcast_ref::<Refused>()?.problem.field.as_deref()?.split(['[', ']']).nth(1)?.parse().ok()
}

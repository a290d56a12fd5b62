//! `jobs`, and following a job to its results.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Subcommand;
use indicatif::HumanCount;
use linkmill_files::output_extension;
use linkmill_model::api::{JobView, JobsQuery, OutputFormat, ResultsQuery, RowResult, RowStatus};
use linkmill_model::job::JobStatus;
use serde_json::json;

use super::api::{ApiClient, PageFlags, Unreachable};
use super::flags::{ClickedFlags, QueryFlags, one_of};
use super::output::{DialectFlag, Output, OutputArgs, progress};
use super::report;

/// Long enough for a server to restart.
const RECONNECT_TIME: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SomeRowsFailed(pub(super) String);

#[derive(Subcommand)]
pub enum JobsCommand {
    /// List jobs, newest first
    List {
        #[command(flatten)]
        query: QueryFlags<JobsQuery>,
        #[command(flatten)]
        page: PageFlags,
    },
    /// Show a job
    #[command(alias = "show")]
    Get {
        id: String,
        /// Wait for its end first
        #[arg(long)]
        wait: bool,
    },
    /// Wait for a job's end, and write its results
    Results {
        id: String,
        #[command(flatten)]
        output: OutputArgs,
        /// Only the rows with this status
        #[arg(long, value_parser = one_of::<RowStatus>())]
        status: Option<RowStatus>,
        #[command(flatten)]
        clicked: ClickedFlags,
        #[command(flatten)]
        dialect: DialectFlag,
        /// Add each row's clicks
        #[arg(long)]
        clicks: bool,
    },
    /// Cancel the rows that have not been started
    Cancel { id: String },
    /// Erase an ended job's input and results. Its links stay
    Delete { id: String },
}

impl Default for JobsCommand {
    fn default() -> Self {
        Self::List { query: QueryFlags::default(), page: PageFlags::default() }
    }
}

impl JobsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List { query: QueryFlags(query), page } => {
                let columns =
                    ["id", "kind", "status", "total", "created", "existing", "failed", "createdAt", "name"];
                api.list(api.get(&["jobs"]).query(&query), page, &columns).await
            }
            Self::Get { id, wait: false } => api.show(api.get(&["jobs", &id])).await,
            Self::Get { id, wait: true } => {
                api.print(&json!(wait(api, api.json(api.get(&["jobs", &id])).await?).await?))
            }
            Self::Results { id, output: args, status, clicked, dialect: DialectFlag { dialect }, clicks } => {
                let (output, format) =
                    args.open(if api.as_json { OutputFormat::Jsonl } else { OutputFormat::Csv })?;
                let query = ResultsQuery {
                    format: Some(format),
                    dialect,
                    status,
                    clicked: clicked.option(),
                    clicks: Some(clicks),
                    limit: None,
                };
                let job = api.json(api.get(&["jobs", &id])).await?;
                wait_and_save(api, job, &query, output, args.output.as_deref()).await.map(drop)
            }
            Self::Cancel { id } => api.show(api.post(&["jobs", &id, "cancel"])).await,
            Self::Delete { id } => api.show(api.delete(&["jobs", &id])).await,
        }
    }
}

pub async fn wait(api: &ApiClient, mut job: JobView) -> Result<JobView> {
    let bar =
        progress(Some(job.total.into()), "Working    {wide_bar} {human_pos}/{human_len} rows, {eta} left");
    let (id, mut last_answer) = (job.id.to_string(), Instant::now());
    while !job.status.has_ended() {
        bar.set_position(job.done().into());
        match api.json(api.get(&["jobs", &id]).query(&[("wait", 1)]).timeout(RECONNECT_TIME)).await {
            Ok(newer) => (job, last_answer) = (newer, Instant::now()),
            Err(error) if error.is::<Unreachable>() && last_answer.elapsed() < RECONNECT_TIME => {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(job)
}

/// A line for a shell, which fetches the same results to the same place.
fn results_command(api: &ApiClient, id: &str, query: &ResultsQuery, path: Option<&Path>) -> String {
    let path = path.map(Path::to_string_lossy);
    let options = [
        ("--format", query.format.map(output_extension)),
        ("--status", query.status.map(Into::into)),
        ("--dialect", query.dialect.map(Into::into)),
        ("-o", path.as_deref()),
    ];
    let mut words = vec!["linkmill", "jobs", "results", id];
    words.extend(options.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten());
    words.extend((query.clicks == Some(true)).then_some("--clicks"));
    words.extend(query.clicked.map(|clicked| if clicked { "--clicked" } else { "--not-clicked" }));
    words.extend(api.flags.iter().map(String::as_str));
    // It fails only on a NUL, which no argument can hold.
    shlex::try_join(words).unwrap_or_default()
}

pub async fn wait_and_save(
    api: &ApiClient,
    job: JobView,
    query: &ResultsQuery,
    output: Output,
    path: Option<&Path>,
) -> Result<JobView> {
    let id = job.id.to_string();
    let command = results_command(api, &id, query, path);
    api.advice.set(Some(format!("The job is safe on the server. Get its results with:\n  {command}")));
    let job = wait(api, job).await?;
    output.save(api.send(api.get(&["jobs", &id, "results"]).query(query)).await?).await?;
    api.advice.set(None);

    let counts = [
        (job.created, "created"),
        (job.existing, "existing"),
        (job.updated, "updated"),
        (job.unchanged, "unchanged"),
        (job.failed, "failed"),
        (job.canceled, "canceled"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", HumanCount((*count).into())))
        .collect();
    report::reading(&job.columns, job.sheet.as_deref(), &job.warnings);
    eprintln!("Job {id}: {}.", counts.join(", "));
    if job.failed > 0 {
        let first =
            ResultsQuery { status: Some(RowStatus::Failed), limit: Some(3), ..ResultsQuery::default() };
        let lines = api.send(api.get(&["jobs", &id, "results"]).query(&first)).await?.text().await?;
        for result in lines.lines().filter_map(|line| serde_json::from_str::<RowResult>(line).ok()) {
            result
                .error
                .iter()
                .for_each(|problem| report::failed_row(result.file_row.unwrap_or(result.row), problem));
        }
    }
    Ok(job)
}

pub fn require_success(job: &JobView) -> Result<()> {
    match job.status {
        JobStatus::Canceled => bail!("the job was canceled"),
        JobStatus::Failed => bail!("the job failed: the server's log says why"),
        _ if job.failed > 0 => Err(SomeRowsFailed(format!(
            "{} of {} rows failed; each has its reason in the results",
            job.failed, job.total
        ))
        .into()),
        _ => Ok(()),
    }
}

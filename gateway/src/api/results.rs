//! A job's results: the caller's rows and their outcomes, joined chunk by chunk.

use axum::extract::State;
use axum::response::Response;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_files::{ResultWriter, output_extension, output_media_type};
use linkmill_model::api::{ResultsQuery, RowResult, RowStatus};
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::rows::{Layout, Row, Rows};
use linkmill_model::tally::Totals;
use linkmill_model::{Code, Problem};
use linkmill_store::{Error, Result, TotalsReader};

use super::caller::Caller;
use super::download::{Pipe, download};
use super::extract::{Query, Segment};
use super::{Answer, AppState};
use crate::app::App;

const CHUNKS_READ_AHEAD: usize = 4;

/// Get a job's results
///
/// Streamed in the order of the input. 409 until the job has ended.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/results", tag = "Jobs", security(("key" = ["read"])), params(("id" = JobId, Path), ResultsQuery),
    responses((
        status = 200, description = "JSON Lines of `RowResult`, or your own columns and then `short_url`, `status` and `error`.",
        content(("application/x-ndjson"), ("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))
    ))
)]
pub async fn job_results(
    State(app): AppState,
    caller: Caller,
    id: Segment,
    Query(query): Query<ResultsQuery>,
) -> Answer<Response> {
    let job = app.db.jobs().get(&caller.workspace, id.id("job")?).await?;
    if !job.status.has_ended() {
        return Err(Code::JobNotEnded
            .because("the job has not ended: wait for it with ?wait=30 on the job")
            .into());
    }
    let format = query.format.unwrap_or_default();
    let name = format!("results-{}.{}", job.id, output_extension(format));
    download(app, output_media_type(format), &name, async move |app, pipe| {
        write_results(app, &job, &query, pipe).await
    })
    .await
}

async fn write_results(app: &App, job: &Job, query: &ResultsQuery, pipe: Pipe) -> Result<(), Problem> {
    let (layout, chunks) = match &job.task {
        Task::Link { draft, outcome } => {
            let (layout, rows) = linkmill_files::single_row(draft);
            (layout, stream::iter([Ok((rows, outcome.iter().cloned().collect()))]).boxed())
        }
        Task::Rows { .. } => {
            let manifest = app.db.jobs().manifest(job.id).await?;
            let sizes = stream::iter((0..).zip(manifest.chunk_rows));
            let chunks = sizes.map(|(chunk, rows)| read_chunk(app, job, chunk, rows.into(), query.status));
            (manifest.layout, chunks.buffered(CHUNKS_READ_AHEAD).boxed())
        }
        Task::DeleteCampaign(_) => (Layout::default(), stream::empty().boxed()),
    };
    let mut left = query
        .status
        .map_or(job.total, |status| status.count_in(&job.counts))
        .min(query.limit.unwrap_or(u32::MAX));
    let with_clicks = query.clicks.unwrap_or(false);
    let mut writer =
        ResultWriter::new(pipe, query.format.unwrap_or_default(), &layout, with_clicks, left.into())?;
    let (directory, mut counts, mut chunks) =
        (app.directory.peek().clone(), TotalsReader::new(&app.db), chunks);
    let mut first_row = 1;

    while left > 0
        && let Some((rows, outcomes)) = chunks.try_next().await?
    {
        let is_wanted = |(_, (_, outcome)): &(u32, (Row, &Outcome))| {
            query.status.is_none_or(|status| status == RowStatus::of(outcome))
        };
        let cells = rows.iter().chain(std::iter::repeat(Row::default()));
        let wanted: Vec<_> =
            (first_row..).zip(cells.zip(&outcomes)).filter(is_wanted).take(left as usize).collect();
        let mut clicks = match with_clicks {
            true => clicks_of(app, &mut counts, wanted.iter().map(|(_, (_, outcome))| *outcome)).await?,
            false => Vec::new(),
        }
        .into_iter();
        for &(number, (row, outcome)) in &wanted {
            let (long_url, reference) = if writer.needs_url_and_ref() {
                linkmill_files::url_and_ref(&layout, row)
            } else {
                (None, None)
            };
            let mut result = RowResult::new(&directory.site, number, long_url, reference, outcome);
            result.clicks = outcome.link().and_then(|_| clicks.next()).map(Into::into).unwrap_or_default();
            writer.write(row, &result)?;
        }
        left -= wanted.len() as u32;
        first_row += outcomes.len() as u32;
    }
    writer.finish()
}

async fn read_chunk(
    app: &App,
    job: &Job,
    chunk: u32,
    rows: usize,
    status: Option<RowStatus>,
) -> Result<(Rows, Vec<Outcome>)> {
    let outcomes = if job.is_done(chunk) {
        app.db.jobs().outcomes(job.id, chunk).await?
    } else {
        vec![Outcome::Canceled; rows]
    };
    if status.is_some_and(|status| outcomes.iter().all(|outcome| RowStatus::of(outcome) != status)) {
        return Ok((Rows::default(), outcomes));
    }
    match app.db.jobs().input(job.id, chunk).await {
        // That is why its rows failed, and they are still owed their results.
        Err(Error::Corrupt(_)) if outcomes.iter().all(Outcome::is_abandoned) => {
            Ok((Rows::default(), outcomes))
        }
        input => Ok((input?, outcomes)),
    }
}

/// One for each outcome that has a link.
async fn clicks_of(
    app: &App,
    counts: &mut TotalsReader,
    outcomes: impl Iterator<Item = &Outcome>,
) -> Result<Vec<Totals>> {
    let ids: Vec<_> = outcomes.filter_map(Outcome::link).cloned().collect();
    let links = app.db.links().get_many(&ids).await?;
    let links: Option<Vec<_>> = links.iter().map(Option::as_ref).collect();
    counts.totals(&links.ok_or(Error::Corrupt("link"))?).await
}

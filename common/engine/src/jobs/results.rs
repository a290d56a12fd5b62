//! A job's results: the caller's rows and their outcomes, joined chunk by chunk.

use std::io::Write;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use linkmill_clicks::TotalsReader;
use linkmill_files::ResultsShape;
use linkmill_model::Code;
use linkmill_model::api::{OutputFormat, ResultsQuery};
use linkmill_model::audit::Action;
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::rows::{Layout, Rows};
use linkmill_model::tally::Totals;
use linkmill_store::repo::{jobs, links};
use linkmill_store::{Error, Result};
use serde_json::json;

use super::Jobs;
use super::result_parts::{ResultsFile, ResultsPart};
use crate::audit::Audit;
use crate::caller::Caller;
use crate::context::Context;

const CHUNKS_READ_AHEAD: usize = 4;
const ROWS_OF_A_GLANCE: u32 = 1000;

/// An ended job's results, ready to be written.
pub struct JobResults {
    pub format: OutputFormat,
    context: Arc<Context>,
    job: Job,
    query: ResultsQuery,
}

/// A chunk's rows are left empty if none of them is wanted, or they cannot be read.
type Chunk = (Rows, Vec<Outcome>);

/// How far the choosing of rows has come.
struct Choice<'a> {
    chunks: BoxStream<'a, Result<Chunk>>,
    reader: TotalsReader,
    next_row: u32,
    /// How many more rows may be written.
    left: u32,
}

impl Jobs<'_> {
    pub async fn results(self, caller: &Caller, id: JobId, query: ResultsQuery) -> Result<JobResults> {
        let job = self.find(&caller.workspace, id).await?;
        if !job.status.has_ended() {
            return Err(Code::JobNotEnded
                .because("the job has not ended: wait for it with ?wait=30 on the job")
                .into());
        }
        // A job's page in the console shows a few rows, which is no more an export than a list is.
        if query.limit.is_none_or(|rows| rows > ROWS_OF_A_GLANCE) {
            Audit(self.0)
                .note_export(caller, Action::ResultsExported, Some(&id.to_string()), json!(query))
                .await?;
        }
        Ok(JobResults { format: query.format.unwrap_or_default(), context: Arc::clone(self.0), job, query })
    }
}

impl JobResults {
    /// `is_abandoned` stops it early: with a filter it may write nothing for a long time, and so not notice
    /// that its reader has gone.
    pub async fn write_to(self, out: impl Write + Send, is_abandoned: impl Fn() -> bool) -> Result<()> {
        let (layout, chunks) = self.chunks().await?;
        let ResultsQuery { status, clicked, limit, .. } = self.query;
        let matching = status.map_or(self.job.total, |status| self.job.counts.of(status));
        let left = matching.min(limit.unwrap_or(u32::MAX));
        let shape = ResultsShape {
            format: self.format,
            dialect: self.query.dialect.unwrap_or_default(),
            with_warnings: self.job.report.as_ref().is_some_and(|report| !report.row_warnings.is_empty()),
            with_clicks: self.query.clicks == Some(true),
            rows: if clicked.is_some() { 0 } else { left.into() },
            is_continued: false,
        };
        let reader = TotalsReader::new(&self.context.db);
        let choice = Choice { chunks, reader, next_row: 1, left };
        let parts = stream::try_unfold(choice, |mut choice| async {
            let part = if is_abandoned() { None } else { self.next_part(&mut choice).await? };
            Ok(part.map(|part| (part, choice)))
        });
        let site = self.context.config.peek().site.clone();
        ResultsFile { layout, site, shape }.write(out, parts, &*self.context.threads).await
    }

    async fn next_part(&self, choice: &mut Choice<'_>) -> Result<Option<ResultsPart>> {
        if choice.left == 0 {
            return Ok(None);
        }
        let Some((rows, outcomes)) = choice.chunks.try_next().await? else { return Ok(None) };
        let ResultsQuery { clicks, clicked, .. } = self.query;
        let needs_clicks = clicks == Some(true) || clicked.is_some();
        let totals =
            if needs_clicks { self.clicks_of(&mut choice.reader, &outcomes).await? } else { Vec::new() };
        let mut links = 0..0;
        let choose = |outcome: &Outcome| {
            if !self.wants(outcome) {
                return None;
            }
            links = links.end..links.end + outcome.links().len();
            let is_clicked = totals.get(links.clone()).unwrap_or_default().iter().any(|link| link.clicks > 0);
            let is_chosen = choice.left > 0 && clicked.is_none_or(|wanted| wanted == is_clicked);
            choice.left -= u32::from(is_chosen);
            is_chosen.then(|| links.clone())
        };
        let (chosen, first_row) = (outcomes.iter().map(choose).collect(), choice.next_row);
        choice.next_row += outcomes.len() as u32;
        Ok(Some(ResultsPart { first_row, rows, outcomes, totals, chosen }))
    }

    /// A row without a link was sent nothing, so it has neither clicked nor failed to.
    fn wants(&self, outcome: &Outcome) -> bool {
        self.query.status.is_none_or(|status| status == outcome.status())
            && (self.query.clicked.is_none() || !outcome.links().is_empty())
    }

    async fn chunks(&self) -> Result<(Layout, BoxStream<'_, Result<Chunk>>)> {
        Ok(match &self.job.task {
            Task::Link { draft, outcome } => {
                let (layout, rows) = linkmill_files::single_row(draft);
                (layout, stream::iter([Ok((rows, outcome.iter().cloned().collect()))]).boxed())
            }
            Task::Rows { .. } => {
                let manifest = jobs::manifest(&self.context.db, self.job.id).await?;
                let sizes = stream::iter((0..).zip(manifest.chunk_rows));
                let chunks = sizes.map(|(chunk, rows)| self.read_chunk(chunk, rows.into()));
                (manifest.layout, chunks.buffered(CHUNKS_READ_AHEAD).boxed())
            }
            Task::DeleteCampaign(_) | Task::EraseRecipient { .. } => {
                (Layout::default(), stream::empty().boxed())
            }
        })
    }

    async fn read_chunk(&self, chunk: u32, rows: usize) -> Result<Chunk> {
        let (db, job) = (&self.context.db, &self.job);
        let outcomes = if job.is_done(chunk) {
            jobs::outcomes(db, job.id, chunk).await?
        } else {
            vec![Outcome::Canceled; rows]
        };
        if !outcomes.iter().any(|outcome| self.wants(outcome)) {
            return Ok((Rows::default(), outcomes));
        }
        match jobs::input(db, job.id, chunk).await {
            // The damage is why its rows failed, and they are still owed their results.
            Err(Error::Corrupt(_)) if outcomes.iter().all(Outcome::is_abandoned) => {
                Ok((Rows::default(), outcomes))
            }
            input => Ok((input?, outcomes)),
        }
    }

    /// One for each link of the rows that are wanted.
    async fn clicks_of(&self, reader: &mut TotalsReader, outcomes: &[Outcome]) -> Result<Vec<Totals>> {
        let ids: Vec<_> =
            outcomes.iter().filter(|outcome| self.wants(outcome)).flat_map(Outcome::links).cloned().collect();
        let links = links::get_many(&self.context.db, &ids).await?;
        let links: Option<Vec<_>> = links.iter().map(Option::as_ref).collect();
        reader.totals(&links.ok_or(Error::Corrupt("link"))?).await
    }
}

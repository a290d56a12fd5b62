//! A job's results: the caller's rows and their outcomes, joined chunk by chunk.

use std::io::Write;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use linkmill_clicks::TotalsReader;
use linkmill_files::ResultWriter;
use linkmill_model::Code;
use linkmill_model::api::{OutputFormat, ResultsQuery, RowResult, RowStatus};
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::rows::{Layout, Row, Rows};
use linkmill_model::tally::Totals;
use linkmill_store::repo::{jobs, links};
use linkmill_store::{Error, Result};

use super::Jobs;
use crate::caller::Caller;
use crate::context::Context;

const CHUNKS_READ_AHEAD: usize = 4;

/// An ended job's results, ready to be written.
pub struct JobResults {
    pub format: OutputFormat,
    context: Arc<Context>,
    job: Job,
    query: ResultsQuery,
}

/// A chunk's rows are left empty if none of them is wanted, or they cannot be read.
type Chunk = (Rows, Vec<Outcome>);

struct ResultRow<'a> {
    number: u32,
    row: Row<'a>,
    outcome: &'a Outcome,
}

impl Jobs<'_> {
    pub async fn results(self, caller: &Caller, id: JobId, query: ResultsQuery) -> Result<JobResults> {
        let job = self.find(&caller.workspace, id).await?;
        if !job.status.has_ended() {
            return Err(Code::JobNotEnded
                .because("the job has not ended: wait for it with ?wait=30 on the job")
                .into());
        }
        Ok(JobResults { format: query.format.unwrap_or_default(), context: Arc::clone(self.0), job, query })
    }
}

impl JobResults {
    pub async fn write_to(self, out: impl Write + Send) -> Result<()> {
        let (layout, mut chunks) = self.chunks().await?;
        let with_clicks = self.query.clicks == Some(true);
        let matching = self.query.status.map_or(self.job.total, |status| status.count_in(&self.job.counts));
        let mut left = matching.min(self.query.limit.unwrap_or(u32::MAX));
        let mut writer = ResultWriter::new(out, self.format, &layout, with_clicks, left.into())?;
        let (site, mut reader) =
            (self.context.config.peek().site.clone(), TotalsReader::new(&self.context.db));

        let mut first_row = 1;
        while left > 0 {
            let Some((rows, outcomes)) = chunks.try_next().await? else { break };
            let rows = rows.iter().chain(std::iter::repeat(Row::default()));
            let all = (first_row..).zip(rows).zip(&outcomes).map(|((number, row), outcome)| ResultRow {
                number,
                row,
                outcome,
            });
            let wanted: Vec<_> =
                all.filter(|result| self.wants(result.outcome)).take(left as usize).collect();
            let clicks = if with_clicks { self.clicks_of(&mut reader, &wanted).await? } else { Vec::new() };
            let mut clicks = clicks.into_iter();
            for &ResultRow { number, row, outcome } in &wanted {
                let (long_url, reference) = if writer.needs_url_and_ref() {
                    linkmill_files::url_and_ref(&layout, row)
                } else {
                    (None, None)
                };
                let mut result = RowResult::new(&site, number, long_url, reference, outcome);
                if outcome.link().is_some() {
                    result.clicks = clicks.next().map(Into::into).unwrap_or_default();
                }
                writer.write(row, &result)?;
            }
            left -= wanted.len() as u32;
            first_row += outcomes.len() as u32;
        }
        Ok(writer.finish()?)
    }

    fn wants(&self, outcome: &Outcome) -> bool {
        self.query.status.is_none_or(|status| status == RowStatus::of(outcome))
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
            Task::DeleteCampaign(_) => (Layout::default(), stream::empty().boxed()),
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

    /// One for each row that has a link.
    async fn clicks_of(&self, reader: &mut TotalsReader, rows: &[ResultRow<'_>]) -> Result<Vec<Totals>> {
        let ids: Vec<_> = rows.iter().filter_map(|row| row.outcome.link()).cloned().collect();
        let links = links::get_many(&self.context.db, &ids).await?;
        let links: Option<Vec<_>> = links.iter().map(Option::as_ref).collect();
        reader.totals(&links.ok_or(Error::Corrupt("link"))?).await
    }
}

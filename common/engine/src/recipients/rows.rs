//! Blanking a recipient's rows in every job that is still kept. No index knows a row that has failed, so all are read.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::Consistency;
use linkmill_model::api::RowResult;
use linkmill_model::job::{Job, JobId, Outcome, Task};
use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Draft, LinkId, RefDigest, Site, WorkspaceName};
use linkmill_store::records::Outcomes;
use linkmill_store::{Actor, Error, Result, Scan, keys};

use super::Recipients;

const CHUNKS_AT_ONCE: usize = 8;

/// What shows that a record is about the recipient: their ref, or one of their links.
pub struct Traces {
    recipient: RefDigest,
    links: BTreeSet<LinkId>,
    short_urls: BTreeSet<String>,
}

impl Traces {
    pub fn new(recipient: RefDigest) -> Self {
        Self { recipient, links: BTreeSet::new(), short_urls: BTreeSet::new() }
    }

    pub fn add(&mut self, ids: &[LinkId], site: &Site) {
        self.links.extend(ids.iter().cloned());
        self.short_urls.extend(ids.iter().flat_map(|id| site.all_short_urls(id)));
    }

    fn are_in_outcome(&self, outcome: Option<&Outcome>) -> bool {
        outcome.is_some_and(|outcome| outcome.links().iter().any(|link| self.links.contains(link)))
    }

    fn are_in_row(&self, layout: &Layout, row: Row) -> bool {
        let cell = |field| layout.column_of(field).map(|column| row.cell(column as usize).trim());
        let earlier = row.earlier.iter().flat_map(|earlier| &earlier.short_urls).map(String::as_str);
        self.recipient.is_of(cell(Field::Ref))
            || earlier.chain(cell(Field::ShortUrl)).any(|url| self.short_urls.contains(url))
            || (row.problem.is_some() && row.cells().any(|cell| self.are_in_broken_cell(cell)))
    }

    /// In a row that could not be read, the ref may have slipped into another column, or been joined to other cells.
    fn are_in_broken_cell(&self, cell: &str) -> bool {
        let pieces = cell.split([',', ';', '\t', '|', '"', '\n']);
        pieces.chain([cell]).any(|piece| self.recipient.is_of(Some(piece.trim())))
    }

    pub fn are_in_result(&self, result: &RowResult) -> bool {
        self.recipient.is_of(result.reference.as_deref())
            || result.short_url.as_ref().is_some_and(|url| self.short_urls.contains(url))
    }
}

impl Recipients<'_> {
    /// A job that has not ended was submitted after the erasure, and is left alone.
    pub(super) async fn blank_rows(self, workspace: &WorkspaceName, traces: &Traces) -> Result<()> {
        let mut jobs = Scan::ascending(&self.0.db, keys::jobs(workspace, JobId::ALL_SHARDS)).with_retries();
        while let Some((key, mut job)) = jobs.next().await? {
            // The commit that ends a job can remove its marker first, and then the erasure has not waited for it.
            if !job.status.has_ended() {
                job = self.0.db.get_with(&key, Consistency::Serializable).await?.unwrap_or(job);
            }
            match &job.task {
                _ if !job.status.has_ended() => {}
                Task::Link { draft, outcome } => {
                    if traces.recipient.is_of(draft.reference.as_deref())
                        || traces.are_in_outcome(outcome.as_ref())
                    {
                        self.blank_single_link(&job).await?;
                    }
                }
                Task::Rows { .. } => self.blank_file(&job, traces).await?,
                Task::DeleteCampaign(_) | Task::EraseRecipient { .. } => {}
            }
        }
        Ok(())
    }

    async fn blank_single_link(self, job: &Job) -> Result<()> {
        let key = keys::job(&job.workspace, job.id);
        let blank = self.0.db.transact(&Actor::System, async |tx| {
            let Some(mut job) = tx.get(&key).await? else { return Ok(()) };
            if let Task::Link { draft, outcome } = &mut job.task {
                **draft = Draft::default();
                outcome.iter_mut().for_each(Outcome::blank);
            }
            // A callback's URL often names the customer.
            job.callback_url = None;
            tx.put(&key, &job);
            Ok(())
        });
        blank.await
    }

    async fn blank_file(self, job: &Job, traces: &Traces) -> Result<()> {
        let manifest = match self.0.db.get(&keys::manifest(job.id)).await {
            // No answer can show the rows of such a job.
            Ok(None) | Err(Error::Corrupt(_)) => return Ok(()),
            manifest => manifest?.unwrap_or_default(),
        };
        let chunks = (0..job.chunks).map(|chunk| self.blank_chunk(job.id, chunk, &manifest.layout, traces));
        stream::iter(Vec::from_iter(chunks)).buffer_unordered(CHUNKS_AT_ONCE).try_collect().await
    }

    async fn blank_chunk(self, job: JobId, chunk: u32, layout: &Layout, traces: &Traces) -> Result<()> {
        let (input_key, results_key) = (keys::chunk_input(job, chunk), keys::chunk_results(job, chunk));
        let blank = self.0.db.transact(&Actor::System, async |tx| {
            tx.prefetch(vec![input_key.item.clone(), results_key.item.clone()]).await?;
            let Some(rows) = tx.get(&input_key).await? else { return Ok(()) };
            // A job can be seen to have ended before its last results can be read.
            let results = match tx.get(&results_key).await? {
                None => tx.get_serializable(&results_key).await?,
                found => found,
            };
            let mut outcomes = results.map(|Outcomes(outcomes)| outcomes).unwrap_or_default();
            let is_theirs = |(index, row): &(usize, Row)| {
                traces.are_in_row(layout, *row) || traces.are_in_outcome(outcomes.get(*index))
            };
            let theirs: Vec<_> = rows.iter().enumerate().filter(is_theirs).map(|(index, _)| index).collect();
            if theirs.is_empty() {
                return Ok(());
            }
            tx.put(&input_key, &rows.blanked(|index| theirs.contains(&index)));
            if !outcomes.is_empty() {
                outcomes
                    .iter_mut()
                    .enumerate()
                    .filter(|(index, _)| theirs.contains(index))
                    .for_each(|(_, it)| it.blank());
                tx.put(&results_key, &Outcomes(outcomes));
            }
            Ok(())
        });
        let blanked = blank.await;
        tokio::task::consume_budget().await;
        if let Err(Error::Corrupt(_)) = blanked { Ok(()) } else { blanked }
    }
}

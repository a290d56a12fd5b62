//! One chunk, from its start mark to its results.

use std::time::Duration;

use linkmill_engine::Engine;
use linkmill_model::job::{ChunkMessage, Job, Manifest, Mode, Outcome, Task};
use linkmill_model::{Code, LinkGroup, RowAction};
use linkmill_store::repo::jobs;
use linkmill_store::repo::links::Serials;
use linkmill_store::{Error, Result, with_retries};
use tokio::time::Instant;

use crate::create::create_links;
use crate::metrics::WorkerMetrics;
use crate::rows::{ChunkContext, ChunkResults, RowActions};
use crate::update::update_links;

/// A chunk that has been started this often kills its workers. Outages do not add to the count.
const MAX_STARTS: u32 = 25;
/// A campaign's deletion goes back to the queue after this long, well before a broker would take
/// its message back.
const LONGEST_DELETION_STEP: Duration = Duration::from_secs(30);

pub enum Progress {
    Done,
    /// The message goes back to the queue, and the work goes on when it comes again.
    Unfinished,
}

pub struct ChunkProcessor {
    engine: Engine,
    serials: Serials,
    metrics: WorkerMetrics,
}

impl ChunkProcessor {
    pub fn new(engine: Engine, metrics: WorkerMetrics) -> Self {
        Self { engine, serials: Serials::default(), metrics }
    }

    /// After [`Error::Newer`] the chunk is as it was, for a newer worker. After any other error it can
    /// never be processed, and its rows have been marked as failed.
    pub async fn process(&self, chunk: &ChunkMessage) -> Result<Progress> {
        let jobs = self.engine.jobs();
        let Some((job, starts)) = with_retries(|| jobs.start_chunk(chunk)).await? else {
            return Ok(Progress::Done);
        };
        let progress = match &job.task {
            Task::DeleteCampaign(name) => {
                self.delete_campaign(&job, &LinkGroup::of_campaign(&job.workspace, name.clone())).await
            }
            Task::Link { .. } | Task::Rows { .. } => {
                self.process_rows(chunk, &job, starts).await.map(|()| Progress::Done)
            }
        };
        if let Err(Error::Newer(_)) = progress {
            with_retries(|| jobs.release_chunk(chunk)).await?;
        }
        progress
    }

    async fn process_rows(&self, chunk: &ChunkMessage, job: &Job, starts: u32) -> Result<()> {
        let began = Instant::now();
        let manifest = self.manifest_of(job).await?;
        let rows = manifest.as_ref().and_then(|manifest| manifest.rows_of(chunk.chunk));
        let (first_row, row_count) = rows.unwrap_or((1, 1));

        let attempt = async {
            if starts > MAX_STARTS {
                let message = format!("the chunk was started {MAX_STARTS} times and never finished");
                return Err(Code::ChunkFailed.because(message).into());
            }
            let config = with_retries(|| self.engine.config().fresh()).await?;
            let context =
                ChunkContext { engine: &self.engine, job, config: &config, first_row, is_replay: starts > 1 };
            let actions = self.actions_of(job, manifest.as_ref(), chunk.chunk).await?;
            let results = match manifest.as_ref().map(|manifest| manifest.mode) {
                Some(Mode::Update) => update_links(&context, actions).await?,
                _ => create_links(&context, &self.serials, actions).await?,
            };
            self.finish(chunk, job, results).await
        };
        let result = attempt.await;
        match result {
            Ok(()) => self.metrics.chunk_seconds.observe(began.elapsed().as_secs_f64()),
            Err(Error::Newer(_)) => {}
            Err(_) => {
                let outcomes = vec![Outcome::abandoned(); row_count];
                self.finish(chunk, job, ChunkResults { outcomes, created: Vec::new() }).await?;
            }
        }
        result
    }

    /// A single link has none. If a file's is damaged, no chunk can be processed, so the job fails.
    async fn manifest_of(&self, job: &Job) -> Result<Option<Manifest>> {
        if !matches!(job.task, Task::Rows { .. }) {
            return Ok(None);
        }
        let manifest = with_retries(|| jobs::manifest(self.engine.db(), job.id)).await;
        if !matches!(manifest, Ok(_) | Err(Error::Newer(_))) {
            with_retries(|| self.engine.jobs().fail(&job.workspace, job.id)).await?;
        }
        manifest.map(Some)
    }

    async fn actions_of(&self, job: &Job, manifest: Option<&Manifest>, chunk: u32) -> Result<RowActions> {
        Ok(match (manifest, &job.task) {
            (Some(manifest), _) => {
                let rows = with_retries(|| jobs::input(self.engine.db(), job.id, chunk)).await?;
                rows.iter().map(|row| linkmill_files::interpret(manifest, row, job.created_at)).collect()
            }
            (None, Task::Link { draft, .. }) => {
                vec![Ok(RowAction::Create { draft: (**draft).clone(), alias: None })]
            }
            (None, _) => Vec::new(),
        })
    }

    async fn finish(&self, chunk: &ChunkMessage, job: &Job, results: ChunkResults) -> Result<()> {
        let ChunkResults { outcomes, created } = results;
        // The campaigns come first, so that they are complete when the job has ended.
        with_retries(|| self.engine.campaigns().add_links(chunk, &created, job.created_at)).await?;
        let has_ended = with_retries(|| self.engine.jobs().finish_chunk(chunk, &outcomes, &created)).await?;
        if has_ended && job.total > 1 {
            tracing::info!(rows = job.total, "the job has ended");
        }
        self.metrics.count_rows(&outcomes);
        Ok(())
    }

    async fn delete_campaign(&self, job: &Job, campaign: &LinkGroup) -> Result<Progress> {
        let began = Instant::now();
        while began.elapsed() < LONGEST_DELETION_STEP {
            let has_ended =
                with_retries(|| self.engine.campaigns().continue_deletion(job.id, campaign)).await?;
            if has_ended {
                return Ok(Progress::Done);
            }
        }
        Ok(Progress::Unfinished)
    }
}

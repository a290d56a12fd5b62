//! One chunk, from its start mark to its results.

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_engine::Engine;
use linkmill_model::job::{ChunkMessage, Job, Mode, Outcome, Task};
use linkmill_model::{Code, LinkGroup, Time};
use linkmill_store::records::{Outcomes, QueuedChunk};
use linkmill_store::repo::links::Serials;
use linkmill_store::{Error, Result, with_retries};
use tokio::time::Instant;

use crate::create::create_links;
use crate::input::{actions_of, manifest_of, rows_of};
use crate::metrics::WorkerMetrics;
use crate::rows::{ChunkContext, ChunkResults};
use crate::turns::Turns;
use crate::unlisted;
use crate::update::update_links;

/// A chunk that has been started this often kills its workers. Outages do not add to the count.
const MAX_STARTS: u32 = 25;
/// A campaign's deletion or an erasure goes back to the queue after this long, well before a broker would take
/// its message back.
const LONGEST_REMOVAL_STEP: Duration = Duration::from_secs(30);
/// A file's chunk that is running when its message comes has probably been taken out of turn, by a
/// worker that will soon be done. After this long, that worker is presumed dead.
const WAIT_FOR_ANOTHER_WORKER: Duration = Duration::from_secs(2);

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

    /// Works on the chunk of a message.
    ///
    /// After [`Error::Newer`] the chunk is as it was, for a newer worker. After any other error it can
    /// never be processed, and its rows have been marked as failed.
    pub async fn process(&self, queued: &QueuedChunk, lane: Lane) -> Result<Progress> {
        let chunk = &queued.chunk;
        if queued.erases_job {
            with_retries(|| unlisted::list_and_erase_job(&self.engine, &chunk.workspace, chunk.job)).await?;
            return Ok(Progress::Done);
        }
        let Some((job, starts)) = self.start(queued, lane).await? else { return Ok(Progress::Done) };
        match self.work_on(chunk, &job, starts).await {
            Err(error @ Error::Newer(_)) => Err(error),
            // It cannot be read because another worker has finished its job, which has then been erased.
            Err(_) if !with_retries(|| self.engine.jobs().needs_chunk(chunk)).await? => Ok(Progress::Done),
            Err(error) => self.give_up(chunk, &job).await.and(Err(error)),
            progress => progress,
        }
    }

    /// Works on a chunk whose message is still in the queue, unless it has been started. After an
    /// error the chunk is left to that message, which can become a dead letter.
    pub async fn process_out_of_turn(&self, chunk: &ChunkMessage) -> Result<()> {
        match with_retries(|| self.engine.jobs().start_chunk_if_unstarted(chunk)).await? {
            Some((job, starts)) => self.work_on(chunk, &job, starts).await.map(drop),
            None => Ok(()),
        }
    }

    /// Tells how often it now has been started. `None` if nothing is left to do for it.
    async fn start(
        &self,
        QueuedChunk { chunk, new_job, .. }: &QueuedChunk,
        lane: Lane,
    ) -> Result<Option<(Job, u32)>> {
        let (jobs, deadline) = (self.engine.jobs(), Instant::now() + WAIT_FOR_ANOTHER_WORKER);
        if let Some(job) = new_job
            && let Some(started) = with_retries(|| jobs.start_new(job)).await?
        {
            return Ok(Some(started));
        }
        while Turns::are_taken_in(lane) && Instant::now() < deadline {
            let started = with_retries(|| jobs.start_chunk_if_unstarted(chunk)).await?;
            if started.is_some() || !with_retries(|| jobs.needs_chunk(chunk)).await? {
                return Ok(started);
            }
            tokio::time::sleep(WAIT_FOR_ANOTHER_WORKER / 20).await;
        }
        with_retries(|| jobs.start_chunk(chunk)).await
    }

    async fn work_on(&self, chunk: &ChunkMessage, job: &Job, starts: u32) -> Result<Progress> {
        let progress = match &job.task {
            Task::DeleteCampaign(name) => {
                let campaign = LinkGroup::of_campaign(&job.workspace, name.clone());
                in_steps(|| self.engine.campaigns().continue_deletion(job, &campaign)).await
            }
            Task::EraseRecipient { .. } => in_steps(|| self.continue_erasure(job)).await,
            Task::Link { .. } | Task::Rows { .. } => {
                self.process_rows(chunk, job, starts).await.map(|()| Progress::Done)
            }
        };
        if let Err(Error::Newer(_)) = progress {
            with_retries(|| self.engine.jobs().release_chunk(chunk)).await?;
        }
        progress
    }

    /// True once the job has ended.
    async fn continue_erasure(&self, job: &Job) -> Result<bool> {
        if !self.engine.recipients().wait_for_earlier_jobs(job).await? {
            return Ok(false);
        }
        unlisted::list_all(&self.engine, &job.workspace, Time::LATEST).await?;
        self.engine.recipients().erase(job).await.map(|()| true)
    }

    async fn process_rows(&self, chunk: &ChunkMessage, job: &Job, starts: u32) -> Result<()> {
        let (began, is_replay) = (Instant::now(), starts > 1);
        if starts > MAX_STARTS {
            let message = format!("the chunk was started {MAX_STARTS} times and never finished");
            return Err(Code::ChunkFailed.because(message).into());
        }
        if is_replay {
            with_retries(|| self.engine.jobs().note_replay(chunk)).await?;
        }
        let manifest = manifest_of(&self.engine, job).await?;
        let (first_row, _) = rows_of(manifest.as_ref(), chunk);
        let config = with_retries(|| self.engine.config().fresh()).await?;
        let context =
            ChunkContext { engine: &self.engine, job, chunk, config: &config, first_row, is_replay };
        let actions = actions_of(&self.engine, job, manifest.as_ref(), chunk.chunk).await?;
        let mut results = match manifest.map(|manifest| manifest.mode) {
            Some(Mode::Update) => update_links(&context, actions).await?,
            _ => create_links(&context, &self.serials, actions).await?,
        };
        // The lists come first, so that they are complete when the job has ended.
        self.add_to_lists(&context, &mut results).await?;
        self.finish(chunk, job, results).await?;
        self.metrics.chunk_seconds.observe(began.elapsed().as_secs_f64());
        Ok(())
    }

    /// Fails the chunk's rows. Without its manifest no chunk can be processed, so then the job fails.
    async fn give_up(&self, chunk: &ChunkMessage, job: &Job) -> Result<()> {
        if job.task.is_removal() {
            return Ok(());
        }
        let Ok(manifest) = manifest_of(&self.engine, job).await else {
            return with_retries(|| self.engine.jobs().fail(&job.workspace, job.id)).await;
        };
        let (_, rows) = rows_of(manifest.as_ref(), chunk);
        self.finish(
            chunk,
            job,
            ChunkResults { outcomes: vec![Outcome::abandoned(); rows], ..Default::default() },
        )
        .await
    }

    /// It withdraws the links whose campaign's deletion has overtaken them.
    async fn add_to_lists(&self, context: &ChunkContext<'_>, results: &mut ChunkResults) -> Result<()> {
        let ChunkContext { chunk, job, is_replay, .. } = *context;
        let jobs = self.engine.jobs();
        let deleted = jobs.add_to_lists(chunk, &results.created, job.created_at, is_replay).await?;
        results.withdraw(&deleted);
        results.withdraw(&with_retries(|| jobs.make_sure_are_listed(&results.existing)).await?);
        Ok(())
    }

    async fn finish(&self, chunk: &ChunkMessage, job: &Job, results: ChunkResults) -> Result<()> {
        let (outcomes, created) = (Arc::new(Outcomes(results.outcomes)), results.created);
        let has_ended =
            with_retries(|| self.engine.jobs().finish_chunk(job, chunk, &outcomes, &created)).await?;
        if has_ended && job.total > 1 {
            tracing::info!(rows = job.total, "the job has ended");
        }
        self.metrics.count_rows(&outcomes.0);
        Ok(())
    }
}

/// Repeats a step until it says that its job has ended, or the time is up.
async fn in_steps<F: Future<Output = Result<bool>>>(step: impl Fn() -> F) -> Result<Progress> {
    let began = Instant::now();
    while began.elapsed() < LONGEST_REMOVAL_STEP {
        if with_retries(&step).await? {
            return Ok(Progress::Done);
        }
    }
    Ok(Progress::Unfinished)
}

//! One chunk, from its start mark to its results.

use std::time::{Duration, Instant};

use linkmill_model::job::{ChunkMessage, Job, Manifest, Mode, Outcome, Task};
use linkmill_model::{Code, Directory, Order, Origin, Problem, Scope};
use linkmill_store::{JobEnded, Made, Result, patiently};

use crate::Worker;
use crate::consume::Progress;

/// A chunk that has been started this often kills its workers. Outages do not add to the count.
const MAX_STARTS: u32 = 25;
/// A deletion gives up its place after this long, well before a broker takes a message back.
const DELETION_TURN: Duration = Duration::from_secs(30);

/// What the rows of a chunk have in common.
pub struct Context<'a> {
    pub job: &'a Job,
    pub directory: &'a Directory,
    pub first_row: u32,
    /// Whether an earlier start may have made links already.
    pub is_replay: bool,
}

pub struct Processed {
    pub outcomes: Vec<Outcome>,
    pub made: Vec<Made>,
}

pub type Orders = Vec<std::result::Result<Order, Problem>>;

impl Context<'_> {
    pub fn origin(&self, index: usize) -> Origin {
        Origin { job: self.job.id, row: self.first_row + index as u32 }
    }
}

impl Worker {
    /// An error means that the chunk can never be processed. Its rows have failed by then.
    pub(crate) async fn process(&self, chunk: &ChunkMessage) -> Result<Progress> {
        let began = Instant::now();
        let jobs = self.db.jobs();
        let Some((job, starts)) = patiently(|| jobs.start(chunk)).await? else { return Ok(Progress::Done) };
        let manifest = match &job.task {
            Task::DeleteCampaign(name) => {
                return self
                    .delete_campaign(
                        &job,
                        Scope { workspace: job.workspace.clone(), campaign: Some(name.clone()) },
                    )
                    .await;
            }
            Task::Link { .. } => None,
            Task::Rows { .. } => match patiently(|| jobs.manifest(job.id)).await {
                Ok(manifest) => Some(manifest),
                Err(error) => {
                    self.announce(patiently(|| jobs.fail(&job.workspace, job.id)).await?);
                    return Err(error);
                }
            },
        };
        let (first_row, rows) =
            manifest.as_ref().and_then(|manifest| manifest.rows_of(chunk.chunk)).unwrap_or((1, 1));

        let attempt = async {
            if starts > MAX_STARTS {
                return Err(Code::ChunkFailed
                    .because(format!("the chunk was started {MAX_STARTS} times and never finished"))
                    .into());
            }
            let directory = patiently(|| self.directory.fresh()).await?;
            let context = Context { job: &job, directory: &directory, first_row, is_replay: starts > 1 };
            let processed = self.carry_out(&context, manifest.as_ref(), chunk.chunk).await?;
            self.finish(chunk, &job, processed).await
        };
        if let Err(error) = attempt.await {
            self.finish(
                chunk,
                &job,
                Processed { outcomes: vec![Outcome::abandoned(); rows], made: Vec::new() },
            )
            .await?;
            return Err(error);
        }
        self.metrics.chunk_seconds.observe(began.elapsed().as_secs_f64());
        Ok(Progress::Done)
    }

    async fn carry_out(
        &self,
        context: &Context<'_>,
        manifest: Option<&Manifest>,
        chunk: u32,
    ) -> Result<Processed> {
        let orders = match (manifest, &context.job.task) {
            (Some(manifest), _) => {
                let rows = patiently(|| self.db.jobs().input(context.job.id, chunk)).await?;
                rows.iter().map(|row| linkmill_files::interpret(manifest, row)).collect()
            }
            (None, Task::Link { draft, .. }) => {
                vec![Ok(Order::Create { draft: (**draft).clone(), twin: None })]
            }
            (None, _) => Vec::new(),
        };
        match manifest.map(|manifest| manifest.mode) {
            Some(Mode::Update) => self.update(context, orders).await,
            _ => self.create(context, orders).await,
        }
    }

    async fn finish(
        &self,
        chunk: &ChunkMessage,
        job: &Job,
        Processed { outcomes, made }: Processed,
    ) -> Result<()> {
        // First, so that a job which has ended has its campaigns complete.
        patiently(|| self.db.campaigns().add(chunk, &made, job.created_at)).await?;
        let ended = patiently(|| self.db.jobs().finish(chunk, &outcomes, &made)).await?;
        if ended.is_some() && job.total > 1 {
            tracing::info!(rows = job.total, "the job has ended");
        }
        self.announce(ended);
        self.metrics.count_rows(&outcomes);
        Ok(())
    }

    async fn delete_campaign(&self, job: &Job, scope: Scope) -> Result<Progress> {
        let began = Instant::now();
        while began.elapsed() < DELETION_TURN {
            if let Some(ended) =
                patiently(|| self.db.jobs().continue_campaign_deletion(job.id, &scope)).await?
            {
                self.bus.announce(&ended);
                return Ok(Progress::Done);
            }
        }
        Ok(Progress::Unfinished)
    }

    fn announce(&self, ended: Option<JobEnded>) {
        ended.iter().for_each(|ended| self.bus.announce(ended));
    }
}

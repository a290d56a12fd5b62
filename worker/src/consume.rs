//! Taking messages from the queue, and acknowledging them.

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::{Lane, Message};
use linkmill_engine::Engine;
use linkmill_model::job::ChunkMessage;
use linkmill_store::{Bus, Error, Result, with_retries};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};

use crate::chunk::{ChunkProcessor, Progress};
use crate::folds::Folds;
use crate::metrics::WorkerMetrics;
use crate::turns::Turns;

/// How long a message that needs a newer worker is held before it goes back. Without the pause it
/// would spin between the queue and this worker.
const NEWER_MESSAGE_PAUSE: Duration = Duration::from_secs(1);
/// How long a message is held while other jobs have their turns. A broker waits far longer for its acknowledgement.
const LONGEST_HOLD: Duration = Duration::from_secs(30);

fn span_of(chunk: &ChunkMessage) -> Span {
    tracing::info_span!("chunk", job = %chunk.job, chunk = chunk.chunk)
}

pub struct Consumer {
    pub engine: Engine,
    pub chunks: ChunkProcessor,
    pub folds: Arc<Folds>,
    pub metrics: WorkerMetrics,
}

impl Consumer {
    /// While the store is down, the messages in hand wait for it and no more are taken.
    pub async fn consume(self: &Arc<Self>, lane: Lane, stop: &CancellationToken) {
        let concurrency = self.concurrency(lane);
        let permits = Arc::new(Semaphore::new(concurrency.into()));
        let turns = Arc::new(Turns::new(lane));
        loop {
            let next = stop.run_until_cancelled(self.next_message(lane, &permits)).await;
            let Some((permit, message)) = next.flatten() else { break };
            let (consumer, turns) = (Arc::clone(self), Arc::clone(&turns));
            // If this panics, the message is dropped and comes again, until its starts run out.
            tokio::spawn(async move {
                if Turns::are_taken_in(lane) {
                    consumer.serve_other_jobs(&turns, &message).await;
                }
                consumer.handle(lane, message).await;
                drop(permit);
            });
        }
        let _all_idle = permits.acquire_many(concurrency.into()).await;
        if lane == Lane::Visits {
            self.count_last_clicks().await;
        }
    }

    /// With a local store, a file's chunks wait only for the cores and for the store's next commit.
    fn concurrency(&self, lane: Lane) -> u16 {
        let cores = self.engine.threads().cores().min(256) as u16;
        let is_bound_by_cores = Turns::are_taken_in(lane) && self.engine.db().store().is_local();
        let useful = if is_bound_by_cores { 8 + 4 * cores } else { lane.concurrency() };
        if lane == Lane::Instant {
            useful
        } else {
            useful.min(self.engine.settings().memory.chunks_in_a_lane())
        }
    }

    async fn next_message(
        &self,
        lane: Lane,
        permits: &Arc<Semaphore>,
    ) -> Option<(OwnedSemaphorePermit, Message)> {
        let permit = Arc::clone(permits).acquire_owned().await.ok()?;
        Some((permit, self.engine.bus().queue().receive(lane).await))
    }

    /// Does the chunks whose turn comes before this message's.
    async fn serve_other_jobs(&self, turns: &Turns, message: &Message) {
        let Ok(in_hand) = Bus::read_chunk(&message.body) else { return };
        let deadline = Instant::now() + LONGEST_HOLD;
        while Instant::now() < deadline && !self.engine.stopping().is_cancelled() {
            let Some(chunk) = turns.before(&self.engine, &in_hand.chunk).await else { return };
            if let Err(error) = self.chunks.process_out_of_turn(&chunk).instrument(span_of(&chunk)).await {
                tracing::warn!(%error, job = %chunk.job, chunk = chunk.chunk, "leaving a chunk to its own message");
            }
        }
    }

    /// The gateway of this process has just published its last clicks. They are safe in the queue,
    /// but a backup that is taken before the next start should have them.
    async fn count_last_clicks(&self) {
        for _ in 0..20 {
            match timeout(Duration::from_millis(20), self.engine.bus().queue().receive(Lane::Visits)).await {
                Ok(message) => self.handle(Lane::Visits, message).await,
                Err(_) => break,
            }
        }
    }

    /// Acknowledges only after the work is committed. Dropping a receipt returns its message to the queue.
    async fn handle(&self, lane: Lane, Message { body, receipt }: Message) {
        let handled = match lane {
            Lane::Visits => self.count_clicks(&body).await,
            Lane::Clicks => self.count_clicks_of_format_1(&body).await,
            _ => self.process_chunk(lane, &body).await,
        };
        match handled {
            Ok(Progress::Done) => receipt.ack().await,
            Ok(Progress::Unfinished) => drop(receipt),
            Err(error @ Error::Newer(_)) => {
                tracing::warn!(%error, lane = lane.name(), "leaving a message to a newer worker");
                self.metrics.newer_messages.inc();
                self.engine.stopping().run_until_cancelled(sleep(NEWER_MESSAGE_PAUSE)).await;
                drop(receipt);
            }
            Err(error) => {
                tracing::error!(%error, lane = lane.name(), "giving up on a message");
                self.metrics.dead_lettered.inc();
                receipt.dead_letter(&error.to_string(), Bus::as_dead_letter(lane, body)).await;
            }
        }
    }

    async fn process_chunk(&self, lane: Lane, body: &[u8]) -> Result<Progress> {
        let queued = Bus::read_chunk(body)?;
        self.chunks.process(&queued, lane).instrument(span_of(&queued.chunk)).await
    }

    async fn count_clicks(&self, body: &[u8]) -> Result<Progress> {
        let batch = Bus::read_visits(body)?;
        if let Some(workspace) = with_retries(|| self.engine.clicks().append(&batch)).await? {
            self.folds.ask_for(workspace);
        }
        self.metrics.clicks_counted.inc_by(batch.visits.entries.len() as u64);
        Ok(Progress::Done)
    }

    async fn count_clicks_of_format_1(&self, body: &[u8]) -> Result<Progress> {
        let batch = Bus::read_clicks_of_format_1(body)?;
        with_retries(|| self.engine.clicks().append_format_1(&batch)).await?;
        self.metrics.clicks_counted.inc_by(batch.clicks.count());
        Ok(Progress::Done)
    }
}

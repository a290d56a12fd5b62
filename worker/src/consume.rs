//! Taking messages from the queue, and settling them.

use std::sync::Arc;
use std::time::Duration;

use linkmill_backend::{Lane, Message};
use linkmill_model::Time;
use linkmill_store::{Bus, Result, patiently};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::Worker;

pub enum Progress {
    Done,
    /// There is more to do, after the other messages have had their turn.
    Unfinished,
}

impl Worker {
    /// While the store is down, the messages in hand wait for it and no more are taken.
    pub(crate) async fn consume(self: &Arc<Self>, lane: Lane, stop: &CancellationToken) {
        let slots = Arc::new(Semaphore::new(lane.concurrency().into()));
        let take_next = async || {
            Some((Arc::clone(&slots).acquire_owned().await.ok()?, self.bus.queue().receive(lane).await))
        };
        while let Some(Some((slot, delivery))) = stop.run_until_cancelled(take_next()).await {
            let worker = Arc::clone(self);
            // If it panics, the delivery is dropped and comes again, until its starts run out.
            tokio::spawn(async move {
                worker.handle(lane, delivery).await;
                drop(slot);
            });
        }
        let _all_idle = slots.acquire_many(lane.concurrency().into()).await;
        if lane == Lane::Clicks {
            self.count_last_clicks().await;
        }
    }

    /// The gateway of this process has just published its last clicks. They would keep, but a
    /// backup that is taken before the next start should have them.
    async fn count_last_clicks(&self) {
        for _ in 0..20 {
            match timeout(Duration::from_millis(20), self.bus.queue().receive(Lane::Clicks)).await {
                Ok(delivery) => self.handle(Lane::Clicks, delivery).await,
                Err(_) => break,
            }
        }
    }

    /// Acknowledges only after the work is committed.
    async fn handle(&self, lane: Lane, Message { body, receipt }: Message) {
        let handled =
            if lane == Lane::Clicks { self.count_clicks(&body).await } else { self.work_on(&body).await };
        match handled {
            Ok(Progress::Done) => receipt.ack().await,
            Ok(Progress::Unfinished) => drop(receipt),
            Err(error) => {
                tracing::error!(%error, lane = lane.name(), "giving up on a message");
                self.metrics.dead_lettered.inc();
                receipt.dead_letter(&error.to_string()).await;
            }
        }
    }

    async fn work_on(&self, body: &[u8]) -> Result<Progress> {
        let chunk = Bus::read_chunk(body)?;
        let span = tracing::info_span!("chunk", job = %chunk.job, chunk = chunk.chunk);
        self.process(&chunk).instrument(span).await
    }

    async fn count_clicks(&self, body: &[u8]) -> Result<Progress> {
        let batch = Bus::read_clicks(body)?;
        patiently(|| self.db.clicks().add(&batch, Time::now())).await?;
        self.metrics
            .clicks_counted
            .inc_by(batch.clicks.entries.iter().map(|click| u64::from(click.count)).sum());
        Ok(Progress::Done)
    }
}

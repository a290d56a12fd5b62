//! The queue, in the product's own terms.

use std::sync::Arc;

use bytes::Bytes;
use linkmill_model::WorkspaceName;
use linkmill_model::clicks::ClickBatch;
use linkmill_model::job::{ChunkMessage, Job, JobId};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::codec::{Record, records};
use crate::{Error, Result};
use linkmill_backend::{DeadLetter, Lane, Queue};

#[derive(Clone)]
pub struct Bus(Arc<dyn Queue>);

/// A hint that saves those who wait for a job from polling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobEnded {
    pub workspace: WorkspaceName,
    pub job: JobId,
    /// Whether the end left an event for the notifier.
    pub has_event: bool,
}

pub struct Endings(broadcast::Receiver<Bytes>);

/// A click batch, ready to be published.
#[derive(Clone)]
pub struct PackedClicks {
    bytes: Bytes,
    pub clicks: u64,
}

records! {
    ChunkMessage: "chunk message",
    ClickBatch: "click batch" compressed,
    JobEnded: "announcement",
}

impl Bus {
    pub fn new(queue: Arc<dyn Queue>) -> Self {
        Self(queue)
    }

    pub fn queue(&self) -> &dyn Queue {
        &*self.0
    }

    pub async fn publish_chunks(&self, job: &Job, chunks: impl Iterator<Item = u32> + Send) -> Result<()> {
        let messages = chunks.map(|chunk| job.message(chunk).encode()).collect();
        Ok(self.0.publish(Lane::for_rows(job.total), messages).await?)
    }

    pub async fn publish_clicks(&self, batches: &[PackedClicks]) -> Result<()> {
        Ok(self.0.publish(Lane::Clicks, batches.iter().map(|batch| batch.bytes.clone()).collect()).await?)
    }

    pub fn announce(&self, ended: &JobEnded) {
        self.0.announce(ended.encode());
    }

    pub fn endings(&self) -> Endings {
        Endings(self.0.announcements())
    }

    pub fn read_chunk(body: &[u8]) -> Result<ChunkMessage> {
        ChunkMessage::decode(body)
    }

    pub fn read_clicks(body: &[u8]) -> Result<ClickBatch> {
        Some(ClickBatch::decode(body)?)
            .filter(|batch| batch.clicks.is_sound())
            .ok_or(Error::Corrupt(ClickBatch::NAME))
    }

    /// What a dead letter holds, for an operator.
    pub fn describe(letter: &DeadLetter) -> String {
        let described = match letter.lane {
            Lane::Clicks => Self::read_clicks(&letter.body)
                .map(|batch| format!("{} clicks from {}", PackedClicks::count(&batch), batch.clicks.start)),
            _ => Self::read_chunk(&letter.body)
                .map(|message| format!("chunk {} of job {}", message.chunk, message.job)),
        };
        described.unwrap_or_else(|_| format!("{} bytes that cannot be read", letter.body.len()))
    }
}

impl Endings {
    pub async fn next(&mut self) -> JobEnded {
        loop {
            match self.0.recv().await.map(|bytes| JobEnded::decode(&bytes)) {
                Ok(Ok(ended)) => return ended,
                Ok(Err(_)) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}

impl PackedClicks {
    pub fn new(batch: &ClickBatch) -> Self {
        Self { bytes: batch.encode(), clicks: Self::count(batch) }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    fn count(batch: &ClickBatch) -> u64 {
        batch.clicks.entries.iter().map(|click| u64::from(click.count)).sum()
    }
}

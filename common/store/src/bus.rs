//! The queue, with typed messages.

use std::sync::Arc;

use bytes::Bytes;
use linkmill_backend::{Lane, Queue};
use linkmill_model::clicks::ClickBatch;
use linkmill_model::job::{Job, Task};
use linkmill_model::visits::VisitBatch;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::codec::Record;
use crate::records::{JobEnded, QueuedChunk};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Bus(Arc<dyn Queue>);

/// The announcements of jobs that have ended.
pub struct Endings(broadcast::Receiver<Bytes>);

/// A click batch, ready to be published.
#[derive(Clone)]
pub struct PackedClicks {
    bytes: Bytes,
    pub clicks: u64,
}

impl Bus {
    pub fn new(queue: Arc<dyn Queue>) -> Self {
        Self(queue)
    }

    pub fn queue(&self) -> &dyn Queue {
        &*self.0
    }

    pub fn lane_of(job: &Job) -> Lane {
        match job.task {
            // It reads every job of its workspace.
            Task::EraseRecipient { .. } => Lane::Large,
            _ => Lane::for_rows(job.total),
        }
    }

    pub async fn publish_chunks(&self, job: &Job, chunks: impl Iterator<Item = u32> + Send) -> Result<()> {
        let messages = chunks.map(|chunk| QueuedChunk::of(job, chunk).encode()).collect();
        Ok(self.0.publish(Self::lane_of(job), messages).await?)
    }

    /// For a single link's job that is not stored.
    pub async fn publish_job(&self, job: &Job) -> Result<()> {
        let message = QueuedChunk { new_job: Some(job.clone()), ..QueuedChunk::of(job, 0) };
        Ok(self.0.publish(Lane::Instant, vec![message.encode()]).await?)
    }

    /// Its client waits, so it does not go behind the chunks of files.
    pub async fn ask_to_erase(&self, job: &Job) -> Result<()> {
        let message = QueuedChunk { erases_job: true, ..QueuedChunk::of(job, 0) };
        Ok(self.0.publish(Lane::Instant, vec![message.encode()]).await?)
    }

    pub async fn publish_clicks(&self, batches: &[PackedClicks]) -> Result<()> {
        Ok(self.0.publish(Lane::Visits, batches.iter().map(|batch| batch.bytes.clone()).collect()).await?)
    }

    pub fn announce(&self, ended: &JobEnded) {
        self.0.announce(ended.encode());
    }

    pub fn announce_awaiting_upgrade(&self, store_name: &str) {
        self.0.announce(awaiting_upgrade(store_name));
    }

    /// Returns when a process announces that it waits for this store's upgrade.
    pub async fn until_upgrade_is_awaited(&self, store_name: &str) {
        let (mut announcements, expected) = (self.0.announcements(), awaiting_upgrade(store_name));
        loop {
            if next_announcement(&mut announcements).await == expected {
                return;
            }
        }
    }

    pub fn endings(&self) -> Endings {
        Endings(self.0.announcements())
    }

    pub fn read_chunk(body: &[u8]) -> Result<QueuedChunk> {
        QueuedChunk::decode(body)
    }

    /// A dead letter is kept for good, where no erasure finds it. So a single link's request is taken out of it.
    /// If that request was answered, its job is in the store.
    pub fn as_dead_letter(lane: Lane, body: Bytes) -> Bytes {
        match (lane, Self::read_chunk(&body)) {
            (Lane::Instant, Ok(queued)) => QueuedChunk { new_job: None, ..queued }.encode(),
            _ => body,
        }
    }

    pub fn read_visits(body: &[u8]) -> Result<VisitBatch> {
        let batch = VisitBatch::decode(body)?;
        if batch.visits.is_well_formed() { Ok(batch) } else { Err(Error::Corrupt(VisitBatch::NAME)) }
    }

    pub fn read_clicks_of_format_1(body: &[u8]) -> Result<ClickBatch> {
        let batch = ClickBatch::decode(body)?;
        let has_groups =
            batch.clicks.entries.iter().all(|click| (click.group as usize) < batch.clicks.groups.len());
        if has_groups && batch.clicks.is_well_formed() {
            Ok(batch)
        } else {
            Err(Error::Corrupt(ClickBatch::NAME))
        }
    }
}

/// No record's version is zero, so this is never taken for a job's end.
fn awaiting_upgrade(store_name: &str) -> Bytes {
    format!("\0awaiting upgrade: {store_name}").into()
}

/// Announcements are only hints, so those that were missed are passed over.
async fn next_announcement(announcements: &mut broadcast::Receiver<Bytes>) -> Bytes {
    loop {
        match announcements.recv().await {
            Ok(bytes) => return bytes,
            Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => std::future::pending().await,
        }
    }
}

impl Endings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Passes over the announcements that cannot be read as a job's end.
    pub async fn next(&mut self) -> JobEnded {
        loop {
            if let Ok(ended) = JobEnded::decode(&next_announcement(&mut self.0).await) {
                return ended;
            }
        }
    }
}

impl PackedClicks {
    pub fn new(batch: &VisitBatch) -> Self {
        Self { bytes: batch.encode(), clicks: batch.visits.entries.len() as u64 }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

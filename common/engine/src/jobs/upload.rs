//! A job's rows on their way into the store, before the job exists.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use linkmill_backend::Item;
use linkmill_model::job::JobId;
use linkmill_model::rows::Rows;
use linkmill_model::{Code, Time};
use linkmill_store::records::OrphanChunks;
use linkmill_store::{Actor, Record, Result, Transaction, keys};

use super::Jobs;
use crate::context::Context;

/// Chunks are written this many at a time. A job with fewer is stored in one commit with its record.
const CHUNKS_IN_A_WRITE: usize = 8;
/// The marker covers this many chunks more than are written, so that it is seldom written itself.
const CHUNKS_MARKED_AHEAD: u32 = 256;
const HEARTBEAT: Duration = Duration::from_mins(1);

pub struct Upload {
    context: Arc<Context>,
    pub id: JobId,
    pub chunks: u32,
    /// The last chunks, encoded.
    unwritten: Vec<Bytes>,
    /// What the stored marker says, once there is one.
    marked: Option<Marked>,
}

#[derive(Clone, Copy)]
struct Marked {
    chunks: u32,
    at: Time,
}

impl Upload {
    pub fn new(context: &Arc<Context>) -> Self {
        let id = JobId::bulk(&context.clock);
        Self { context: Arc::clone(context), id, chunks: 0, unwritten: Vec::new(), marked: None }
    }

    /// It compresses the rows, so call it off the runtime's threads.
    pub async fn add(&mut self, rows: &Rows) -> Result<()> {
        self.chunks += 1;
        self.unwritten.push(rows.encode());
        if self.unwritten.len() >= CHUNKS_IN_A_WRITE {
            self.mark().await?;
            let item = |(chunk, bytes)| -> Item { (keys::chunk_input(self.id, chunk).item, bytes) };
            self.context.db.store().insert(self.unwritten().map(item).collect()).await?;
            self.unwritten.clear();
        }
        Ok(())
    }

    /// With their numbers.
    fn unwritten(&self) -> impl Iterator<Item = (u32, Bytes)> {
        let first = self.chunks - self.unwritten.len() as u32;
        (first..).zip(self.unwritten.iter().cloned())
    }

    /// Makes sure that a sweep would find every chunk, and would not take this upload for dead.
    async fn mark(&mut self) -> Result<()> {
        let (chunks, now) = (self.chunks, self.context.clock.now());
        if self.marked.is_some_and(|marked| chunks <= marked.chunks && now.since(marked.at) <= HEARTBEAT) {
            return Ok(());
        }
        let marker =
            OrphanChunks { job: self.id, chunks: chunks + CHUNKS_MARKED_AHEAD, uploading: Some(now) };
        let upload = &*self;
        upload
            .context
            .db
            .transact(&Actor::System, async |tx| {
                upload.require_not_swept(&tx).await?;
                tx.put(&keys::orphan(upload.id), &marker);
                Ok(())
            })
            .await?;
        self.marked = Some(Marked { chunks: marker.chunks, at: now });
        Ok(())
    }

    async fn require_not_swept(&self, tx: &Transaction) -> Result<()> {
        if self.marked.is_none() {
            return Ok(());
        }
        match tx.get(&keys::orphan(self.id)).await? {
            Some(OrphanChunks { uploading: Some(_), .. }) => Ok(()),
            _ => Err(Code::RequestTimeout
                .because("the upload stalled for so long that it was discarded")
                .into()),
        }
    }

    /// Adds the rest of the input to the transaction that makes the job.
    pub async fn complete(&self, tx: &Transaction) -> Result<()> {
        self.require_not_swept(tx).await?;
        if self.marked.is_some() {
            tx.delete(&keys::orphan(self.id));
        }
        for (chunk, bytes) in self.unwritten() {
            tx.put_encoded(&keys::chunk_input(self.id, chunk), bytes);
        }
        Ok(())
    }

    /// Erases what was stored, unless it did become a job after all. If this fails, a sweep will do it.
    pub async fn discard(self) {
        if self.marked.is_some()
            && let Err(error) = Jobs(&self.context).erase_orphan_chunks(self.id, |_| true).await
        {
            tracing::warn!(%error, job = %self.id, "could not erase a refused upload yet");
        }
    }
}

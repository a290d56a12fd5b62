//! A job's rows on their way into the store, before the job exists.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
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
    /// The last chunks, with their numbers.
    unwritten: Vec<(u32, Arc<Rows>)>,
    /// Earlier ones, which other threads are compressing and writing while the file is read on.
    writes: VecDeque<Write>,
    /// What the stored marker says, once there is one.
    marked: Option<Marked>,
}

type Write = Pin<Box<dyn Future<Output = Option<Result<()>>> + Send + Sync>>;

#[derive(Clone, Copy)]
struct Marked {
    chunks: u32,
    at: Time,
}

impl Upload {
    pub fn new(context: &Arc<Context>) -> Self {
        let id = JobId::bulk(&context.clock);
        Self {
            context: Arc::clone(context),
            id,
            chunks: 0,
            unwritten: Vec::new(),
            writes: VecDeque::new(),
            marked: None,
        }
    }

    pub async fn add(&mut self, rows: Arc<Rows>) -> Result<()> {
        self.unwritten.push((self.chunks, rows));
        self.chunks += 1;
        if self.unwritten.len() < CHUNKS_IN_A_WRITE {
            return Ok(());
        }
        self.wait_for_writes(self.context.threads.useful_for_a_transfer() - 1).await?;
        self.context.db.store().check_room()?;
        self.mark().await?;
        let (context, id, chunks) = (Arc::clone(&self.context), self.id, std::mem::take(&mut self.unwritten));
        self.writes.push_back(Box::pin(self.context.threads.run(move || {
            let item = |(chunk, rows): (u32, Arc<Rows>)| (keys::chunk_input(id, chunk).item, rows.encode());
            let items = chunks.into_iter().map(item).collect();
            Ok(context.threads.block_on(context.db.store().insert(items)).map(drop)?)
        })));
        Ok(())
    }

    /// Until no more than `most` are under way.
    pub async fn wait_for_writes(&mut self, most: usize) -> Result<()> {
        while self.writes.len() > most
            && let Some(write) = self.writes.pop_front()
        {
            write.await.ok_or_else(|| Code::Internal.because("the file could not be stored"))??;
        }
        Ok(())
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

    /// Adds the rest of the input to the transaction that makes the job. No write may be under way.
    pub async fn complete(&self, tx: &Transaction) -> Result<()> {
        self.require_not_swept(tx).await?;
        if self.marked.is_some() {
            tx.delete(&keys::orphan(self.id));
        }
        self.unwritten.iter().for_each(|(chunk, rows)| tx.put(&keys::chunk_input(self.id, *chunk), &**rows));
        Ok(())
    }

    /// Erases what was stored, unless it did become a job after all. If this fails, a sweep will do it.
    pub async fn discard(self) {
        // A chunk that was written after the erasure would stay for ever.
        join_all(self.writes).await;
        if self.marked.is_some()
            && let Err(error) = Jobs(&self.context).erase_orphan_chunks(self.id, |_| true).await
        {
            tracing::warn!(%error, job = %self.id, "could not erase a refused upload yet");
        }
    }
}

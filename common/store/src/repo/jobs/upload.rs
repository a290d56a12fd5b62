//! A job's rows on their way into the store, before the job exists.

use std::time::Duration;

use bytes::Bytes;
use linkmill_model::job::JobId;
use linkmill_model::rows::Rows;
use linkmill_model::{Code, Time};

use super::{Scrap, input_slot, scrap_slot};
use crate::codec::Record;
use crate::transaction::Transaction;
use crate::{Db, Result};

/// Chunks are written this many at a time. A job with fewer is stored by its seal alone.
const CHUNKS_IN_A_WRITE: usize = 8;
/// How far ahead of the written chunks the scrap's bound is set.
const CHUNKS_ANNOUNCED: u32 = 256;
const HEARTBEAT: Duration = Duration::from_mins(1);

pub struct Upload {
    db: Db,
    id: JobId,
    chunk_rows: Vec<u16>,
    unwritten: Vec<Bytes>,
    /// The bound and the time of the stored scrap, once there is one.
    announced: Option<(u32, Time)>,
}

impl Upload {
    pub fn new(db: &Db) -> Self {
        Self {
            db: db.clone(),
            id: JobId::bulk(),
            chunk_rows: Vec::new(),
            unwritten: Vec::new(),
            announced: None,
        }
    }

    pub fn id(&self) -> JobId {
        self.id
    }

    pub fn chunk_rows(&self) -> &[u16] {
        &self.chunk_rows
    }

    /// It compresses the rows, so call it off the runtime's threads.
    pub async fn add(&mut self, rows: &Rows) -> Result<()> {
        self.chunk_rows.push(rows.len() as u16);
        self.unwritten.push(rows.encode());
        if self.unwritten.len() >= CHUNKS_IN_A_WRITE {
            self.announce().await?;
            let items = self
                .unwritten()
                .map(|(chunk, bytes)| (input_slot(self.id, chunk).key, bytes.clone()))
                .collect();
            self.db.store().insert(items).await?;
            self.unwritten.clear();
        }
        Ok(())
    }

    fn unwritten(&self) -> impl Iterator<Item = (u32, &Bytes)> {
        ((self.chunk_rows.len() - self.unwritten.len()) as u32..).zip(&self.unwritten)
    }

    /// Makes sure that a sweep would find every chunk, and would not take this upload for dead.
    async fn announce(&mut self) -> Result<()> {
        let (chunks, now) = (self.chunk_rows.len() as u32, Time::now());
        let mut tx = self.db.transaction();
        while self.announced.is_none_or(|(bound, at)| bound < chunks || now.since(at) > HEARTBEAT) {
            self.require_alive(&mut tx).await?;
            let bound = chunks + CHUNKS_ANNOUNCED;
            tx.put(&scrap_slot(self.id), &Scrap { job: self.id, chunks: bound, uploading: Some(now) });
            if tx.commit().await? {
                self.announced = Some((bound, now));
            }
        }
        Ok(())
    }

    async fn require_alive(&self, tx: &mut Transaction<'_>) -> Result<()> {
        if self.announced.is_some()
            && tx.get(&scrap_slot(self.id)).await?.is_none_or(|scrap| scrap.uploading.is_none())
        {
            return Err(Code::RequestTimeout
                .because("the upload stalled for so long that it was discarded")
                .into());
        }
        Ok(())
    }

    /// Adds the rest of the input to the transaction that makes the job.
    pub(super) async fn complete(&self, tx: &mut Transaction<'_>) -> Result<()> {
        self.require_alive(tx).await?;
        if self.announced.is_some() {
            tx.delete(&scrap_slot(self.id));
        }
        self.unwritten()
            .for_each(|(chunk, bytes)| tx.put_encoded(&input_slot(self.id, chunk), bytes.clone()));
        Ok(())
    }

    /// Erases what was stored, unless a seal made a job of it after all. If this fails, a sweep will.
    pub async fn discard(self) {
        if self.announced.is_some()
            && let Err(error) = self.db.jobs().erase_scrap(self.id, |_| true).await
        {
            tracing::warn!(%error, job = %self.id, "could not erase a refused upload yet");
        }
    }
}

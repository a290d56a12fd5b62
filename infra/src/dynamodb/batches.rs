//! Runs the batches of a call side by side, within bounds.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::{Error, Result};
use tokio::sync::Semaphore;

/// Batches in flight, for one call and for all bulk calls together.
const PARALLEL: usize = 8;
/// A call of up to this many items goes past the bulk calls that are waiting.
const SMALL_CALL: usize = 128;

#[derive(Clone)]
pub struct Gate(Arc<Semaphore>);

impl Gate {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(PARALLEL)))
    }

    /// Gives the batches' answers in any order. A throttled batch keeps its place while it pauses,
    /// which slows all bulk work to what the table takes.
    pub async fn run<T>(
        &self,
        items: usize,
        batches: Vec<impl Future<Output = Result<Vec<T>>>>,
    ) -> Result<Vec<T>> {
        let admitted: Vec<_> = batches.into_iter().map(|batch| self.admit(items, batch)).collect();
        stream::iter(admitted).buffer_unordered(PARALLEL).try_concat().await
    }

    async fn admit<T>(&self, items: usize, batch: impl Future<Output = Result<T>>) -> Result<T> {
        let _place =
            if items > SMALL_CALL { Some(self.0.acquire().await.map_err(Error::unavailable)?) } else { None };
        batch.await
    }
}

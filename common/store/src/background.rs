//! Helpers for work that no request is waiting for.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::{Error, Result};

/// Repeats a step for as long as the store or queue is unavailable. The step must be safe to repeat.
pub async fn with_retries<T, F: Future<Output = Result<T>>>(step: impl FnMut() -> F) -> Result<T> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(20))
        .with_max_delay(Duration::from_secs(2))
        .with_jitter()
        .without_max_times();
    let report = |error: &Error, _| tracing::warn!(%error, "waiting for the store or the queue");
    step.retry(pauses).when(Error::is_transient).notify(report).await
}

/// Runs a computation over this many items, as [`compute_long`] does if they are many.
pub fn compute<T>(items: usize, work: impl FnOnce() -> T) -> T {
    // Handing tasks over costs about as much as the work on a few dozen items.
    if items < 32 { work() } else { compute_long(work) }
}

/// First hands this thread's other tasks to another thread, if the runtime has others.
pub fn compute_long<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}

//! Work that no message asks for. Every worker does it, and each step is safe to do twice.

use std::time::Duration;

use linkmill_engine::{Engine, Jobs};
use linkmill_store::Result;

use crate::metrics::WorkerMetrics;

/// It never returns.
pub async fn run(engine: &Engine, metrics: &WorkerMetrics) {
    let publish_stalled_jobs = async || {
        let oldest = engine.jobs().publish_stalled().await?;
        metrics.oldest_job_seconds.set(oldest.as_secs() as i64);
        Ok(())
    };
    let erasure_pause =
        (engine.settings().retention / 10).clamp(Duration::from_secs(1), Duration::from_mins(30));
    tokio::join!(
        every(Jobs::STALLED_AFTER, publish_stalled_jobs),
        every(erasure_pause, || erase_old_records(engine))
    );
}

async fn every<F: Future<Output = Result<()>>>(pause: Duration, step: impl Fn() -> F) {
    loop {
        if let Err(error) = step().await {
            tracing::warn!(%error, "a sweep failed, and will be tried again");
        }
        tokio::time::sleep(pause).await;
    }
}

async fn erase_old_records(engine: &Engine) -> Result<()> {
    let now = engine.clock().now();
    engine.jobs().erase_orphans().await?;
    linkmill_clicks::erase_old_marks(engine.db(), now).await?;
    let cutoff = now - engine.settings().retention;
    for workspace in engine.workspaces().all_names().await? {
        engine.jobs().erase_old(&workspace, cutoff).await?;
        engine.deliveries().erase_old(&workspace, cutoff).await?;
    }
    Ok(())
}

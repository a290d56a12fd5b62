//! Work that no message asks for. Every worker does it, and each step is safe to do twice.

use std::time::Duration;

use linkmill_engine::{Engine, Jobs};
use linkmill_store::Result;

use crate::metrics::WorkerMetrics;

/// It never returns.
pub async fn run(engine: &Engine, metrics: &WorkerMetrics) {
    let publish_stalled_jobs = async || match engine.jobs().publish_stalled().await {
        Ok(oldest) => {
            metrics.oldest_job_seconds.set(oldest.as_secs() as i64);
        }
        Err(error) => report("stalled jobs", Err(error)),
    };
    let erasure_pause =
        (engine.settings().retention / 10).clamp(Duration::from_secs(1), Duration::from_mins(30));
    tokio::join!(
        every(Jobs::STALLED_AFTER, publish_stalled_jobs),
        every(erasure_pause, || erase_old_records(engine))
    );
}

async fn every<F: Future<Output = ()>>(pause: Duration, step: impl Fn() -> F) {
    loop {
        step().await;
        tokio::time::sleep(pause).await;
    }
}

fn report(step: &str, result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, step, "a sweep failed, and will be tried again");
    }
}

/// A step that fails does not keep the later ones from running, or one damaged record could keep
/// every workspace's data past its retention.
async fn erase_old_records(engine: &Engine) {
    let now = engine.clock().now();
    report("orphan chunks", engine.jobs().erase_orphans().await);
    report("click marks", linkmill_clicks::erase_old_marks(engine.db(), now).await);
    let workspaces = match engine.workspaces().all_names().await {
        Ok(workspaces) => workspaces,
        Err(error) => return report("workspaces", Err(error)),
    };
    let cutoff = now - engine.settings().retention;
    for workspace in workspaces {
        report("old jobs", engine.jobs().erase_old(&workspace, cutoff).await);
        report("old deliveries", engine.deliveries().erase_old(&workspace, cutoff).await);
    }
}

//! Work that no message asks for. Every worker does it, and each step is safe to do twice.

use std::time::Duration;

use linkmill_engine::{Engine, Jobs, LeaseWatch, StallWatch};
use linkmill_store::Result;
use tokio::time::sleep;

use crate::metrics::WorkerMetrics;
use crate::unlisted;

const LOOK_AT_LEASES_EVERY: Duration = Duration::from_secs(30);

/// It never returns.
pub async fn run(engine: &Engine, metrics: &WorkerMetrics) {
    let stalled_jobs = async {
        let mut watch = StallWatch::default();
        loop {
            let oldest = engine.jobs().publish_stalled(&mut watch).await;
            report(
                "stalled jobs",
                oldest.map(|age| _ = metrics.oldest_job_seconds.set(age.as_secs() as i64)),
            );
            sleep(Jobs::STALLED_AFTER).await;
        }
    };
    let dead_leases = async {
        let mut watch = LeaseWatch::default();
        loop {
            report("backup leases", watch.end_dead_leases(engine.db()).await);
            sleep(LOOK_AT_LEASES_EVERY).await;
        }
    };
    let old_records = async {
        loop {
            erase_old_records(engine).await;
            sleep((engine.settings().retention / 10).clamp(Duration::from_secs(1), Duration::from_mins(30)))
                .await;
        }
    };
    tokio::join!(stalled_jobs, dead_leases, old_records, erase_twice_a_day(engine), purge(engine));
}

async fn erase_twice_a_day(engine: &Engine) {
    // After a long stop, the click batches that were in hand still need their marks.
    sleep(Duration::from_mins(5)).await;
    loop {
        report("sessions", engine.sessions().erase_expired().await);
        report("invitations", engine.invitations().erase_expired().await);
        report("click marks", engine.clicks().erase_old_marks().await);
        for workspace in engine.workspaces().all_names().await.unwrap_or_default() {
            report("old conversions", engine.conversions().erase_old(&workspace).await);
        }
        sleep(Duration::from_hours(12)).await;
    }
}

/// A purge rewrites the whole store, so the erasures of some hours share one.
async fn purge(engine: &Engine) {
    while engine.db().store().is_local() {
        let pause = match engine.recipients().purge_if_needed().await {
            Ok(true) => Duration::from_hours(6),
            Ok(false) => Duration::from_secs(5),
            Err(error) => {
                tracing::warn!(%error, "the store's files may still hold erased recipients; trying again in ten minutes");
                Duration::from_mins(10)
            }
        };
        sleep(pause).await;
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
    let workspaces = match engine.workspaces().all_names().await {
        Ok(workspaces) => workspaces,
        Err(error) => return report("workspaces", Err(error)),
    };
    let cutoff = now - engine.settings().retention;
    for workspace in workspaces {
        let old_jobs = async {
            // Once a job's rows are gone, nothing leads to its unlisted links.
            unlisted::list_all(engine, &workspace, cutoff).await?;
            engine.jobs().erase_old(&workspace, cutoff).await
        };
        report("old jobs", old_jobs.await);
        report("old deliveries", engine.deliveries().erase_old(&workspace, cutoff).await);
        report("click log", engine.clicks().fold_if_due(&workspace).await);
        report("old clicks", engine.clicks().erase_old(&workspace).await);
    }
}

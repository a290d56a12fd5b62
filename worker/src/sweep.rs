//! Work that no message asks for. Every worker does it, and each step is safe to do twice.

use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_model::Time;
use linkmill_model::job::Job;
use linkmill_store::Result;

use crate::Worker;

const STALLED_AFTER: Duration = Duration::from_secs(4);
const LOST_AFTER: Duration = Duration::from_mins(2);

/// The chunks whose messages may be missing: the gateway died before it published, or the queue
/// was emptied. A message too many costs a read.
fn chunks_to_publish(job: &Job, lane_is_empty: bool, now: Time) -> Vec<u32> {
    let idle = now.since(job.touched_at);
    // The wait doubles each time, so a job that is merely slow is published only a few times more.
    let is_lost = idle >= LOST_AFTER.max(job.touched_at.since(job.created_at));
    let is_stalled = lane_is_empty && idle >= STALLED_AFTER;
    if !is_lost && !is_stalled {
        return Vec::new();
    }
    (0..job.chunks).filter(|&chunk| job.needs(chunk) && (is_lost || !job.is_running(chunk))).collect()
}

async fn every<F: Future<Output = Result<()>>>(pause: Duration, step: impl Fn() -> F) {
    loop {
        if let Err(error) = step().await {
            tracing::warn!(%error, "a sweep failed, and will be tried again");
        }
        tokio::time::sleep(pause).await;
    }
}

impl Worker {
    pub(crate) async fn sweep(&self) {
        let tidy_pause = (self.retention / 10).clamp(Duration::from_secs(1), Duration::from_mins(30));
        tokio::join!(
            every(STALLED_AFTER, || self.publish_stalled_jobs()),
            every(tidy_pause, || self.erase_old_records())
        );
    }

    async fn publish_stalled_jobs(&self) -> Result<()> {
        let now = Time::now();
        let open = self.db.jobs().open(now - STALLED_AFTER, 1000).await?;
        let oldest = open.iter().map(|job| now.since(job.created_at)).max().unwrap_or_default();
        self.metrics.oldest_job_seconds.set(oldest.as_secs() as i64);
        for lane in Lane::ALL {
            let jobs: Vec<_> = open.iter().filter(|job| Lane::for_rows(job.total) == lane).collect();
            let lane_is_empty = !jobs.is_empty() && self.bus.queue().depth(lane).await? == 0;
            for job in jobs {
                let chunks = chunks_to_publish(job, lane_is_empty, now);
                if !chunks.is_empty() && self.db.jobs().touch(job).await? {
                    tracing::info!(job = %job.id, chunks = chunks.len(), "publishing a stalled job again");
                    self.bus.publish_chunks(job, chunks.into_iter()).await?;
                }
            }
        }
        Ok(())
    }

    async fn erase_old_records(&self) -> Result<()> {
        let now = Time::now();
        self.db.jobs().sweep_scraps(now).await?;
        self.db.clicks().sweep_marks(now).await?;
        for workspace in self.db.workspaces().names().await? {
            self.db.jobs().sweep_ended(&workspace, now - self.retention).await?;
            self.db.deliveries().sweep(&workspace, now - self.retention).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use linkmill_model::WorkspaceName;
    use linkmill_model::job::{JobId, Mode, Task};

    use super::*;

    #[test]
    fn a_running_chunk_is_published_again_only_after_ever_longer_waits() {
        let at = Time::from_seconds;
        let task = Task::Rows { mode: Mode::Create, columns: Vec::new() };
        let mut job = Job::new(JobId::bulk(), WorkspaceName::DEFAULT, task, 2, 2, at(0));
        job.start(0, at(600));
        assert!(chunks_to_publish(&job, true, at(601)).is_empty());
        assert_eq!(chunks_to_publish(&job, true, at(605)), [1]);
        assert!(chunks_to_publish(&job, false, at(1199)).is_empty());
        assert_eq!(chunks_to_publish(&job, false, at(1200)), [0, 1]);
    }
}

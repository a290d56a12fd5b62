//! Publishing a job again whose messages may be missing: its gateway died before it could publish
//! them, or the queue was emptied. A message too many costs only a read.

use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_model::Time;
use linkmill_model::job::Job;
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Error, Result};

use super::Jobs;

const LOST_AFTER: Duration = Duration::from_mins(2);
const JOBS_IN_A_SWEEP: usize = 1000;

impl Jobs<'_> {
    /// A job that has not moved for this long, although its lane is empty, has stalled.
    pub const STALLED_AFTER: Duration = Duration::from_secs(4);

    /// Tells the age of the oldest job that has not ended.
    pub async fn publish_stalled(self) -> Result<Duration> {
        let now = self.0.clock.now();
        let mut open = jobs::open(&self.0.db, now - Self::STALLED_AFTER, JOBS_IN_A_SWEEP).await?;
        open.retain(|job| !matches!(job, Err(Error::Newer(_))));
        let open: Vec<Job> = open.into_iter().collect::<Result<_>>()?;
        for lane in Lane::ALL {
            let in_lane: Vec<_> = open.iter().filter(|job| Lane::for_rows(job.total) == lane).collect();
            if !in_lane.is_empty() {
                let lane_is_empty = self.0.bus.queue().depth(lane).await? == 0;
                for job in in_lane {
                    self.publish_again(job, chunks_to_publish(job, lane_is_empty, now)).await?;
                }
            }
        }
        Ok(open.iter().map(|job| now.since(job.created_at)).max().unwrap_or_default())
    }

    async fn publish_again(self, stalled: &Job, chunks: Vec<u32>) -> Result<()> {
        if chunks.is_empty() {
            return Ok(());
        }
        // Every worker sweeps. Only the one that finds the job unchanged, and touches it, publishes.
        let touch = |job: &mut Job, now| (job == stalled).then(|| job.touched_at = now);
        if self.advance(&Actor::System, &stalled.workspace, stalled.id, touch).await?.is_some() {
            tracing::info!(job = %stalled.id, chunks = chunks.len(), "publishing a stalled job again");
            self.0.bus.publish_chunks(stalled, chunks.into_iter()).await?;
        }
        Ok(())
    }
}

fn chunks_to_publish(job: &Job, lane_is_empty: bool, now: Time) -> Vec<u32> {
    let idle = now.since(job.touched_at);
    // The wait doubles each time, so a job that is merely slow is published only a few times more.
    let is_lost = idle >= LOST_AFTER.max(job.touched_at.since(job.created_at));
    let is_stalled = lane_is_empty && idle >= Jobs::STALLED_AFTER;
    if !is_lost && !is_stalled {
        return Vec::new();
    }
    (0..job.chunks).filter(|&chunk| job.needs(chunk) && (is_lost || !job.is_running(chunk))).collect()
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
        let mut job = Job::new(JobId::from_bytes([0; 16]), WorkspaceName::DEFAULT, task, 2, 2, at(0));
        job.start(0, at(600));
        assert!(chunks_to_publish(&job, true, at(601)).is_empty());
        assert_eq!(chunks_to_publish(&job, true, at(605)), [1]);
        assert!(chunks_to_publish(&job, false, at(1199)).is_empty());
        assert_eq!(chunks_to_publish(&job, false, at(1200)), [0, 1]);
    }
}

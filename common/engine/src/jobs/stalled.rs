//! Publishing a job again whose messages may be missing: its gateway died before it could publish
//! them, or the queue was emptied. A message too many costs only a read.
//!
//! Clocks differ and step, so each worker goes by how long it has itself seen a job unchanged.

use std::collections::BTreeMap;
use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_model::Time;
use linkmill_model::job::{Job, JobId};
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Bus, Result, Transaction};
use tokio::time::Instant;

use super::Jobs;

const LOST_AFTER: Duration = Duration::from_mins(2);
const JOBS_IN_A_SWEEP: usize = 1000;

/// What a worker remembers of the open jobs, from one sweep to the next.
#[derive(Default)]
pub struct StallWatch(BTreeMap<JobId, Watched>);

struct Watched {
    job: Job,
    first_seen: Instant,
    unchanged_since: Instant,
}

impl StallWatch {
    fn see(&mut self, open: Vec<Job>, now: Instant) {
        let mut before = std::mem::take(&mut self.0);
        for job in open {
            let watched = match before.remove(&job.id) {
                Some(watched) if watched.job == job => watched,
                changed => {
                    Watched { job, first_seen: changed.map_or(now, |it| it.first_seen), unchanged_since: now }
                }
            };
            self.0.insert(watched.job.id, watched);
        }
    }
}

impl Watched {
    fn chunks_to_publish(&self, lane_is_empty: bool, now: Instant) -> Vec<u32> {
        let (job, idle) = (&self.job, now - self.unchanged_since);
        // The wait doubles each time, so a job that is merely slow is published only a few times more.
        let is_lost = idle >= LOST_AFTER.max(self.unchanged_since - self.first_seen);
        let is_restored = job.touched_at == Job::RESTORED;
        let needed = (0..job.chunks).filter(|&chunk| job.needs(chunk));
        if is_restored || (is_lost && lane_is_empty) {
            needed.collect()
        } else if is_lost {
            // It may only be waiting its turn, and all of it again would fill the queue. If its messages
            // are missing, busy workers take its chunks without them.
            needed.take(1).collect()
        } else if lane_is_empty && idle >= Jobs::STALLED_AFTER {
            job.unstarted_chunks().collect()
        } else {
            Vec::new()
        }
    }
}

impl Jobs<'_> {
    /// A job that has not moved for this long, although its lane is empty, has stalled.
    pub const STALLED_AFTER: Duration = Duration::from_secs(2);

    /// Tells the age of the oldest job that has not ended.
    pub async fn publish_stalled(self, watch: &mut StallWatch) -> Result<Duration> {
        let markers = jobs::open(&self.0.db, JobId::NARROW_SHARDS, JOBS_IN_A_SWEEP).await?;
        watch.see(jobs::read_open(&self.0.db, &markers).await?, Instant::now());
        let now = Instant::now();
        for lane in Lane::ALL {
            let in_lane: Vec<_> = watch.0.values().filter(|it| Bus::lane_of(&it.job) == lane).collect();
            if !in_lane.is_empty() {
                let lane_is_empty = self.0.bus.queue().depth(lane).await? == 0;
                for watched in in_lane {
                    self.publish_again(&watched.job, watched.chunks_to_publish(lane_is_empty, now)).await?;
                }
            }
        }
        let age = |watched: &Watched| self.0.clock.now().since(watched.job.created_at);
        Ok(watch.0.values().map(age).max().unwrap_or_default())
    }

    async fn publish_again(self, stalled: &Job, chunks: Vec<u32>) -> Result<()> {
        if chunks.is_empty() {
            return Ok(());
        }
        // Every worker sweeps. Only the one that finds the job unchanged, and touches it, publishes.
        let touch =
            |_: &Transaction, job: &mut Job, now: Time| (job == stalled).then(|| job.touched_at = now);
        if self.advance(&Actor::System, &stalled.workspace, stalled.id, touch).await?.is_some() {
            tracing::info!(job = %stalled.id, chunks = chunks.len(), "publishing a stalled job again");
            self.0.bus.publish_chunks(stalled, chunks.into_iter()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use linkmill_model::WorkspaceName;
    use linkmill_model::job::{Mode, Task};

    use super::*;

    #[test]
    fn a_running_chunk_is_published_again_only_after_ever_longer_waits_and_a_waiting_job_never_whole() {
        let (start, some_time) = (Instant::now(), Time::from_seconds(1));
        let at = |seconds| start + Duration::from_secs(seconds);
        let task = Task::Rows { mode: Mode::Create, columns: Vec::new() };
        let mut job = Job::new(JobId::from_bytes([0; 16]), WorkspaceName::DEFAULT, task, 3, 3, some_time);
        let mut watch = StallWatch::default();
        watch.see(vec![job.clone()], at(0));
        job.start(0, some_time);
        [600, 601].into_iter().for_each(|seconds| watch.see(vec![job.clone()], at(seconds)));

        let to_publish =
            |lane_is_empty, seconds| watch.0[&job.id].chunks_to_publish(lane_is_empty, at(seconds));
        assert!(to_publish(true, 601).is_empty());
        assert_eq!(to_publish(true, 1199), [1, 2]);
        assert_eq!(to_publish(true, 1200), [0, 1, 2]);
        assert!(to_publish(false, 1199).is_empty());
        assert_eq!(to_publish(false, 1200), [0]);
    }
}

//! Whether the queue can be reached, and how much waits in it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_store::{Bus, Error, Result};

const PROBE_EVERY: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Backlog {
    queue_is_up: AtomicBool,
    depths: [AtomicU64; Lane::ALL.len()],
}

impl Backlog {
    pub async fn watch(&self, bus: &Bus) {
        loop {
            let was_up = self.queue_is_up();
            if let Err(error) = self.probe(bus).await
                && was_up
            {
                tracing::warn!(%error, "the queue is down: redirects go on, and new jobs are refused");
            }
            tokio::time::sleep(PROBE_EVERY).await;
        }
    }

    pub fn queue_is_up(&self) -> bool {
        self.queue_is_up.load(Relaxed)
    }

    pub fn depth(&self, lane: Lane) -> u64 {
        self.depths[lane as usize].load(Relaxed)
    }

    /// The messages that wait in these lanes. It fails if the queue was down and still is.
    pub async fn in_lanes(&self, bus: &Bus, lanes: &[Lane]) -> Result<u64> {
        if !self.queue_is_up() {
            self.probe(bus).await?;
        }
        Ok(lanes.iter().map(|&lane| self.depth(lane)).sum())
    }

    async fn probe(&self, bus: &Bus) -> Result<()> {
        let read_depths = async {
            for lane in Lane::ALL {
                self.depths[lane as usize].store(bus.queue().depth(lane).await?, Relaxed);
            }
            Ok(())
        };
        let probed =
            tokio::time::timeout(PROBE_TIMEOUT, read_depths).await.map_err(Error::unavailable).flatten();
        self.queue_is_up.store(probed.is_ok(), Relaxed);
        probed
    }
}

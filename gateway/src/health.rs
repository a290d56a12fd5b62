//! Whether new work can be taken.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use linkmill_backend::Lane;
use linkmill_model::{Code, Problem};
use linkmill_store::{Error, Result};

use crate::app::App;

#[derive(Default)]
pub struct Health {
    queue_is_up: AtomicBool,
    depths: [AtomicU64; Lane::ALL.len()],
}

impl App {
    pub async fn watch_health(&self) {
        loop {
            let was_up = self.queue_is_up();
            if let Err(error) = self.probe_queue().await
                && was_up
            {
                tracing::warn!(%error, "the queue is down: redirects go on, and new jobs are refused");
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub fn queue_is_up(&self) -> bool {
        self.health.queue_is_up.load(Relaxed)
    }

    async fn probe_queue(&self) -> Result<()> {
        let probe = async {
            for lane in Lane::ALL {
                let depth = self.bus.queue().depth(lane).await?;
                self.health.depths[lane as usize].store(depth, Relaxed);
                self.metrics.queue_depth.get_or_create(&[("lane", lane.name().into())]).set(depth as i64);
            }
            Ok(())
        };
        let probed =
            tokio::time::timeout(Duration::from_secs(2), probe).await.map_err(Error::unavailable).flatten();
        self.health.queue_is_up.store(probed.is_ok(), Relaxed);
        probed
    }

    /// Refuses a job that could not be stored, or would join too long a queue in these lanes.
    pub async fn check_capacity(&self, lanes: &[Lane]) -> Result<(), Problem> {
        if !self.queue_is_up() {
            self.probe_queue().await?;
        }
        let backlog: u64 = lanes.iter().map(|&lane| self.health.depths[lane as usize].load(Relaxed)).sum();
        if backlog >= self.settings.max_backlog {
            return Err(Code::Overloaded.because("the queue is full: try again when workers have caught up"));
        }
        self.db
            .check_room()
            .map_err(|error| Code::Overloaded.because(format!("no new job can be stored: {error}")))
    }
}

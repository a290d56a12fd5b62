use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const CHECKS_IN_A_TIMEOUT: u32 = 4;
/// How long a connection may stay idle while there is hardly room for new ones.
const IDLE_IN_A_CROWD: Duration = Duration::from_secs(2);

/// Tells a client that has stalled from one that waits for the server. It is cheaper than hyper's
/// own timeout, which sets a timer for every request.
#[derive(Default)]
pub struct Liveness {
    has_moved: AtomicBool,
    waits_for_server: AtomicBool,
    /// Whether an answer is on its way out.
    pub is_answering: AtomicBool,
}

impl Liveness {
    /// Notes that something has happened, and whether the next step is up to the server.
    pub fn note(&self, waits_for_server: bool) {
        self.has_moved.store(true, Relaxed);
        self.waits_for_server.store(waits_for_server, Relaxed);
    }

    pub async fn until_stalled(&self, timeout: Duration, is_crowded: impl Fn() -> bool) {
        let (step, mut quiet) = (IDLE_IN_A_CROWD.min(timeout / CHECKS_IN_A_TIMEOUT), Duration::ZERO);
        while quiet < timeout {
            tokio::time::sleep(step).await;
            let is_alive = self.has_moved.swap(false, Relaxed) || self.waits_for_server.load(Relaxed);
            quiet = if is_alive { Duration::ZERO } else { quiet + step };
            if quiet >= IDLE_IN_A_CROWD && !self.is_answering.load(Relaxed) && is_crowded() {
                return;
            }
        }
    }
}

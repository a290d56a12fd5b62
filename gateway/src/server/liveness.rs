use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const CHECKS_IN_A_TIMEOUT: u32 = 4;

/// Tells a client that has stalled from one that waits for the server. It is cheaper than hyper's
/// own timeout, which sets a timer for every request.
#[derive(Default)]
pub struct Liveness {
    has_moved: AtomicBool,
    waits_for_server: AtomicBool,
}

impl Liveness {
    /// Notes that something has happened, and whether the next step is up to the server.
    pub fn note(&self, waits_for_server: bool) {
        self.has_moved.store(true, Relaxed);
        self.waits_for_server.store(waits_for_server, Relaxed);
    }

    pub async fn until_stalled(&self, timeout: Duration) {
        let mut quiet_checks = 0;
        while quiet_checks < CHECKS_IN_A_TIMEOUT {
            tokio::time::sleep(timeout / CHECKS_IN_A_TIMEOUT).await;
            let is_alive = self.has_moved.swap(false, Relaxed) || self.waits_for_server.load(Relaxed);
            quiet_checks = if is_alive { 0 } else { quiet_checks + 1 };
        }
    }
}

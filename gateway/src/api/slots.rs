//! Work that takes a thread or much memory waits briefly for a slot, and is then refused.

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::{Code, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const WAIT: Duration = Duration::from_secs(1);

pub struct Slots {
    uploads: Arc<Semaphore>,
    /// Each can hold a few hundred megabytes of strings.
    spreadsheets: Arc<Semaphore>,
    downloads: Arc<Semaphore>,
    /// argon2 takes 19 MiB and a core.
    passwords: Arc<Semaphore>,
}

impl Default for Slots {
    fn default() -> Self {
        let slots = |count| Arc::new(Semaphore::new(count));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            uploads: slots(32),
            spreadsheets: slots(2),
            downloads: slots(32),
            passwords: slots(cores.div_ceil(2)),
        }
    }
}

async fn take(slots: &Arc<Semaphore>, wait: Duration, what: &str) -> Result<OwnedSemaphorePermit, Problem> {
    let slot = tokio::time::timeout(wait, Arc::clone(slots).acquire_owned()).await;
    slot.ok()
        .and_then(Result::ok)
        .ok_or_else(|| Code::Overloaded.because(format!("too many {what} are under way")))
}

impl Slots {
    pub async fn upload(&self, is_spreadsheet: bool) -> Result<OwnedSemaphorePermit, Problem> {
        take(if is_spreadsheet { &self.spreadsheets } else { &self.uploads }, WAIT, "uploads").await
    }

    pub async fn download(&self) -> Result<OwnedSemaphorePermit, Problem> {
        take(&self.downloads, WAIT, "downloads").await
    }

    pub async fn password(&self) -> Result<OwnedSemaphorePermit, Problem> {
        take(&self.passwords, 5 * WAIT, "password checks").await
    }
}

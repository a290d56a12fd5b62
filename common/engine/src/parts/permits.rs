//! Work that takes a thread or much memory waits briefly for a permit, and is then refused.

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::{Code, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const WAIT: Duration = Duration::from_secs(1);

/// Dropping it lets the next one begin.
pub type Permit = OwnedSemaphorePermit;

pub struct Permits {
    uploads: Arc<Semaphore>,
    /// Each can hold a few hundred megabytes of strings.
    workbooks: Arc<Semaphore>,
    downloads: Arc<Semaphore>,
    /// argon2 takes 19 MiB and a core.
    passwords: Arc<Semaphore>,
}

impl Default for Permits {
    fn default() -> Self {
        let up_to = |count| Arc::new(Semaphore::new(count));
        let cores = crate::threads::cores();
        Self {
            uploads: up_to(32),
            workbooks: up_to(2),
            downloads: up_to(32),
            passwords: up_to(cores.div_ceil(2)),
        }
    }
}

async fn take(permits: &Arc<Semaphore>, wait: Duration, what: &str) -> Result<Permit, Problem> {
    match tokio::time::timeout(wait, Arc::clone(permits).acquire_owned()).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Code::Overloaded.because(format!("too many {what} are under way"))),
    }
}

impl Permits {
    pub async fn upload(&self, is_workbook: bool) -> Result<Permit, Problem> {
        take(if is_workbook { &self.workbooks } else { &self.uploads }, WAIT, "uploads").await
    }

    pub async fn download(&self) -> Result<Permit, Problem> {
        take(&self.downloads, WAIT, "downloads").await
    }

    pub async fn password(&self) -> Result<Permit, Problem> {
        take(&self.passwords, 5 * WAIT, "password checks").await
    }
}

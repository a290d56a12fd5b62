//! Work that takes a thread or much memory waits for its share, and is refused if none comes free.

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::{Code, Problem, WorkspaceName};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::pool::{Pool, Share};
use crate::memory::MemoryBudget;

/// For what a client can hold for long, so that waiting seldom helps.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// For what is mostly held only while the server works.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// For what takes the server itself some seconds.
const WAIT_FOR_HEAVY_WORK: Duration = Duration::from_mins(1);
/// A report keeps the cores busy, and has about 5 bytes in memory for each link. With so few, a workspace's take turns.
const REPORTS: u64 = 3;
const BACKUPS: usize = 8;

/// Dropping it lets the next one begin.
pub type Permit = OwnedSemaphorePermit;

pub struct Permits {
    uploads: Arc<Pool>,
    downloads: Arc<Pool>,
    reports: Arc<Pool>,
    /// These two are of bytes.
    workbooks: Arc<Pool>,
    bodies: Arc<Pool>,
    /// They are the operator's, so no workspace can be in their way.
    backups: Arc<Semaphore>,
    /// argon2 takes 19 MiB and a core.
    passwords: Arc<Semaphore>,
}

fn share_is_used(what: &str) -> Problem {
    Code::Overloaded.because(format!("this workspace has as many {what} under way as its share allows"))
}

async fn take(permits: &Arc<Semaphore>, wait: Duration, what: &str) -> Result<Permit, Problem> {
    let permit = tokio::time::timeout(wait, Arc::clone(permits).acquire_owned()).await;
    permit
        .ok()
        .and_then(Result::ok)
        .ok_or_else(|| Code::Overloaded.because(format!("too many {what} are under way")))
}

impl Permits {
    pub fn new(memory: MemoryBudget, cores: usize) -> Self {
        Self {
            uploads: Pool::new(memory.transfers()),
            downloads: Pool::new(memory.transfers()),
            reports: Pool::new(REPORTS),
            workbooks: Pool::new(memory.workbooks()),
            bodies: Pool::new(memory.bodies()),
            backups: Arc::new(Semaphore::new(BACKUPS)),
            passwords: Arc::new(Semaphore::new(cores.div_ceil(2))),
        }
    }

    /// A workbook counts as several, since all of it goes into a temporary file.
    pub async fn upload(&self, workspace: &WorkspaceName, is_workbook: bool) -> Result<Share, Problem> {
        let places = if is_workbook { self.uploads.capacity / 4 } else { 1 };
        self.uploads.take(workspace, places, SHORT_WAIT).await.ok_or_else(|| share_is_used("uploads"))
    }

    pub async fn download(&self, workspace: &WorkspaceName) -> Result<Share, Problem> {
        self.downloads.take(workspace, 1, SHORT_WAIT).await.ok_or_else(|| share_is_used("downloads"))
    }

    pub async fn report(&self, workspace: &WorkspaceName) -> Result<Share, Problem> {
        self.reports.take(workspace, 1, WAIT_FOR_HEAVY_WORK).await.ok_or_else(|| share_is_used("reports"))
    }

    pub async fn workbook(&self, workspace: &WorkspaceName, bytes: u64) -> Result<Share, Problem> {
        if bytes > self.workbooks.capacity {
            return Err(Code::BodyTooLarge.because(format!(
                "the workbook needs {} MiB of memory, and LINKMILL_MEMORY_MB leaves {} for that: save the sheet as CSV",
                bytes.div_ceil(1 << 20),
                self.workbooks.capacity >> 20
            )));
        }
        self.workbooks
            .take(workspace, bytes, WAIT_FOR_HEAVY_WORK)
            .await
            .ok_or_else(|| share_is_used("uploads"))
    }

    pub async fn body(&self, workspace: &WorkspaceName, bytes: usize) -> Result<Share, Problem> {
        let bytes = (bytes as u64).min(self.bodies.capacity / 2);
        self.bodies
            .take(workspace, bytes, LONG_WAIT)
            .await
            .ok_or_else(|| share_is_used("large requests and answers"))
    }

    pub async fn backup(&self) -> Result<Permit, Problem> {
        take(&self.backups, SHORT_WAIT, "backups").await
    }

    pub async fn password(&self) -> Result<Permit, Problem> {
        take(&self.passwords, LONG_WAIT, "password checks").await
    }
}

//! What this machine allows a process: memory, and open files.

use linkmill_engine::MemoryBudget;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub const LEAST_MEMORY_MB: u32 = 128;

/// Half of what the machine or the process's cgroup has, and no more than is usual.
pub fn usual_memory() -> MemoryBudget {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    let allowed_by =
        |system: System| system.cgroup_limits().map_or(system.total_memory(), |cgroup| cgroup.total_memory);
    let allowed = system.map_or(u64::MAX, allowed_by);
    MemoryBudget((allowed / 2).clamp(u64::from(LEAST_MEMORY_MB) << 20, MemoryBudget::USUAL.0))
}

/// How the limit on open files is divided. Without a file, the embedded store fails, so clients never get them all.
#[derive(Clone, Copy)]
pub struct OpenFiles {
    /// The embedded store's files, or the connections to DynamoDB.
    pub store: usize,
    pub webhooks: usize,
    pub refusals: usize,
    pub connections: usize,
}

impl OpenFiles {
    /// Raises the limit as far as the process may.
    pub fn of_this_process() -> Self {
        Self::within(rlimit::increase_nofile_limit(u64::MAX).map_or(1024, |limit| limit as usize))
    }

    fn within(limit: usize) -> Self {
        let (store, webhooks, refusals) =
            ((limit / 4).clamp(10, 900), (limit / 16).clamp(8, 2048), (limit / 32).min(500));
        // Temporary files, the files that the store is writing, and idle connections to other servers.
        let spare = (limit / 4).min(4096);
        Self {
            store,
            webhooks,
            refusals,
            connections: limit.saturating_sub(store + webhooks + refusals + spare).max(1),
        }
    }
}

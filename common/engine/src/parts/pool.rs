//! Something of which there is only so much, shared between workspaces.
//!
//! A workspace gets half of what the others leave, so however much one asks for, the next finds some left.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use linkmill_model::WorkspaceName;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub struct Pool {
    pub capacity: u64,
    held: Mutex<HashMap<WorkspaceName, u64>>,
    freed: Notify,
}

/// Dropping it gives it back.
pub struct Share {
    pool: Arc<Pool>,
    workspace: WorkspaceName,
    amount: u64,
}

impl Pool {
    pub fn new(capacity: u64) -> Arc<Self> {
        Arc::new(Self { capacity, held: Mutex::default(), freed: Notify::new() })
    }

    /// `None` if it has not come free within that time.
    pub async fn take(
        self: &Arc<Self>,
        workspace: &WorkspaceName,
        amount: u64,
        wait: Duration,
    ) -> Option<Share> {
        let take = async {
            loop {
                let freed = self.freed.notified();
                if let Some(share) = self.take_now(workspace, amount) {
                    return share;
                }
                freed.await;
            }
        };
        tokio::time::timeout(wait, take).await.ok()
    }

    fn take_now(self: &Arc<Self>, workspace: &WorkspaceName, amount: u64) -> Option<Share> {
        let mut held = self.held.lock();
        let own = held.get(workspace).copied().unwrap_or(0);
        let left_by_others = self.capacity - (held.values().sum::<u64>() - own);
        // A workspace that has nothing yet may take more than half, or it could never do a large thing.
        if own + amount > if own == 0 { left_by_others } else { left_by_others / 2 } {
            return None;
        }
        held.insert(workspace.clone(), own + amount);
        Some(Share { pool: Arc::clone(self), workspace: workspace.clone(), amount })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut held = self.pool.held.lock();
        match held.get_mut(&self.workspace) {
            Some(own) if *own > self.amount => *own -= self.amount,
            _ => drop(held.remove(&self.workspace)),
        }
        self.pool.freed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_workspace_leaves_half_for_the_next_and_gives_back_what_it_took() {
        let pool = Pool::new(64);
        let take_all = |name| {
            let workspace = WorkspaceName::parse(name).unwrap();
            Vec::from_iter(std::iter::from_fn(|| pool.take_now(&workspace, 1)))
        };
        let shares = ["a", "b", "c", "d", "e", "f", "g", "h"].map(take_all);
        assert_eq!(shares.each_ref().map(Vec::len), [32, 16, 8, 4, 2, 1, 1, 0]);
        drop(shares);
        assert!(pool.take_now(&WorkspaceName::DEFAULT, 65).is_none());
        assert!(pool.take_now(&WorkspaceName::DEFAULT, 64).is_some());
    }
}

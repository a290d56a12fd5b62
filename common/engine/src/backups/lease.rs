//! While a backup holds a lease, clicks are not moved between records, where it could miss them.

use std::collections::BTreeMap;
use std::time::Duration;

use linkmill_store::records::BackupLeases;
use linkmill_store::repo::backup_leases;
use linkmill_store::{Db, Error, Result, keys, with_retries};
use tokio::time::Instant;

const RENEW_AFTER: Duration = Duration::from_mins(1);
const DEAD_AFTER: Duration = Duration::from_mins(5);

/// Each backup has its own.
pub struct Lease {
    db: Db,
    id: u64,
    renewed_at: Instant,
}

/// When a worker first saw each lease as it is now, by its id and its count of renewals. Going by
/// that, and not by a time in the lease, holds however clocks differ.
#[derive(Default)]
pub struct LeaseWatch(BTreeMap<(u64, u64), Instant>);

impl Lease {
    pub async fn take(db: &Db) -> Result<Self> {
        let id = fastrand::u64(..);
        backup_leases::change(db, |leases| leases.0.insert(id, 0)).await?;
        Ok(Self { db: db.clone(), id, renewed_at: Instant::now() })
    }

    pub async fn renew_if_due(&mut self) -> Result<()> {
        if self.renewed_at.elapsed() > RENEW_AFTER { self.renew().await } else { Ok(()) }
    }

    /// It fails if the lease has been lost, since the backup may then lack clicks.
    pub async fn renew(&mut self) -> Result<()> {
        let renew = |leases: &mut BackupLeases| leases.0.get_mut(&self.id).map(|renewals| *renewals += 1);
        let renewed = with_retries(|| backup_leases::change(&self.db, renew)).await?;
        self.renewed_at = Instant::now();
        renewed.ok_or_else(|| Error::unavailable("the backup stalled for so long that it may lack clicks"))
    }

    /// If this fails, a sweep will do it.
    pub async fn give_back(self) {
        let _ = backup_leases::change(&self.db, |leases| leases.0.remove(&self.id)).await;
    }
}

impl LeaseWatch {
    /// Ends the leases of backups whose gateway has died.
    pub async fn end_dead_leases(&mut self, db: &Db) -> Result<()> {
        let leases = db.get(&keys::backup_leases()).await?.unwrap_or_default();
        let first_seen = |lease| (lease, self.0.get(&lease).copied().unwrap_or_else(Instant::now));
        self.0 = leases.0.into_iter().map(first_seen).collect();
        let is_dead = |lease| self.0.get(&lease).is_some_and(|since| since.elapsed() > DEAD_AFTER);
        if self.0.keys().any(|lease| is_dead(*lease)) {
            backup_leases::change(db, |leases| leases.0.retain(|id, renewals| !is_dead((*id, *renewals))))
                .await?;
        }
        Ok(())
    }
}

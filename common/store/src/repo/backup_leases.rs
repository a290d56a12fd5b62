//! A backup of a table reads one record after another, so it would miss clicks that move between
//! two. While a backup holds a lease, they do not move.

use crate::records::BackupLeases;
use crate::{Actor, Db, Result, Transaction, keys};

/// Whether no backup is being written. It saves work, and only [`require_none`] is sure.
pub async fn are_none(tx: &Transaction) -> Result<bool> {
    Ok(tx.get(&keys::backup_leases()).await?.is_none())
}

/// The same, and the transaction commits only if that is still so.
pub async fn require_none(tx: &Transaction) -> Result<bool> {
    let are_none = are_none(tx).await?;
    if are_none {
        tx.check(&keys::backup_leases());
    }
    Ok(are_none)
}

pub async fn change<T>(db: &Db, change: impl Fn(&mut BackupLeases) -> T) -> Result<T> {
    db.transact(&Actor::System, async |tx| {
        let mut leases = tx.get(&keys::backup_leases()).await?.unwrap_or_default();
        let answer = change(&mut leases);
        if leases.0.is_empty() {
            tx.delete(&keys::backup_leases());
        } else {
            tx.put(&keys::backup_leases(), &leases);
        }
        Ok(answer)
    })
    .await
}

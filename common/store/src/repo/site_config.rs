//! The entries of the site's configuration, with a version that tells processes when to read them again.
//!
//! A reader can see a new version before the entry that was committed with it, and a range cannot be
//! read serializably. So the version names its entry, and readers wait for that one. The next writer
//! waits for it too, so no earlier entry can still be late.

use linkmill_backend::Consistency;
use linkmill_model::ConfigEntry;

use crate::records::ConfigVersion;
use crate::{Db, RecordKey, Result, Scan, Transaction, keys};

/// Writes an entry, or with `None` deletes it. Gives the new version's number.
pub async fn set(tx: &Transaction, key: &RecordKey<ConfigEntry>, entry: Option<ConfigEntry>) -> Result<u64> {
    match entry {
        Some(entry) => tx.put(key, &entry),
        None => tx.delete(key),
    }
    let last = tx.get(&keys::config_version()).await?.unwrap_or_default();
    wait_for_entry_of(tx.db(), &last).await?;
    let number = last.number + 1;
    tx.put(&keys::config_version(), &ConfigVersion { number, last_changed: Some(key.item.sort().to_vec()) });
    Ok(number)
}

pub async fn version(db: &Db, consistency: Consistency) -> Result<ConfigVersion> {
    Ok(db.get_with(&keys::config_version(), consistency).await?.unwrap_or_default())
}

/// They have every change up to this version, and perhaps later ones.
pub async fn entries(db: &Db, version: &ConfigVersion) -> Result<Vec<ConfigEntry>> {
    wait_for_entry_of(db, version).await?;
    Scan::ascending(db, keys::config_entries()).all().await
}

async fn wait_for_entry_of(db: &Db, version: &ConfigVersion) -> Result<()> {
    let [partition] = keys::config_entries();
    let entry = Vec::from_iter(version.last_changed.iter().map(|sort| partition.item.with_sort(sort)));
    db.read(&entry, Consistency::Serializable).await.map(drop)
}

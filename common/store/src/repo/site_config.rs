//! The entries of the site's configuration, with a version that tells processes when to read them again.

use linkmill_model::ConfigEntry;

use crate::{RecordKey, Result, Transaction, keys};

/// Writes an entry, or with `None` deletes it.
pub async fn set(tx: &Transaction, key: &RecordKey<ConfigEntry>, entry: Option<ConfigEntry>) -> Result<()> {
    match entry {
        Some(entry) => tx.put(key, &entry),
        None => tx.delete(key),
    }
    let version = tx.get(&keys::config_version()).await?.unwrap_or(0);
    tx.put(&keys::config_version(), &(version + 1));
    Ok(())
}

//! The change log, which tells gateways which of their cached links are out of date.
//!
//! Each shard is a counter and a ring of entries. An entry is committed with its edit and with the
//! counter, so a reader that has seen a count has missed nothing below it. It may see the count
//! before the entry and the edit, though, and has to read those serializably to be sure of them.

use linkmill_backend::Consistency;
use linkmill_model::LinkId;

use crate::db::decode;
use crate::records::{ChangeEntry, ConfigVersion, LogPosition};
use crate::{Db, Error, Result, Transaction, keys};

const SHARDS: usize = LogPosition::SHARDS;
/// What [`append`] adds to a commit: the counter and the entry.
pub const CHANGES_IN_AN_APPEND: usize = 2;

pub enum Changed {
    Links(Vec<LinkId>),
    /// The entries are gone or cannot be read, so any link may have changed.
    Anything,
}

/// Records that the transaction changes these links. Call it last, since it takes a shard's lock.
pub async fn append(tx: &Transaction, links: Vec<LinkId>) -> Result<()> {
    if links.is_empty() {
        return Ok(());
    }
    let shard = tx.db().next_shard(SHARDS);
    let count_key = keys::change_count(shard);
    tx.lock(&count_key).await;
    let number = tx.get(&count_key).await?.unwrap_or(0);
    tx.put(&count_key, &(number + 1));
    tx.put(&keys::change_entry(shard, number), &ChangeEntry { number, links });
    Ok(())
}

/// The end of the log, and the version of the site's configuration. One read gives both.
pub async fn end(db: &Db) -> Result<(LogPosition, ConfigVersion)> {
    let counters = (0..SHARDS).map(|shard| keys::change_count(shard).item);
    let mut found = db.get_bytes(&Vec::from_iter(counters.chain([keys::config_version().item]))).await?;
    let version = decode(found.pop().flatten().as_ref())?.unwrap_or_default();
    let mut position = LogPosition::default();
    for (count, bytes) in position.0.iter_mut().zip(found) {
        *count = decode(bytes.as_ref())?.unwrap_or(0);
    }
    Ok((position, version))
}

pub async fn between(db: &Db, from: &LogPosition, to: &LogPosition) -> Result<Changed> {
    match links_between(db, from, to).await {
        Ok(Some(links)) => Ok(Changed::Links(links)),
        Ok(None) | Err(Error::Newer(_)) => Ok(Changed::Anything),
        Err(error) => Err(error),
    }
}

/// `None` if an entry is gone.
async fn links_between(db: &Db, from: &LogPosition, to: &LogPosition) -> Result<Option<Vec<LinkId>>> {
    let mut wanted = Vec::new();
    for (shard, (&first, &end)) in from.0.iter().zip(&to.0).enumerate() {
        if end.saturating_sub(first) > keys::CHANGES_KEPT {
            return Ok(None);
        }
        wanted.extend((first..end).map(|number| (shard, number)));
    }
    let entry_keys = wanted.iter().map(|&(shard, number)| keys::change_entry(shard, number)).collect();
    let mut links = Vec::new();
    for (mut entry, (shard, number)) in db.get_many(entry_keys).await?.into_iter().zip(wanted) {
        if entry.as_ref().is_none_or(|entry| entry.number < number) {
            entry = db.get_with(&keys::change_entry(shard, number), Consistency::Serializable).await?;
        }
        let Some(entry) = entry.filter(|entry| entry.number == number) else { return Ok(None) };
        links.extend(entry.links);
    }
    Ok(Some(links))
}

//! The change log, which tells gateways which of their cached links are out of date.
//!
//! Each shard is a counter and a ring of entries. An entry is committed with its edit and with the
//! counter, so a reader that has seen a count has missed nothing below it.

use linkmill_model::LinkId;

use crate::records::{ChangeEntry, LogPosition};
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
pub async fn end(db: &Db) -> Result<(LogPosition, u64)> {
    let counters = (0..SHARDS).map(keys::change_count).chain([keys::config_version()]).collect();
    let counts = db.get_many(counters).await?;
    let count = |index: usize| counts.get(index).copied().flatten().unwrap_or(0);
    Ok((LogPosition(std::array::from_fn(count)), count(SHARDS)))
}

pub async fn between(db: &Db, from: &LogPosition, to: &LogPosition) -> Result<Changed> {
    let mut wanted = Vec::new();
    for (shard, (&first, &end)) in from.0.iter().zip(&to.0).enumerate() {
        if end.saturating_sub(first) > keys::CHANGES_KEPT {
            return Ok(Changed::Anything);
        }
        wanted.extend((first..end).map(|number| (shard, number)));
    }
    let entry_keys = wanted.iter().map(|&(shard, number)| keys::change_entry(shard, number)).collect();
    let entries = match db.get_many(entry_keys).await {
        Err(Error::Newer(_)) => return Ok(Changed::Anything),
        entries => entries?,
    };
    let mut links = Vec::new();
    for ((_, number), entry) in wanted.into_iter().zip(entries) {
        match entry {
            Some(entry) if entry.number == number => links.extend(entry.links),
            _ => return Ok(Changed::Anything),
        }
    }
    Ok(Changed::Links(links))
}

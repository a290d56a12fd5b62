//! The change log, which tells gateways which of their cached links are out of date.
//!
//! Each shard is a counter and a ring of entries. An entry is committed with its edit and with the
//! counter, so a reader that has seen a count has missed nothing below it.

use std::sync::atomic::{AtomicUsize, Ordering};

use linkmill_model::LinkId;
use serde::{Deserialize, Serialize};

use super::{Changes, directory};
use crate::Result;
use crate::codec::records;
use crate::db::Slot;
use crate::transaction::Transaction;
use linkmill_backend::RecordKind;

const RING: u64 = 1024;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub number: u64,
    pub links: Vec<LinkId>,
}

records! { Entry: "change log entry", }

pub(crate) fn count_slot(shard: usize) -> Slot<u64> {
    Slot::new(RecordKind::ChangeLog, &[&[shard as u8]], &[])
}

pub(crate) fn entry_slot(shard: usize, number: u64) -> Slot<Entry> {
    Slot::new(RecordKind::ChangeLog, &[&[shard as u8]], &[&((number % RING) as u16).to_be_bytes()])
}

/// How many entries each shard has had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogPosition(pub(crate) [u64; Log::SHARDS]);

pub enum Changed {
    Links(Vec<LinkId>),
    /// The ring has gone round since: any link may have changed.
    Anything,
}

pub(crate) struct Log;

impl Log {
    pub const SHARDS: usize = 8;

    /// Commits the transaction together with the news that these links have changed.
    pub async fn commit(tx: &mut Transaction<'_>, links: Vec<LinkId>) -> Result<bool> {
        static NEXT_SHARD: AtomicUsize = AtomicUsize::new(0);
        if links.is_empty() {
            return tx.commit().await;
        }
        let shard = NEXT_SHARD.fetch_add(1, Ordering::Relaxed) % Self::SHARDS;
        let _turn = tx.db.turn(&count_slot(shard)).await;
        let number = tx.get(&count_slot(shard)).await?.unwrap_or(0);
        tx.put(&count_slot(shard), &(number + 1));
        tx.put(&entry_slot(shard, number), &Entry { number, links });
        tx.commit().await
    }
}

impl LogPosition {
    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| *own >= other)
    }

    pub(crate) fn furthest(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|shard| self.0[shard].max(other.0[shard])))
    }
}

impl Changes<'_> {
    /// The end of the log, and the directory's version.
    pub async fn position(self) -> Result<(LogPosition, u64)> {
        let slots = (0..Log::SHARDS).map(count_slot).chain([directory::version_slot()]).collect();
        let counts = self.0.get_many(slots).await?;
        let count = |index: usize| counts.get(index).copied().flatten().unwrap_or(0);
        Ok((LogPosition(std::array::from_fn(count)), count(Log::SHARDS)))
    }

    pub async fn between(self, from: &LogPosition, to: &LogPosition) -> Result<Changed> {
        let unseen = |shard: usize| from.0[shard]..to.0[shard];
        if (0..Log::SHARDS).any(|shard| unseen(shard).count() as u64 > RING) {
            return Ok(Changed::Anything);
        }
        let wanted: Vec<_> =
            (0..Log::SHARDS).flat_map(|shard| unseen(shard).map(move |number| (shard, number))).collect();
        let entries = self
            .0
            .get_many(wanted.iter().map(|&(shard, number)| entry_slot(shard, number)).collect())
            .await?;
        let mut links = Vec::new();
        for ((_, number), entry) in wanted.into_iter().zip(entries) {
            match entry {
                Some(entry) if entry.number == number => links.extend(entry.links),
                _ => return Ok(Changed::Anything),
            }
        }
        Ok(Changed::Links(links))
    }
}

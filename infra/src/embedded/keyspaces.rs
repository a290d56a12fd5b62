//! Kinds of record are grouped into fjall keyspaces by how they are written and read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use bytes::Bytes;
use fjall::compaction::Leveled;
use fjall::config::{CompressionPolicy, HashRatioPolicy, PartitioningPolicy, PinningPolicy};
use fjall::{
    CompressionType, Database, Keyspace, KeyspaceCreateOptions, KvSeparationOptions, Readable, Snapshot,
};
use linkmill_backend::{Error, ItemKey, RecordKind, Result};

use super::recent_reads::RecentReads;

const MIB: u64 = 1 << 20;

pub struct Keyspaces {
    pub database: Database,
    pub recent_reads: RecentReads,
    /// What readers see. The writer renews it between batches, because a snapshot that is taken
    /// during a batch can show half of it.
    pub committed: ArcSwap<Snapshot>,
    dir: PathBuf,
    /// Random keys, nearly all of which are looked for, in vain, before they are written.
    links: Keyspace,
    /// Large values that are written once and erased together.
    pub chunks: Keyspace,
    /// Records that live for moments. Kept apart, their tombstones are soon compacted away.
    short_lived: Keyspace,
    records: Keyspace,
}

impl Keyspaces {
    pub fn open(dir: &Path, cache_bytes: u64) -> fjall::Result<Self> {
        let database = Database::builder(dir)
            .cache_size(cache_bytes)
            // The journal is replayed at start, so it gets the smallest size that fjall allows.
            .max_journaling_size(64 * MIB)
            // The large values are compressed already.
            .journal_compression(CompressionType::None)
            // Even a small machine gets five, since fjall's flush spins while every other thread is
            // compacting.
            .worker_threads(5)
            .open()?;
        let sized = |memtable| KeyspaceCreateOptions::default().max_memtable_size(memtable * MIB);
        let links = sized(32)
            // Random keys overlap everything, so each merge rewrites a whole level: merge seldom.
            .compaction_strategy(Arc::new(Leveled::default().with_l0_threshold(10)))
            // Filters and indexes stay in memory, at about 3 bytes for each link.
            .index_block_pinning_policy(PinningPolicy::all(true))
            .index_block_partitioning_policy(PartitioningPolicy::all(false))
            .filter_block_pinning_policy(PinningPolicy::all(true))
            .filter_block_partitioning_policy(PartitioningPolicy::all(false))
            .data_block_hash_ratio_policy(HashRatioPolicy::all(1.5))
            .data_block_compression_policy(CompressionPolicy::all(CompressionType::Lz4));
        let blobs = KvSeparationOptions::default().compression(CompressionType::None);
        Ok(Self {
            links: database.keyspace("links", || links)?,
            chunks: database.keyspace("chunks", || sized(16).with_kv_separation(Some(blobs)))?,
            // The keyspace has this name on disk since store format 1.
            short_lived: database.keyspace("passing", || sized(4))?,
            records: database.keyspace("records", || sized(16))?,
            recent_reads: RecentReads::default(),
            committed: ArcSwap::from_pointee(database.snapshot()),
            dir: dir.to_owned(),
            database,
        })
    }

    /// Only the writer may call this.
    pub fn renew_snapshot(&self) {
        self.committed.store(Arc::new(self.database.snapshot()));
    }

    pub fn of(&self, key: &ItemKey) -> &Keyspace {
        let is_in = |kinds: &[RecordKind]| kinds.iter().any(|kind| key.is_in(*kind));
        if key.is_in(RecordKind::Links) {
            &self.links
        } else if is_in(&[RecordKind::Inputs, RecordKind::Results]) {
            &self.chunks
        } else if is_in(&[
            RecordKind::Queue,
            RecordKind::OpenJobs,
            RecordKind::Orphans,
            RecordKind::Events,
            RecordKind::Schedule,
        ]) {
            &self.short_lived
        } else {
            &self.records
        }
    }

    /// A copy, which does not keep a whole block of the store in memory.
    pub fn read(&self, snapshot: &Snapshot, key: &ItemKey) -> Result<Option<Bytes>> {
        let stored = snapshot.get(self.of(key), key.as_bytes()).map_err(Error::unavailable)?;
        Ok(stored.as_deref().map(Bytes::copy_from_slice))
    }

    pub fn all(&self) -> [&Keyspace; 4] {
        [&self.records, &self.short_lived, &self.chunks, &self.links]
    }

    pub fn free_bytes(&self) -> Result<u64> {
        fs4::available_space(&self.dir).map_err(Error::unavailable)
    }
}

/// A write that meets a full disk stops fjall until it is opened again, so writing stops well before.
pub fn require_free(free_bytes: u64, mebibytes: u64) -> Result<()> {
    if free_bytes < mebibytes * MIB {
        return Err(Error::unavailable(format!("the disk has less than {mebibytes} MiB free")));
    }
    Ok(())
}

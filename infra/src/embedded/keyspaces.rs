//! Kinds of record are grouped into fjall keyspaces by how they are written and read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
use bytes::Bytes;
use fjall::{
    CompressionType, Database, Guard, Keyspace, KeyspaceCreateOptions, KvSeparationOptions, PersistMode,
    Readable, Snapshot,
};
use linkmill_backend::{Error, Item, ItemKey, RecordKind, Result};
use parking_lot::Mutex;

use super::links::LinkPages;
use super::store::StoreLimits;

const MIB: u64 = 1 << 20;
const LINKS_OF_FORMAT_1: &str = "links";

pub struct Keyspaces {
    pub database: Database,
    /// What readers see. The writer renews it between batches, because a snapshot that is taken
    /// during a batch can show half of it.
    pub committed: ArcSwap<Snapshot>,
    /// The I/O error after which fjall refuses every write.
    pub failure: OnceLock<String>,
    pub dir: PathBuf,
    /// Held while files are rewritten, since each rewrite needs room for its copies.
    pub rewriting: Mutex<()>,
    links: Links,
    /// Large values that are written once and erased together.
    pub chunks: Keyspace,
    /// Records that live for moments. Kept apart, their tombstones are soon compacted away.
    short_lived: Keyspace,
    records: Keyspace,
}

enum Links {
    Paged(LinkPages),
    /// Each under its own key, as store format 1 has them. Such a store is opened only to be copied.
    Plain(Keyspace),
}

impl Keyspaces {
    pub fn open(dir: &Path, limits: StoreLimits) -> Result<Self> {
        let database = Database::builder(dir)
            .cache_size(limits.cache_bytes)
            .max_cached_files(Some(limits.open_files))
            // The journal is replayed at start, so it gets the smallest size that fjall allows.
            .max_journaling_size(64 * MIB)
            // The large values are compressed already.
            .journal_compression(CompressionType::None)
            // Even a small machine gets five, since fjall's flush spins while every other thread is
            // compacting.
            .worker_threads(5)
            .open()
            .map_err(|error| match error {
                fjall::Error::Locked => Error::unavailable("another process is using it"),
                other => Error::unavailable(other),
            })?;
        let sized = |memtable| KeyspaceCreateOptions::default().max_memtable_size(memtable * MIB);
        let keyspace = |name, options| database.keyspace(name, || options).map_err(Error::unavailable);
        let links = match database.keyspace_exists(LINKS_OF_FORMAT_1) {
            true => Links::Plain(keyspace(LINKS_OF_FORMAT_1, sized(32))?),
            false => Links::Paged(LinkPages::open(&database)?),
        };
        // A file with any dead value is rewritten, since that may be an erased recipient's row.
        let blobs = KvSeparationOptions::default().compression(CompressionType::None);
        let blobs = blobs.staleness_threshold(f32::MIN_POSITIVE).age_cutoff(1.0);
        // A flush fills them job by job. If they are small, few have chunks of two jobs, even of two that ran together.
        // So giving back one's space copies little of the other, which a nearly full disk would have no room for.
        let blobs = blobs.file_target_size(MIB);
        Ok(Self {
            links,
            chunks: keyspace("chunks", sized(16).with_kv_separation(Some(blobs)))?,
            // The keyspace has this name on disk since store format 1.
            short_lived: keyspace("passing", sized(4))?,
            records: keyspace("records", sized(16))?,
            committed: ArcSwap::from_pointee(database.snapshot()),
            failure: OnceLock::new(),
            dir: dir.to_owned(),
            rewriting: Mutex::default(),
            database,
        })
    }

    /// Only the writer may call this.
    pub fn renew_snapshot(&self) {
        self.committed.store(Arc::new(self.database.snapshot()));
    }

    /// A flush or a merge can fail while nothing is written, and fjall tells that only to the next write.
    pub fn look_for_failure(&self) {
        if let Err(error) = self.database.persist(PersistMode::Buffer) {
            self.failure.get_or_init(|| error.to_string());
        }
    }

    pub fn link_pages(&self) -> Option<&LinkPages> {
        if let Links::Paged(pages) = &self.links { Some(pages) } else { None }
    }

    /// For an item that is not in [`Self::link_pages`].
    pub fn of(&self, key: &ItemKey) -> &Keyspace {
        let is_in = |kinds: &[RecordKind]| kinds.iter().any(|kind| key.is_in(*kind));
        if let (Links::Plain(links), true) = (&self.links, key.is_in(RecordKind::Links)) {
            links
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

    fn plain(&self) -> impl Iterator<Item = &Keyspace> {
        let links = if let Links::Plain(links) = &self.links { Some(links) } else { None };
        [&self.records, &self.short_lived, &self.chunks].into_iter().chain(links)
    }

    pub fn all(&self) -> impl Iterator<Item = &Keyspace> {
        self.plain().chain(self.link_pages().into_iter().flat_map(LinkPages::keyspaces))
    }

    pub fn all_items<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = Result<Item>> {
        let plain = self.plain().flat_map(|keyspace| snapshot.iter(keyspace)).map(item);
        plain.chain(self.link_pages().into_iter().flat_map(|pages| pages.all(snapshot)))
    }

    /// It also counts items that were overwritten or deleted lately.
    pub fn estimated_items(&self) -> Result<u64> {
        let plain: usize = self.plain().map(Keyspace::approximate_len).sum();
        Ok(plain as u64 + self.link_pages().map(LinkPages::ends).transpose()?.unwrap_or_default().entries)
    }

    pub fn free_bytes(&self) -> Result<u64> {
        fs4::available_space(&self.dir).map_err(Error::unavailable)
    }
}

pub fn item(found: Guard) -> Result<Item> {
    let (key, value) = found.into_inner().map_err(Error::unavailable)?;
    Ok((ItemKey::from_bytes(key.to_vec()).ok_or(Error::Corrupt("key"))?, Bytes::from_owner(value)))
}

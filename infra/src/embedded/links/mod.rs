//! Links, packed into pages in the order in which they arrive.
//!
//! Their keys are random. Stored under those, each would cost a search of the whole tree before it is
//! written, and every merge of the tree's files would write it again. Pages are numbered in order, so
//! fjall only appends them, and the search is one look-up in an index in memory.

mod index;
mod page;
mod staged;

use bytes::Bytes;
use fjall::config::{BlockSizePolicy, CompressionPolicy, PartitioningPolicy, PinningPolicy};
use fjall::{
    CompressionType, Database, Guard, Keyspace, KeyspaceCreateOptions, PersistMode, Readable, Snapshot,
};
use linkmill_backend::{Error, Item, ItemKey, RecordKind, Result};

use self::index::{Index, PageNumber};
use self::page::{Page, PageItem};
pub use self::staged::{Ends, StagedLinks};

/// The seed of the index's hashes stands before its first entries.
const SEED_KEY: [u8; 8] = [0; 8];
/// Whoever takes their links is done within about a millisecond.
const PAGES_IN_A_READ: usize = 64;

pub struct LinkPages {
    pages: Keyspace,
    /// For each write, the entries that it added to the index, under the number of all entries up to them.
    /// They are committed with their pages, and spare the start from unpacking those.
    entries: Keyspace,
    index: Index,
}

/// Links that are read together were mostly made together, so it keeps the last page.
pub struct PageReader<'a> {
    links: &'a LinkPages,
    snapshot: &'a Snapshot,
    last: Option<(PageNumber, Page)>,
}

/// A chosen key's spellings are stored as its link is: they come as fast, and have random keys too.
pub fn is_paged(key: &ItemKey) -> bool {
    key.is_in(RecordKind::Links) || key.is_in(RecordKind::Spellings)
}

fn number_in<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
    bytes.try_into().map_err(|_| Error::Corrupt("index of links"))
}

/// Zeros if it is empty.
fn last_key<const N: usize>(keyspace: &Keyspace) -> Result<[u8; N]> {
    let last = keyspace.last_key_value().map(Guard::key).transpose().map_err(Error::unavailable)?;
    last.map_or(Ok([0; N]), |key| number_in(&key))
}

impl LinkPages {
    pub fn open(database: &Database) -> Result<Self> {
        let uncompressed = |memtable_bytes| {
            KeyspaceCreateOptions::default()
                .max_memtable_size(memtable_bytes)
                .data_block_compression_policy(CompressionPolicy::all(CompressionType::None))
        };
        let pages = uncompressed(16 << 20)
            // A first visit reads one block from the disk, and needs only one page of it.
            .data_block_size_policy(BlockSizePolicy::all(1024))
            .expect_point_read_hits(true)
            .index_block_pinning_policy(PinningPolicy::all(true))
            .index_block_partitioning_policy(PartitioningPolicy::all(false))
            .filter_block_pinning_policy(PinningPolicy::all(true))
            .filter_block_partitioning_policy(PartitioningPolicy::all(false));
        let pages = database.keyspace("link pages", || pages).map_err(Error::unavailable)?;
        let entries =
            database.keyspace("link index", || uncompressed(4 << 20)).map_err(Error::unavailable)?;

        let seed = seed_of(database, &entries).map_err(Error::unavailable)?;
        let count = u64::from_be_bytes(last_key(&entries)?);
        let mut index = Index::new(u64::from_be_bytes(number_in(&seed)?), count as usize);
        for found in entries.iter().skip(1) {
            index.load(found.value().map_err(Error::unavailable)?.as_chunks().0);
        }
        Ok(Self { pages, entries, index })
    }

    pub fn keyspaces(&self) -> [&Keyspace; 2] {
        [&self.pages, &self.entries]
    }

    pub fn ends(&self) -> Result<Ends> {
        let (page, entries) = (last_key(&self.pages)?, last_key(&self.entries)?);
        Ok(Ends { last_page: PageNumber::from_be_bytes(page), entries: u64::from_be_bytes(entries) })
    }

    pub fn reader<'a>(&'a self, snapshot: &'a Snapshot) -> PageReader<'a> {
        PageReader { links: self, snapshot, last: None }
    }

    /// Empty if the snapshot is older than the page.
    fn read_page(&self, snapshot: &Snapshot, number: PageNumber) -> Result<Page> {
        let stored = snapshot.get(&self.pages, number.to_be_bytes()).map_err(Error::unavailable)?;
        stored.map_or(Ok(Page::default()), |stored| Page::unpack(&stored))
    }

    /// Oldest first.
    pub fn all(&self, snapshot: &Snapshot) -> impl Iterator<Item = Result<Item>> + use<> {
        let items = |found: Guard| items_in(&found.value().map_err(Error::unavailable)?);
        snapshot.iter(&self.pages).map(items).flat_map(|items| match items {
            Ok(items) => items.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The links of the next few pages before one, and the number of the oldest of those.
    pub fn before(&self, snapshot: &Snapshot, page: u64) -> Result<Option<(Vec<Item>, u64)>> {
        let end = PageNumber::try_from(page).unwrap_or(PageNumber::MAX).to_be_bytes();
        let (mut items, mut oldest) = (Vec::new(), None);
        for found in snapshot.range(&self.pages, ..end).rev().take(PAGES_IN_A_READ) {
            let (number, stored) = found.into_inner().map_err(Error::unavailable)?;
            items.extend(items_in(&stored)?.into_iter().filter(|(key, _)| key.is_in(RecordKind::Links)));
            oldest = Some(PageNumber::from_be_bytes(number_in(&number)?).into());
        }
        Ok(oldest.map(|oldest| (items, oldest)))
    }
}

fn items_in(stored: &[u8]) -> Result<Vec<Item>> {
    let item = |PageItem { key, value, .. }: PageItem| {
        Ok((ItemKey::from_bytes(key.to_vec()).ok_or(Error::Corrupt("key"))?, Bytes::copy_from_slice(value)))
    };
    Page::unpack(stored)?.items().map(item).collect()
}

/// A new store gets one.
fn seed_of(database: &Database, entries: &Keyspace) -> fjall::Result<Vec<u8>> {
    if let Some(seed) = entries.get(SEED_KEY)? {
        return Ok(seed.to_vec());
    }
    let seed = uuid::Uuid::now_v7().as_u64_pair().1.to_be_bytes();
    entries.insert(SEED_KEY, seed)?;
    database.persist(PersistMode::SyncAll).map(|()| seed.to_vec())
}

impl PageReader<'_> {
    pub fn get(&mut self, key: &ItemKey) -> Result<Option<Bytes>> {
        let (index, key) = (&self.links.index, key.as_bytes());
        for number in index.pages(index.hash(key)) {
            let (_, page) = match &mut self.last {
                Some(last) if last.0 == number => last,
                other => other.insert((number, self.links.read_page(self.snapshot, number)?)),
            };
            if let Some(value) = page.get(key) {
                return Ok(Some(Bytes::copy_from_slice(value)));
            }
        }
        Ok(None)
    }
}

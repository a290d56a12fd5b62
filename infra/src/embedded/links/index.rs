//! Which page has a link, by a hash of its key. It is kept in memory, at 10 to 20 bytes for each link.
//!
//! A link never leaves its page, so entries are only ever added. An entry is no more than a hint: two
//! keys can have one hash, and a write can fail after its entries were added. Only the page decides.

use hashbrown::HashTable;
use parking_lot::RwLock;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type PageNumber = u32;

/// Each shard grows alone, so growing never needs much memory or holds up a reader for long.
const SHARDS: usize = 1 << u8::BITS;

pub struct Index {
    /// It is random for each store, so that nobody can choose keys that have one hash.
    seed: u64,
    shards: Vec<RwLock<HashTable<Slot>>>,
}

/// Among 10 million links, a key has the hash of another once in 100,000 times.
#[derive(Clone, Copy)]
pub struct KeyHash {
    shard: u8,
    tag: u32,
}

#[derive(Clone, Copy)]
struct Slot {
    tag: u32,
    page: PageNumber,
}

pub type Pages = SmallVec<PageNumber, 2>;

/// The entries of one write, each with its shard, until they join the index together.
#[derive(Default)]
pub struct NewEntries(HashTable<(u8, Slot)>);

/// An entry as it is stored: its shard, its tag and its page.
pub type StoredEntry = [u8; 9];

/// The table takes some bits from each end of a hash, and a tag would fill only one end.
fn spread(tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(tag)
}

impl Index {
    pub fn new(seed: u64, expected_links: usize) -> Self {
        let shard = |_| RwLock::new(HashTable::with_capacity(expected_links / SHARDS));
        Self { seed, shards: (0..SHARDS).map(shard).collect() }
    }

    pub fn hash(&self, key: &[u8]) -> KeyHash {
        let hash = xxh3_64_with_seed(key, self.seed);
        KeyHash { shard: (hash >> 32) as u8, tag: hash as u32 }
    }

    /// The pages that may have the key. There is nearly always one, or none.
    pub fn pages(&self, hash: KeyHash) -> Pages {
        let shard = self.shards[usize::from(hash.shard)].read();
        shard.iter_hash(spread(hash.tag)).filter(|slot| slot.tag == hash.tag).map(|slot| slot.page).collect()
    }

    /// Gives what must be stored for [`Self::load`].
    pub fn add(&self, new: NewEntries) -> Vec<StoredEntry> {
        let mut new = Vec::from_iter(new.0);
        // Each entry waits for memory. Under one lock those waits overlap, and with a lock for each they add up.
        new.sort_unstable_by_key(|(shard, _)| *shard);
        for of_shard in new.chunk_by(|a, b| a.0 == b.0) {
            let mut shard = self.shards[usize::from(of_shard[0].0)].write();
            of_shard.iter().for_each(|(_, slot)| insert(&mut shard, *slot));
        }
        let stored = |(shard, Slot { tag, page })| {
            let ([a, b, c, d], [e, f, g, h]) = (u32::to_be_bytes(tag), u32::to_be_bytes(page));
            [shard, a, b, c, d, e, f, g, h]
        };
        new.into_iter().map(stored).collect()
    }

    pub fn load(&mut self, entries: &[StoredEntry]) {
        for &[shard, a, b, c, d, e, f, g, h] in entries {
            let slot = Slot { tag: u32::from_be_bytes([a, b, c, d]), page: u32::from_be_bytes([e, f, g, h]) };
            insert(self.shards[usize::from(shard)].get_mut(), slot);
        }
    }
}

impl NewEntries {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, KeyHash { shard, tag }: KeyHash, page: PageNumber) {
        self.0.insert_unique(spread(tag), (shard, Slot { tag, page }), |(_, slot)| spread(slot.tag));
    }

    pub fn pages(&self, KeyHash { tag, .. }: KeyHash) -> impl Iterator<Item = PageNumber> {
        self.0.iter_hash(spread(tag)).filter(move |(_, slot)| slot.tag == tag).map(|(_, slot)| slot.page)
    }
}

fn insert(shard: &mut HashTable<Slot>, slot: Slot) {
    shard.insert_unique(spread(slot.tag), slot, |slot| spread(slot.tag));
}

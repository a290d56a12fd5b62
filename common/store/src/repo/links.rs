//! Links, and what is needed to claim their keys.

use std::ops::Range;

use linkmill_backend::Item;
use linkmill_model::{Link, LinkId, Serial};
use tokio::sync::Mutex;

use crate::db::decode;
use crate::{Actor, Db, Record, Result, Transaction, keys};

/// Serials that a process takes from the store at a time.
const SERIALS_IN_A_LEASE: u64 = 16_384;

/// Deleted links too.
pub async fn get_many(db: &Db, ids: &[LinkId]) -> Result<Vec<Option<Link>>> {
    db.get_many(ids.iter().map(keys::link).collect()).await
}

/// Reads many links in pieces that take little memory, although a link can have a hundred bytes or a hundred thousand.
pub struct PieceReader {
    /// How many ids the next piece should have. It goes by the size of the last.
    pub count: usize,
}

impl Default for PieceReader {
    fn default() -> Self {
        Self { count: Self::MOST_LINKS / 4 }
    }
}

impl PieceReader {
    const MOST_LINKS: usize = 512;
    const BYTES: usize = 1 << 20;

    pub async fn read(&mut self, db: &Db, ids: &[LinkId]) -> Result<Vec<Option<Link>>> {
        let links = get_many(db, ids).await?;
        // A sample is enough, since links that are neighbours are mostly alike.
        let largest = links.iter().flatten().step_by(8).map(Link::plain_size).max();
        self.count = (Self::BYTES / largest.unwrap_or(1)).clamp(1, Self::MOST_LINKS);
        Ok(links)
    }
}

/// Reads links from the newest to the oldest, a few at a time. It finds none in a store that has no such order.
pub struct NewestLinks {
    db: Db,
    place: u64,
}

impl NewestLinks {
    pub fn new(db: &Db) -> Self {
        Self { db: db.clone(), place: u64::MAX }
    }

    /// Each call is a read of its own. A link that cannot be read is left out.
    pub fn next_few(&mut self) -> Result<Option<impl Iterator<Item = (LinkId, Link)> + use<>>> {
        let Some((items, place)) = self.db.store().links_before(self.place)? else { return Ok(None) };
        self.place = place;
        let link = |(key, bytes): Item| Some((keys::parse_link(&key)?, Link::decode(&bytes).ok()?));
        Ok(Some(items.into_iter().filter_map(link)))
    }
}

/// Writes a link under each of its keys.
pub fn put(tx: &Transaction, found_as: &LinkId, link: &Link) {
    link.all_ids(found_as).iter().for_each(|id| tx.put(&keys::link(id), link));
}

/// Stores each link whose key is free. For each, it gives `None` or the link that has the key.
pub async fn claim(db: &Db, claims: &[(&LinkId, &Link)]) -> Result<Vec<Option<Box<Link>>>> {
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    let items = claims.iter().map(|(id, link)| (keys::link(id).item, link.encode())).collect();
    let in_the_way = db.store().insert(items).await?;
    in_the_way.iter().map(|bytes| Ok(decode(bytes.as_ref())?.map(Box::new))).collect()
}

/// For each chain of keys, an attempt before which every key is known to hold something else.
pub async fn chain_hints(db: &Db, chains: &[[u8; 32]]) -> Result<Vec<u32>> {
    let hints = db.get_many(chains.iter().map(keys::chain_hint).collect()).await?;
    Ok(hints.into_iter().map(|hint| hint.unwrap_or(0) as u32).collect())
}

pub async fn raise_chain_hint(db: &Db, chain: &[u8; 32], attempt: u32) -> Result<()> {
    let (key, attempt) = (keys::chain_hint(chain), u64::from(attempt));
    db.transact(&Actor::System, async |tx| {
        if tx.get(&key).await?.unwrap_or(0) < attempt {
            tx.put(&key, &attempt);
        }
        Ok(())
    })
    .await
}

/// What has been counted against each link's `maxClicks`. Only links with a limit cost a read.
pub async fn spent_clicks(db: &Db, links: &[&Link]) -> Result<Vec<u64>> {
    let is_limited = |link: &Link| link.settings.max_clicks.is_some();
    let limited = links.iter().filter(|link| is_limited(link));
    let counter_keys = limited.map(|link| keys::spent_clicks(link.serial)).collect();
    let mut counts = db.get_many(counter_keys).await?.into_iter();
    let spent = |link: &&Link| if is_limited(link) { counts.next().flatten().unwrap_or(0) } else { 0 };
    Ok(links.iter().map(spent).collect())
}

/// Hands out serials from a range that this process has leased from the store.
#[derive(Default)]
pub struct Serials {
    unused: Mutex<Range<Serial>>,
}

impl Serials {
    /// Numbers that no other link has or will get.
    pub async fn take(&self, db: &Db, count: usize) -> Result<Range<Serial>> {
        let count = count as u64;
        let mut unused = self.unused.lock().await;
        if unused.end - unused.start < count {
            let leased = lease(db, SERIALS_IN_A_LEASE.max(count)).await?;
            // If no other process has leased since, the rest of the old range need not be wasted.
            *unused = if leased.start == unused.end { unused.start..leased.end } else { leased };
        }
        let taken = unused.start..unused.start + count;
        unused.start = taken.end;
        Ok(taken)
    }
}

async fn lease(db: &Db, count: u64) -> Result<Range<Serial>> {
    db.transact(&Actor::System, async |tx| {
        let start = tx.get(&keys::next_serial()).await?.unwrap_or(0);
        tx.put(&keys::next_serial(), &(start + count));
        Ok(start..start + count)
    })
    .await
}

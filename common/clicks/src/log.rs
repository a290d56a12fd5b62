//! Reading a workspace's log: by position, by time and by link.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::{Consistency, Order};
use linkmill_model::tally::Block;
use linkmill_model::visits::{LogHead, Position, Segment};
use linkmill_model::{Serial, Time, WorkspaceName};
use linkmill_store::{Cursor, Db, Error, Record, Result, Scan, compute, keys};

const BLOCKS_AT_ONCE: usize = 16;
const SEGMENTS_IN_A_PIECE: usize = 32;
const PIECES_AT_ONCE: usize = 3;

/// A workspace's log, as far as it went when this was made.
#[derive(Clone)]
pub struct Log {
    db: Db,
    pub workspace: WorkspaceName,
    pub head: LogHead,
}

/// A segment as it is stored, for whoever wants to unpack it on another thread.
pub struct StoredSegment {
    bytes: Bytes,
    kept: Range<Position>,
}

impl StoredSegment {
    pub fn unpack(&self) -> Result<Segment> {
        let segment = Segment::decode(&self.bytes)?;
        if !segment.visits.is_well_formed() {
            return Err(Error::Corrupt(Segment::NAME));
        }
        Ok(segment.within(&self.kept))
    }
}

impl Log {
    pub async fn open(db: &Db, workspace: &WorkspaceName) -> Result<Self> {
        let head = db.get(&keys::log_head(workspace)).await?.unwrap_or_default();
        Ok(Self { db: db.clone(), workspace: workspace.clone(), head })
    }

    /// Segments that have been erased for their age meanwhile are left out.
    pub async fn stored(&self, numbers: &[u64]) -> Result<Vec<StoredSegment>> {
        let keys: Vec<_> =
            numbers.iter().map(|number| keys::log_segment(&self.workspace, *number).item).collect();
        let mut all = Vec::with_capacity(numbers.len());
        for ((number, key), bytes) in numbers.iter().zip(&keys).zip(self.db.get_expected_bytes(&keys).await?)
        {
            let Some(bytes) = bytes else { continue };
            let mut segment = StoredSegment { bytes, kept: self.head.start..self.head.end };
            // The head can be readable before the rest of its commit, which has made a segment longer.
            let end = self.head.end.min((number + 1) * Segment::VISITS);
            if self.head.end - end < self.head.last_batch && segment.unpack()?.end() < end {
                let again = self.db.store().get(std::slice::from_ref(key), Consistency::Serializable).await?;
                segment.bytes = again.into_iter().flatten().next().unwrap_or(segment.bytes);
            }
            all.push(segment);
        }
        Ok(all)
    }

    pub async fn segments(&self, numbers: &[u64]) -> Result<Vec<Segment>> {
        let stored = self.stored(numbers).await?;
        compute(stored.len(), || stored.iter().map(StoredSegment::unpack).collect())
    }

    pub async fn read(&self, positions: Range<Position>) -> Result<Vec<Segment>> {
        let segments = self.segments(&Vec::from_iter(Segment::numbers_of(&positions))).await?;
        Ok(segments.into_iter().map(|segment| segment.within(&positions)).collect())
    }

    /// Reads a range that may be too long to have in memory at once, in order.
    pub async fn for_each(&self, positions: Range<Position>, mut take: impl FnMut(&Segment)) -> Result<()> {
        let numbers = Vec::from_iter(Segment::numbers_of(&positions));
        let reads = Vec::from_iter(numbers.chunks(SEGMENTS_IN_A_PIECE).map(|piece| self.stored(piece)));
        let mut pieces = stream::iter(reads).buffered(PIECES_AT_ONCE);
        while let Some(piece) = pieces.try_next().await? {
            let unpack = |segment: &StoredSegment| segment.unpack().map(|it| take(&it.within(&positions)));
            compute(piece.len(), || piece.iter().try_for_each(unpack))?;
        }
        Ok(())
    }

    /// The numbers of the segments that may have visits of this time, in order.
    pub async fn segments_during(&self, times: &Range<Time>) -> Result<Vec<u64>> {
        let [first, after] =
            [times.start.day(), times.end.day() + 1].map(|day| keys::log_day(&self.workspace, day));
        // A day's key sorts just after its own first bytes.
        let before_first = first.item.sort().split_last().map(|(_, start)| Cursor(start.to_vec()));
        let days = Scan::new(&self.db, [keys::log_day(&self.workspace, 0)], Order::Ascending, before_first);
        let mut days = days.before(after.item.sort(), usize::MAX).await?;
        days.retain(|(key, _)| key.item.sort() >= first.item.sort());
        // The day of the last batch may not be readable yet.
        let last_batch = Segment::numbers_of(&(self.head.end - self.head.last_batch..self.head.end));
        let numbers = days.iter().flat_map(|(_, day)| day.first..=day.last).chain(last_batch);
        let kept = Segment::numbers_of(&(self.head.start..self.head.end));
        Ok(BTreeSet::from_iter(numbers.filter(|number| kept.contains(number))).into_iter().collect())
    }

    /// The numbers of the segments that may have visits to these links from this position on, in order.
    pub async fn segments_with(&self, serials: &BTreeSet<Serial>, from: Position) -> Result<Vec<u64>> {
        let from = from.max(self.head.start);
        let mut by_block = BTreeMap::<u64, BTreeSet<u16>>::new();
        for serial in serials.iter().filter(|_| from < self.head.folded) {
            by_block.entry(Block::number_of(*serial)).or_default().insert((serial % Block::LINKS) as u16);
        }
        let reads = by_block.into_iter().map(|(block, places)| self.look_up(block, places, from));
        let mut numbers =
            stream::iter(Vec::from_iter(reads)).buffer_unordered(BLOCKS_AT_ONCE).try_concat().await?;
        numbers.extend(Segment::numbers_of(&self.head.tail()).filter(|_| !serials.is_empty()));
        let wanted = Segment::numbers_of(&(from..self.head.end));
        numbers.retain(|number| wanted.contains(number));
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }

    async fn look_up(&self, block: u64, places: BTreeSet<u16>, from: Position) -> Result<Vec<u64>> {
        let key = keys::log_index(&self.workspace, block, from);
        let after = Some(Cursor(key.item.sort().to_vec()));
        let (mut indexes, mut numbers) = (Scan::new(&self.db, [key], Order::Ascending, after), Vec::new());
        while let Some((_, index)) = indexes.next().await? {
            let entries = index.entries.iter().filter(|(place, _)| places.contains(place));
            numbers.extend(entries.map(|(_, distance)| index.first_segment + u64::from(*distance)));
        }
        Ok(numbers)
    }
}

//! A workspace's click log: every visit, numbered in the order in which it was stored.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{LinkLine, Visit, Visits, VisitsBuilder};
use crate::{Code, Problem, Time};

/// A visit's number in its log. It is given at the commit, so a late visit comes later and is never skipped.
pub type Position = u64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogHead {
    /// The visits before this have been erased for their age.
    pub start: Position,
    pub end: Position,
    /// The visits before this have been sorted into their links' blocks. The others are the log's *tail*.
    pub folded: Position,
    /// Once `end` reaches this, it is worth looking whether to fold the tail.
    pub fold_at: Position,
    /// When the tail got its first visit.
    pub tail_since: Time,
    /// How many visits the last commit has added.
    pub last_batch: u64,
    pub epochs: Vec<Epoch>,
}

/// The visits that one store has added. A restored store goes on with the same positions as its original
/// did, for other visits, and this tells the two apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    pub store_id: u64,
    /// It is random.
    pub name: u64,
    pub first: Position,
}

/// The place after a visit. As text it is also that visit's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeedCursor {
    epoch: u64,
    next: Position,
}

/// The visits of one range of positions, which is the same in every log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub first: Position,
    pub visits: Visits,
}

impl LogHead {
    /// Gives the positions of so many new visits. `epoch_name` is for a store that adds its first.
    pub fn extend(&mut self, count: usize, store_id: u64, epoch_name: u64, now: Time) -> Range<Position> {
        if self.epochs.last().is_none_or(|epoch| epoch.store_id != store_id) {
            self.epochs.push(Epoch { store_id, name: epoch_name, first: self.end });
        }
        if self.folded == self.end {
            self.tail_since = now;
        }
        self.last_batch = count as u64;
        self.end += self.last_batch;
        self.end - self.last_batch..self.end
    }

    pub fn tail(&self) -> Range<Position> {
        self.folded..self.end
    }

    pub fn cursor_before(&self, next: Position) -> FeedCursor {
        let epoch = self.epochs.iter().rfind(|epoch| epoch.first < next);
        FeedCursor { epoch: epoch.map_or(0, |epoch| epoch.name), next }
    }

    /// Where a reader goes on, unless that would hide a gap from it.
    pub fn position_of(&self, cursor: FeedCursor) -> Result<Position, Problem> {
        if cursor.next > self.end || cursor != self.cursor_before(cursor.next) {
            let message = "the cursor is another workspace's, or from after the backup that this store was restored \
                from: start again without one, and pass over the ids that you have";
            return Err(Code::CursorUnknown.because(message).with_field("cursor"));
        }
        if cursor.next < self.start {
            return Err(Self::expired());
        }
        Ok(cursor.next)
    }

    pub fn expired() -> Problem {
        let message = "clicks after this cursor have been erased for their age: start again without one, \
            from the oldest that is kept";
        Code::CursorExpired.because(message).with_field("cursor")
    }
}

impl fmt::Display for FeedCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.epoch, self.next)
    }
}

impl FromStr for FeedCursor {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parse = |(epoch, next): (&str, &str)| {
            Some(Self { epoch: u64::from_str_radix(epoch, 16).ok()?, next: next.parse().ok()? })
        };
        let unknown =
            || Code::InvalidField.because("cursor is not one that the feed gave").with_field("cursor");
        text.split_once('-').and_then(parse).ok_or_else(unknown)
    }
}

impl Segment {
    /// About 10 KB. The last segment is written again with each batch, and a link's visit costs its whole segment.
    pub const VISITS: u64 = 512;

    pub fn number_of(position: Position) -> u64 {
        position / Self::VISITS
    }

    pub fn numbers_of(positions: &Range<Position>) -> Range<u64> {
        if positions.is_empty() {
            0..0
        } else {
            Self::number_of(positions.start)..positions.end.div_ceil(Self::VISITS)
        }
    }

    pub fn end(&self) -> Position {
        self.first + self.visits.entries.len() as u64
    }

    pub fn iter(&self) -> impl Iterator<Item = (Position, &Visit, LinkLine<'_>)> {
        (self.first..).zip(self.visits.iter()).map(|(position, (visit, link))| (position, visit, link))
    }

    /// With only its visits in this range.
    pub fn within(self, positions: &Range<Position>) -> Self {
        if positions.start <= self.first && self.end() <= positions.end {
            return self;
        }
        let mut kept = VisitsBuilder::default();
        let wanted = self.iter().filter(|(position, ..)| positions.contains(position));
        kept.add(&self.visits, wanted.map(|(_, visit, link)| (visit, link)));
        Self { first: self.first.max(positions.start), visits: kept.finish() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_that_would_skip_or_repeat_visits_is_refused() {
        let (mut original, now) = (LogHead::default(), Time::default());
        let at_first = original.cursor_before(0);
        original.extend(10, 1, 0xa, now);
        let mut restored = original.clone();
        original.extend(5, 1, 0xb, now);
        let code =
            |head: &LogHead, next| head.position_of(original.cursor_before(next)).map_err(|it| it.code);
        assert_eq!([10, 12].map(|next| code(&restored, next)), [Ok(10), Err(Code::CursorUnknown)]);

        restored.extend(20, 2, 0xc, now);
        assert_eq!([10, 12].map(|next| code(&restored, next)), [Ok(10), Err(Code::CursorUnknown)]);
        assert_eq!(restored.position_of(at_first), Ok(0));
        let later = restored.cursor_before(12).to_string();
        assert_eq!(restored.position_of(later.parse().unwrap()), Ok(12));

        restored.start = 5;
        assert_eq!([4, 5].map(|next| code(&restored, next)), [Err(Code::CursorExpired), Ok(5)]);
    }
}

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Chunk numbers as sorted ranges. Chunks finish roughly in order, so this stays a few bytes long.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkSet(Vec<Range<u32>>);

impl ChunkSet {
    pub(super) fn contains(&self, chunk: u32) -> bool {
        self.0.iter().any(|range| range.contains(&chunk))
    }

    pub(super) fn len(&self) -> u32 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub(super) fn insert(&mut self, chunk: u32) {
        self.0.insert(self.0.partition_point(|range| range.start < chunk), chunk..chunk + 1);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

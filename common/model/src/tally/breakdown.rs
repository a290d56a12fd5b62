use std::cmp::Reverse;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// Stands for all the names that did not fit. No host, browser or system is called this.
pub const OTHER: &str = "(other)";

/// Clicks by name, sorted by name. The empty name stands for "not known".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakdown(Vec<(CompactString, u64)>);

impl Breakdown {
    const MAX_NAMES: usize = 100;

    pub fn add(&mut self, name: &str, count: u64) {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(name)) {
            Ok(index) => self.0[index].1 += count,
            Err(index) => self.0.insert(index, (name.into(), count)),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, count)| self.add(name, *count));
        // A long sum over ever new names must not grow with their number.
        if self.0.len() > 20 * Self::MAX_NAMES {
            self.trim();
        }
    }

    /// Keeps the most clicked names and moves the rest to [`OTHER`], so that the sum stays exact.
    pub fn trim(&mut self) {
        if self.0.len() > Self::MAX_NAMES {
            self.0.sort_by_key(|&(_, count)| Reverse(count));
            let rest = self.0.drain(Self::MAX_NAMES - 1..).map(|(_, count)| count).sum();
            self.0.sort_unstable();
            self.add(OTHER, rest);
        }
    }

    /// Most clicked first.
    pub fn ranked(mut self) -> Vec<(CompactString, u64)> {
        self.0.sort_by_key(|&(_, count)| Reverse(count));
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_the_largest_and_the_sum() {
        let mut breakdown = Breakdown::default();
        (0..500).for_each(|n| breakdown.add(&format!("spam-{n}.example"), 1));
        breakdown.add("zebra.example", 9);
        breakdown.trim();
        let ranked = breakdown.ranked();
        assert_eq!(ranked.len(), 100);
        assert_eq!(ranked[..2], [(OTHER.into(), 402), ("zebra.example".into(), 9)]);
        assert_eq!(ranked.iter().map(|(_, count)| count).sum::<u64>(), 509);
    }
}

//! Bringing together the entries that have the same hash, when there may be too many for memory.
//!
//! Each entry goes to one of 64 piles, chosen by its hash. What a pile cannot keep goes to a temporary file,
//! and each pile is sorted alone at the end.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

const PILES: usize = 64;

/// Its upper half is the hash.
type Entry = u128;
type StoredEntry = [u8; size_of::<Entry>()];

pub struct Piles {
    piles: [Pile; PILES],
    block_entries: usize,
    file: Option<File>,
    blocks_written: u64,
}

#[derive(Default)]
struct Pile {
    entries: Vec<StoredEntry>,
    /// The numbers of its blocks in the file.
    blocks: Vec<u64>,
}

impl Piles {
    pub fn within(memory_bytes: u64) -> Self {
        let block_entries = (memory_bytes as usize / size_of::<Entry>() / PILES).max(1);
        Self { piles: std::array::from_fn(|_| Pile::default()), block_entries, file: None, blocks_written: 0 }
    }

    pub fn add(&mut self, hash: u64, value: u64) -> io::Result<()> {
        let pile = &mut self.piles[hash as usize % PILES];
        pile.entries.push((Entry::from(hash) << 64 | Entry::from(value)).to_ne_bytes());
        if pile.entries.len() == self.block_entries {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            file.write_all(pile.entries.as_flattened())?;
            pile.entries.clear();
            pile.blocks.push(self.blocks_written);
            self.blocks_written += 1;
        }
        Ok(())
    }

    /// Calls `take` once for each hash, with its values in ascending order.
    pub fn for_each_hash(&self, mut take: impl FnMut(&[u64])) -> io::Result<()> {
        let mut values = Vec::new();
        for pile in &self.piles {
            for of_one_hash in self.sorted(pile)?.chunk_by(|a, b| a >> 64 == b >> 64) {
                values.clear();
                values.extend(of_one_hash.iter().map(|entry| *entry as u64));
                take(&values);
            }
        }
        Ok(())
    }

    fn sorted(&self, pile: &Pile) -> io::Result<Vec<Entry>> {
        let mut stored = vec![StoredEntry::default(); pile.blocks.len() * self.block_entries];
        for (block, number) in stored.chunks_mut(self.block_entries).zip(&pile.blocks) {
            let offset = number * size_of_val(block) as u64;
            self.file.as_ref().map_or(Ok(()), |file| file.read_exact_at(block.as_flattened_mut(), offset))?;
        }
        let mut entries =
            Vec::from_iter(stored.iter().chain(&pile.entries).copied().map(Entry::from_ne_bytes));
        entries.sort_unstable();
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_of_a_hash_come_together_whether_or_not_they_fit_in_memory() {
        for memory_bytes in [0, 7 << 10, 1 << 20] {
            let mut piles = Piles::within(memory_bytes);
            (0..3000).rev().for_each(|value| piles.add(value % 1000, value).unwrap());
            assert_eq!(piles.file.is_some(), memory_bytes < 1 << 20);
            let mut found = Vec::new();
            piles.for_each_hash(|values| found.push(values.to_vec())).unwrap();
            found.sort();
            assert_eq!(found, Vec::from_iter((0..1000).map(|hash| [hash, hash + 1000, hash + 2000])));
        }
    }
}

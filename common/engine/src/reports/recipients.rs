//! Counting the distinct recipients of a report and of each of its items, in bounded memory.

use std::io;

use linkmill_files::Piles;
use linkmill_model::RefHash;

use super::figures::Figures;

/// For a link that belongs to no named item, and counts only for the total.
const NO_ITEM: usize = u32::MAX as usize;
const RECENT: usize = 1024;

/// Under each ref's hash, the piles have a value for each item of each of its links: the item's index, and below
/// it a bit that says whether the link was clicked.
pub struct Recipients {
    piles: Piles,
    /// A repeat changes no count. Most are caught here, or one ref with millions of links would fill one pile.
    recent: Vec<Option<(u64, u64)>>,
}

impl Recipients {
    pub fn within(memory_bytes: u64) -> Self {
        Self { piles: Piles::within(memory_bytes), recent: vec![None; RECENT] }
    }

    pub fn add_link(&mut self, RefHash(hash): RefHash, items: &[usize], is_clicked: bool) -> io::Result<()> {
        let items = if items.is_empty() { &[NO_ITEM] } else { items };
        for item in items {
            let entry @ (hash, value) =
                (u64::from_be_bytes(hash), (*item as u64) << 1 | u64::from(is_clicked));
            if self.recent[(hash ^ value) as usize % RECENT].replace(entry) != Some(entry) {
                self.piles.add(hash, value)?;
            }
        }
        Ok(())
    }

    /// Each recipient counts once for the total, and once for each item that has a link of theirs.
    pub fn count_into(self, total: &mut Figures, items: &mut [Figures]) -> io::Result<()> {
        let has_click = |links: &[u64]| links.iter().any(|link| link & 1 == 1);
        self.piles.for_each_hash(|links| {
            total.add_recipient(has_click(links));
            for of_item in links.chunk_by(|a, b| a >> 1 == b >> 1) {
                if let Some(item) = items.get_mut((of_item[0] >> 1) as usize) {
                    item.add_recipient(has_click(of_item));
                }
            }
        })
    }
}

//! Counting the distinct recipients of a report and of each of its items, in bounded memory.

use std::io;

use linkmill_files::Piles;
use linkmill_model::RefHash;

use super::figures::Figures;

/// For a link that belongs to no named item, and counts only for the total.
const NO_ITEM: usize = u32::MAX as usize;

/// Under each ref's hash, the piles have a value for each item of each of its links: the item's index, and below
/// it a bit that says whether the link was clicked.
pub struct Recipients(Piles);

impl Recipients {
    pub fn within(memory_bytes: u64) -> Self {
        Self(Piles::within(memory_bytes))
    }

    pub fn add_link(&mut self, RefHash(hash): RefHash, items: &[usize], is_clicked: bool) -> io::Result<()> {
        let items = if items.is_empty() { &[NO_ITEM] } else { items };
        let value = |item: &usize| (*item as u64) << 1 | u64::from(is_clicked);
        items.iter().try_for_each(|item| self.0.add(u64::from_be_bytes(hash), value(item)))
    }

    /// Each recipient counts once for the total, and once for each item that has a link of theirs.
    pub fn count_into(self, total: &mut Figures, items: &mut [Figures]) -> io::Result<()> {
        let has_click = |links: &[u64]| links.iter().any(|link| link & 1 == 1);
        self.0.for_each_hash(|links| {
            total.add_recipient(has_click(links));
            for of_item in links.chunk_by(|a, b| a >> 1 == b >> 1) {
                if let Some(item) = items.get_mut((of_item[0] >> 1) as usize) {
                    item.add_recipient(has_click(of_item));
                }
            }
        })
    }
}

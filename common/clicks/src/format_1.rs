//! Click batches that version 0.1.0 has left in the queue, perhaps half counted.

use foldhash::HashSet;
use linkmill_model::Time;
use linkmill_model::clicks::{Click, ClickBatch};
use linkmill_model::tally::Block;
use linkmill_model::visits::Visits;
use linkmill_store::{Db, Result, keys};

use crate::append::append_once;

/// These three are how that version cut a batch into parts, each of which it committed with a mark.
const CHANGES_IN_A_PART: usize = 96;
const CHANGES_FOR_A_BLOCK: usize = 2;
const CHANGES_FOR_A_GROUP: usize = 4;

/// Its clicks are counted, but the feed passes over them, since they have no keys.
pub async fn append_batch_of_format_1(db: &Db, batch: &ClickBatch, store_id: u64, now: Time) -> Result<()> {
    let mark = |number| keys::click_mark(batch.id.as_bytes(), number);
    for (entries, part) in cut_into_parts(&batch.clicks.entries).into_iter().zip(0..) {
        if db.get(&mark(part)).await?.is_some() {
            continue;
        }
        for (visits, piece) in Visits::from((&batch.clicks, entries)).cut_into_batches().iter().zip(0..) {
            append_once(db, &mark((part + 1) << 16 | piece), visits, store_id, now).await?;
        }
    }
    Ok(())
}

fn block_of(click: &Click) -> u64 {
    Block::number_of(click.serial)
}

fn cut_into_parts(entries: &[Click]) -> Vec<&[Click]> {
    let mut parts = Vec::new();
    let (mut start, mut changes, mut groups) = (0, 0, HashSet::default());
    for (index, click) in entries.iter().enumerate() {
        let previous = entries[start..index].last();
        if previous.is_none_or(|previous| block_of(previous) != block_of(click)) {
            changes += CHANGES_FOR_A_BLOCK;
        }
        if previous.is_none_or(|previous| previous.group != click.group) && groups.insert(click.group) {
            changes += CHANGES_FOR_A_GROUP;
        }
        if changes > CHANGES_IN_A_PART {
            parts.push(&entries[start..index]);
            start = index;
            changes = CHANGES_FOR_A_BLOCK + CHANGES_FOR_A_GROUP;
            groups = HashSet::from_iter([click.group]);
        }
    }
    parts.push(&entries[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use linkmill_model::clicks::ClickKind;

    use super::*;

    fn part_lengths(links: impl Iterator<Item = (u64, u32)>) -> Vec<usize> {
        let click = |(serial, group)| Click {
            serial,
            second: 0,
            kind: ClickKind::Person,
            group,
            agent: 0,
            referrer: 0,
            country: None,
            count: 1,
        };
        cut_into_parts(&Vec::from_iter(links.map(click))).iter().map(|part| part.len()).collect()
    }

    /// A batch that an older process left half counted must be cut in the same places.
    #[test]
    fn a_batch_is_always_cut_in_the_same_places() {
        assert_eq!(part_lengths((0..4096).map(|serial| (serial, 0))), [4096]);
        assert_eq!(part_lengths((0..100).map(|block| (block * 4096, 0))), [46, 46, 8]);
        assert_eq!(part_lengths((0..50).map(|group| (group.into(), group))), [23, 23, 4]);
        assert_eq!(part_lengths((0..100).map(|block| (block * 4096, block as u32 % 2))), [44, 44, 12]);
    }
}

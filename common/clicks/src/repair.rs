//! Making the heads of click logs agree with their runs, in a backup that read them at different moments.
//! A head that is behind would give a new run the number of an old one, which tallies take for counted.

use std::collections::BTreeMap;

use linkmill_backend::{Item, RecordKind};
use linkmill_model::tally::{Block, Run, Tally};
use linkmill_store::{Record, keys};

#[derive(Default)]
pub struct BlockRepair(BTreeMap<u64, Block>);

impl BlockRepair {
    /// `None` if the item has no bearing on a head.
    pub fn see(&mut self, (key, value): &Item) -> Option<()> {
        let head = self.0.entry(keys::parse_click_block(key)?).or_default();
        let next_run = match key.kind()? {
            RecordKind::ClickBlocks => {
                let stored = Block::decode(value).ok()?;
                (head.first_run, head.clicked) = (stored.first_run, stored.clicked);
                stored.next_run
            }
            RecordKind::ClickRuns => {
                let run = Run::decode(value).ok()?;
                head.log_bytes += run.plain_size() as u64;
                run.number + 1
            }
            _ => Tally::decode(value).ok()?.next_run,
        };
        head.next_run = head.next_run.max(next_run);
        Some(())
    }

    pub fn heads(&self) -> impl Iterator<Item = Item> {
        self.0.iter().map(|(number, head)| (keys::click_block(*number).item, head.encode()))
    }
}

#[cfg(test)]
mod tests {
    use linkmill_model::clicks::Clicks;

    use super::*;

    #[test]
    fn a_head_comes_after_every_run_that_the_backup_knows_of() {
        let behind = Block { first_run: 2, next_run: 3, log_bytes: 900, clicked: vec![5] };
        let run = Run { number: 7, clicks: Clicks::default() };
        let tally = Tally { next_run: 4, ..Tally::default() };
        let mut repair = BlockRepair::default();
        repair.see(&(keys::click_run(0, 7).item, run.encode()));
        repair.see(&(keys::click_block(0).item, behind.encode()));
        repair.see(&(keys::link_tally(4096).item, tally.encode()));

        let heads: Vec<_> = repair.heads().map(|(_, value)| Block::decode(&value).unwrap()).collect();
        let mended = Block { next_run: 8, log_bytes: run.plain_size() as u64, ..behind };
        assert_eq!(heads, [mended, Block { next_run: 4, ..Block::default() }]);
    }
}

//! Making the counts in a table's backup agree, since its records were read at different moments.

use std::collections::BTreeMap;

use linkmill_backend::{Item, RecordKind};
use linkmill_model::WorkspaceName;
use linkmill_model::tally::{Block, Run, Tally};
use linkmill_model::visits::{Segment, VisitsBuilder};
use linkmill_store::{Actor, Db, Record, Result, keys};

use crate::append::derive;
use crate::log::Log;

const CAMPAIGNS_IN_A_COMMIT: usize = 32;

/// Adds to the tallies the clicks that came after they were read. The log was read last, and no fold ran during
/// the backup, so its tail has them all.
pub async fn count_tail_again(db: &Db, workspace: &WorkspaceName) -> Result<()> {
    let log = Log::open(db, workspace).await?;
    for number in Segment::numbers_of(&log.head.tail()) {
        for segment in log.segments(&[number]).await? {
            let (all, visits) = (Vec::from_iter(segment.iter()), &segment.visits);
            // Like a batch, each piece is of one day, and has few enough campaigns for a commit.
            let days =
                all.chunk_by(|(_, a, _), (_, b, _)| visits.time_of(a).day() == visits.time_of(b).day());
            let most = if visits.memberships.len() > CAMPAIGNS_IN_A_COMMIT {
                CAMPAIGNS_IN_A_COMMIT
            } else {
                all.len()
            };
            for piece in days.flat_map(|day| day.chunks(most)) {
                let mut builder = VisitsBuilder::default();
                builder.add(visits, piece.iter().map(|&(_, visit, link)| (visit, link)));
                let (first, piece) = (piece[0].0, builder.finish());
                db.transact(&Actor::Operator, async |tx| derive(&tx, workspace, first, &piece).await).await?;
            }
        }
    }
    Ok(())
}

/// A block's head that is behind its runs would give a new run the number of an old one, which tallies take for counted.
#[derive(Default)]
pub struct BlockRepair(BTreeMap<u64, Block>);

impl BlockRepair {
    /// `None` if the item has no bearing on a head.
    pub fn see(&mut self, (key, value): &Item) -> Option<()> {
        let head = self.0.entry(keys::parse_click_block(key)?).or_default();
        let next_run = match key.kind()? {
            RecordKind::ClickBlocks => {
                let stored = Block::decode(value).ok()?;
                (head.first_run, head.clicked, head.through) =
                    (stored.first_run, stored.clicked, stored.through);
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
        let behind =
            Block { first_run: 2, next_run: 3, log_bytes: 900, clicked: vec![5], ..Block::default() };
        let run = Run { number: 7, clicks: Clicks::default(), through: 0 };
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

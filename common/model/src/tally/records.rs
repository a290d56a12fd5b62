//! The records in which clicks are kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Figures, History, Periods, Totals};
use crate::clicks::{Click, Clicks};
use crate::visits::Position;
use crate::{Serial, WorkspaceName};

/// The counted clicks of a link, a campaign or a workspace. It stays small: older periods move to pages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub totals: Totals,
    pub clicked_links: i64,
    pub periods: Periods,
    /// The sum of its pages.
    pub paged: Figures,
    /// Goes up whenever its pages change.
    pub generation: u32,
    /// Only format 1 has set it, when it joined old periods into days.
    pub rolled_through: Option<Vec<u8>>,
    /// For a link: the number of the first run of its block that this tally does not include.
    pub next_run: u64,
    /// It includes its subject's visits before this position of the log.
    #[serde(default)]
    pub through: Position,
}

/// The head of the runs that 4,096 neighbouring links share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// The runs before this one are merged and gone.
    pub first_run: u64,
    pub next_run: u64,
    pub log_bytes: u64,
    /// A bit for each link that a person has clicked.
    pub clicked: Vec<u64>,
    /// For each workspace, the position before which its visits to these links have been folded in.
    #[serde(default)]
    pub through: BTreeMap<WorkspaceName, Position>,
}

/// Clicks on a block's links, from one stretch of one workspace's log.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub number: u64,
    pub clicks: Clicks,
    /// Where that stretch ends.
    #[serde(default)]
    pub through: Position,
}

impl Tally {
    pub fn add_clicks(&mut self, clicks: &Clicks, entries: &[Click]) {
        entries.iter().for_each(|click| self.totals.add_click(clicks, click));
        self.periods.add_clicks(clicks, entries);
    }

    /// Adds a link's entries of a run, unless it includes them. Runs must come in order.
    pub fn add_run(&mut self, run: &Run, entries: &[Click]) {
        if run.number >= self.next_run && !entries.is_empty() {
            (self.next_run, self.through) = (run.number + 1, self.through.max(run.through));
            self.add_clicks(&run.clicks, entries);
        }
    }

    pub fn add_to(&self, history: &mut History) {
        history.totals.add(self.totals);
        history.all_time.add(&self.paged);
        history.all_time.add(&self.periods.sum());
        history.periods.add(&self.periods);
    }
}

impl Block {
    pub const LINKS: u64 = 4096;

    pub fn number_of(serial: Serial) -> u64 {
        serial / Self::LINKS
    }

    pub fn is_clicked(&self, serial: Serial) -> bool {
        let position = serial % Self::LINKS;
        self.clicked.get((position / 64) as usize).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    /// True if the link had not been clicked before.
    pub fn mark_clicked(&mut self, serial: Serial) -> bool {
        let position = serial % Self::LINKS;
        let (word, bit) = ((position / 64) as usize, 1 << (position % 64));
        self.clicked.resize(self.clicked.len().max(word + 1), 0);
        let is_first = self.clicked[word] & bit == 0;
        self.clicked[word] |= bit;
        is_first
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clicks::{Agent, ClickKind};
    use crate::samples::{NOW, spring};

    #[test]
    fn only_the_first_click_on_a_link_marks_it() {
        let mut block = Block::default();
        let serials = [4096, 8191, 4096 + 64, 8191, 4096];
        assert_eq!(serials.map(|serial| block.mark_clicked(serial)), [true, true, true, false, false]);
    }

    #[test]
    fn a_run_is_added_to_a_tally_once() {
        let click = Click {
            serial: 1,
            second: 0,
            kind: ClickKind::Person,
            group: 0,
            agent: 0,
            referrer: 0,
            country: None,
            count: 2,
        };
        let clicks = Clicks {
            start: NOW,
            groups: vec![spring()],
            agents: vec![Agent::default()],
            referrers: vec!["".into()],
            entries: vec![click],
        };
        let mut tally = Tally::default();
        for number in [4, 4, 3, 5] {
            tally.add_run(&Run { number, clicks: clicks.clone(), through: 0 }, &[click]);
        }
        assert_eq!((tally.totals.clicks, tally.periods.sum().clicks), (4, 4));
    }
}

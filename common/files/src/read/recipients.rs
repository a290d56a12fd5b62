//! Noticing a list of recipients whose rows would all get the same link.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use linkmill_model::rows::{Field, Layout, Row};
use linkmill_model::{Code, Problem};

use crate::values::truth;

pub const CHECKED_ROWS: usize = 1000;
const LEAST_ROWS: usize = 100;

/// The rows that would share one link.
struct Group {
    rows: usize,
    first_others: u64,
    others_differ: bool,
}

#[derive(Default)]
pub struct Recipients {
    rows: usize,
    groups: HashMap<u64, Group>,
}

impl Recipients {
    /// Takes note of a row. True once enough rows have been seen to decide.
    pub fn see(&mut self, layout: &Layout, row: Row) -> bool {
        self.rows += 1;
        if let Some((link, others)) = fingerprints(layout, row) {
            let group = self.groups.entry(link).or_insert(Group {
                rows: 0,
                first_others: others,
                others_differ: false,
            });
            group.rows += 1;
            group.others_differ |= others != group.first_others;
        }
        self.rows == CHECKED_ROWS
    }

    pub fn check(self) -> Result<(), Problem> {
        let sharing: usize =
            self.groups.values().filter(|group| group.others_differ).map(|group| group.rows).sum();
        if self.rows < LEAST_ROWS || 2 * sharing <= self.rows {
            return Ok(());
        }
        Err(Code::RefMissing.because(format!(
            "{sharing} of the first {} rows share a URL while their other cells differ, and who clicked a shared link \
             cannot be told later: give refColumn (in JSON, a ref) for a link each, or shareLinks=true",
            self.rows
        )).with_field("refColumn"))
    }
}

/// Hashes of the cells that decide the row's link, and of the others. `None` if its link is its own.
fn fingerprints(layout: &Layout, row: Row) -> Option<(u64, u64)> {
    let (mut link, mut others, mut has_url) = (DefaultHasher::new(), DefaultHasher::new(), false);
    for (cell, column) in row.cells().map(str::trim).zip(0..).filter(|(cell, _)| !cell.is_empty()) {
        let field = layout.fields.iter().find(|(_, index)| *index == column).map(|&(field, _)| field);
        has_url |= field == Some(Field::LongUrl);
        match field {
            Some(Field::Ref | Field::MaxClicks) => return None,
            Some(Field::Unique) if truth(cell) == Some(true) => return None,
            None | Some(Field::Title | Field::Tags) => (column, cell).hash(&mut others),
            Some(_) => (column, cell).hash(&mut link),
        }
    }
    (has_url && row.problem.is_none()).then(|| (link.finish(), others.finish()))
}

//! One row of a table, before its columns have a meaning.

use linkmill_model::{Code, LongUrl, Problem, limits};

/// A row may exceed its limit by the columns of our own results, which are dropped later.
const MAX_BYTES: usize = 2 * limits::ROW_BYTES;

#[derive(Clone, Debug, Default)]
pub struct RawRow {
    text: String,
    ends: Vec<usize>,
    pub flaw: Option<Problem>,
    /// Whether a blank row came before it. It is set only on the rows of a sample.
    pub follows_gap: bool,
}

pub fn row_too_large() -> Problem {
    Code::RowTooLarge
        .because(format!("the row has more than {} bytes; its long cells are left out", limits::ROW_BYTES))
}

impl RawRow {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.flaw = None;
    }

    pub fn push(&mut self, cell: &str) {
        if self.text.len() + self.ends.len() + cell.len() < MAX_BYTES {
            self.text.push_str(cell);
        } else {
            self.flaw.get_or_insert_with(row_too_large);
        }
        if self.ends.len() < MAX_BYTES {
            self.ends.push(self.text.len());
        }
    }

    /// Keeps `width` cells, the last of which takes in those after it.
    pub fn fold(&mut self, width: usize, delimiter: &str) {
        let kept = width.saturating_sub(1);
        let last = self.cells().skip(kept).collect::<Vec<_>>().join(delimiter);
        self.ends.truncate(kept);
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
        self.push(&last);
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    /// Trimmed, and empty if the row is shorter than that.
    pub fn cell(&self, column: usize) -> &str {
        let start = column.checked_sub(1).and_then(|before| self.ends.get(before)).copied().unwrap_or(0);
        self.ends.get(column).map_or("", |&end| self.text[start..end].trim())
    }

    pub fn is_blank(&self) -> bool {
        self.flaw.is_none() && self.text.trim_start().is_empty()
    }

    /// How many cells are not blank.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn url_position(&self) -> Option<usize> {
        self.cells().position(is_url)
    }
}

pub fn is_url(cell: &str) -> bool {
    (cell.contains('.') || cell.contains("://")) && LongUrl::parse(cell).is_ok()
}

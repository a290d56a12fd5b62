//! One row of a table, before its columns have a meaning.

use std::rc::Rc;

use linkmill_model::{Code, LongUrl, Problem, limits};

/// A row may exceed its limit by the columns of our own results, which are dropped later.
const MAX_BYTES: usize = 2 * limits::ROW_BYTES;

#[derive(Clone, Debug, Default)]
pub struct RawRow {
    text: String,
    ends: Vec<usize>,
    pub flaw: Option<Problem>,
    /// Its number in the file, as a spreadsheet shows it.
    pub number: u32,
    /// Each with its column.
    pub marks: Vec<(usize, Mark)>,
    /// Whether a blank row came before it. It is set only on the rows of a sample.
    pub follows_gap: bool,
}

/// What a sheet's cell has beside its text.
#[derive(Clone, Debug)]
pub enum Mark {
    Hyperlink(Rc<str>),
    /// A formula works out the target, and only the label is stored.
    ComputedHyperlink,
    /// A formula that was never calculated.
    NoValue,
    /// Such as `#N/A`.
    Error,
}

pub fn row_too_large() -> Problem {
    Code::RowTooLarge
        .because(format!("the row has more than {} bytes; its long cells are left out", limits::ROW_BYTES))
}

impl RawRow {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.marks.clear();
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

    pub fn replace(&mut self, column: usize, cell: &str) {
        let old = Self {
            text: std::mem::take(&mut self.text),
            ends: std::mem::take(&mut self.ends),
            ..Self::default()
        };
        old.cells().enumerate().for_each(|(index, own)| self.push(if index == column { cell } else { own }));
    }

    pub fn has_web_hyperlink(&self, column: usize) -> bool {
        let is_to_the_web = |mark: &Mark| match mark {
            Mark::Hyperlink(target) => is_url(target),
            other => matches!(other, Mark::ComputedHyperlink),
        };
        self.marks.iter().any(|(at, mark)| *at == column && is_to_the_web(mark))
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
        self.flaw.is_none() && self.marks.is_empty() && self.text.trim_start().is_empty()
    }

    /// How many cells are not blank.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn url_position(&self) -> Option<usize> {
        let linked =
            || self.marks.iter().map(|&(column, _)| column).find(|&column| self.has_web_hyperlink(column));
        // Beside a web address, `tel:` or `mailto:` is more likely a customer's data than a destination.
        self.cells().position(is_url).or_else(linked).or_else(|| self.cells().position(is_app_url))
    }
}

/// Much text parses as a URL, such as a column's name `tel:home`.
fn is_app_url(cell: &str) -> bool {
    let Some((_, rest)) = cell.split_once(':') else { return false };
    let has_address = || rest.contains(|c: char| c.is_ascii_digit() || c == '@');
    LongUrl::parse(cell).is_ok_and(|url| rest.starts_with("//") || (url.is_for_message() && has_address()))
}

pub fn is_url(cell: &str) -> bool {
    (cell.contains('.') || cell.contains("://")) && LongUrl::is_web_address(cell)
}

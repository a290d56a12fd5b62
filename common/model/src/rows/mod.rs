//! A job's input: the caller's own cells, and what its columns mean.

mod field;
mod layout;

use serde::{Deserialize, Serialize};

pub use self::field::Field;
pub use self::layout::{Dialect, FileKind, Layout, RowLink, Template, TemplatePart};
use crate::Problem;

/// The rows of one chunk, with all their text in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rows {
    text: String,
    cell_lengths: Vec<u32>,
    row_widths: Vec<u32>,
    /// Rows that the reader could not make sense of, by their index.
    problems: Vec<(u32, Problem)>,
    /// Each row's number in its file. Chunks of format 1 have none.
    #[serde(default)]
    numbers: RowNumbers,
    /// What an earlier job's results said of a row, by its index.
    #[serde(default)]
    earlier: Vec<(u32, EarlierResult)>,
}

/// The index and the number of each row that does not follow straight on the one before it.
type RowNumbers = Vec<(u32, u32)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierResult {
    /// One for each of the row's links, or none.
    pub short_urls: Vec<String>,
    /// Whether an update gave the link all of the row's values.
    pub was_updated: bool,
}

/// What is known of a row beside its cells.
#[derive(Clone, Debug, Default)]
pub struct RowFacts {
    /// As a spreadsheet shows it, so the header and blank rows count.
    pub number: Option<u32>,
    pub problem: Option<Problem>,
    pub earlier: Option<EarlierResult>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row<'a> {
    text: &'a str,
    cell_lengths: &'a [u32],
    pub number: Option<u32>,
    pub problem: Option<&'a Problem>,
    pub earlier: Option<&'a EarlierResult>,
}

impl Rows {
    pub const MAX_ROWS: usize = 1000;
    /// With one more row of the largest size, a chunk still fits one stored value.
    const FULL_BYTES: usize = 240 << 10;

    /// The cells, with a byte for each, must be within [`crate::limits::ROW_BYTES`].
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>, facts: RowFacts) {
        let index = self.row_widths.len() as u32;
        let expected = self.numbers.last().map(|&(first, number)| number + (index - first));
        self.numbers.extend(facts.number.filter(|_| facts.number != expected).map(|number| (index, number)));
        self.problems.extend(facts.problem.map(|problem| (index, problem)));
        self.earlier.extend(facts.earlier.map(|earlier| (index, earlier)));
        let cells_before = self.cell_lengths.len();
        for cell in cells {
            self.text.push_str(cell);
            self.cell_lengths.push(cell.len() as u32);
        }
        self.row_widths.push((self.cell_lengths.len() - cells_before) as u32);
    }

    /// The same rows, but those at these indexes have no cells. They keep the short URLs that they came with.
    pub fn blanked(&self, is_blanked: impl Fn(usize) -> bool) -> Self {
        let mut rows = Self::default();
        for (index, row) in self.iter().enumerate() {
            let problem = row.problem.map(|it| if is_blanked(index) { it.erased() } else { it.clone() });
            let facts = RowFacts { number: row.number, problem, earlier: row.earlier.cloned() };
            rows.push(row.cells().filter(|_| !is_blanked(index)), facts);
        }
        rows
    }

    pub fn empty_with_same_room(&self) -> Self {
        Self { text: String::with_capacity(self.text.capacity()), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.row_widths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.row_widths.is_empty()
    }

    /// `other_bytes` is the size of the rows' earlier results, which the caller has added up.
    pub fn is_full(&self, other_bytes: usize) -> bool {
        let bytes = self.text.len() + self.cell_lengths.len() + self.problems.len() * 400 + other_bytes;
        self.len() >= Self::MAX_ROWS || bytes >= Self::FULL_BYTES
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        let (mut text, mut lengths) = (self.text.as_str(), self.cell_lengths.as_slice());
        let (mut problems, mut all_earlier) =
            (self.problems.iter().peekable(), self.earlier.iter().peekable());
        let (mut jumps, mut number) = (self.numbers.iter().peekable(), None);
        self.row_widths.iter().zip(0..).map(move |(&width, index)| {
            let (cell_lengths, own_text);
            (cell_lengths, lengths) = lengths.split_at_checked(width as usize).unwrap_or_default();
            let bytes = cell_lengths.iter().map(|&length| length as usize).sum();
            (own_text, text) = text.split_at_checked(bytes).unwrap_or_default();
            let problem = problems.next_if(|(row, _)| *row == index).map(|(_, problem)| problem);
            let earlier = all_earlier.next_if(|(row, _)| *row == index).map(|(_, earlier)| earlier);
            let jump = jumps.next_if(|(row, _)| *row == index).map(|&(_, number)| number);
            number = jump.or(number.map(|before: u32| before + 1));
            Row { text: own_text, cell_lengths, number, problem, earlier }
        })
    }
}

impl<'a> Row<'a> {
    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.text;
        self.cell_lengths.iter().map(move |&length| {
            let cell;
            (cell, rest) = rest.split_at_checked(length as usize).unwrap_or_default();
            cell
        })
    }

    /// Empty if the row is shorter than that.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells().nth(column).unwrap_or("")
    }
}

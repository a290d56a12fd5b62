//! A job's input: the caller's own cells, and what its columns mean.

use serde::{Deserialize, Serialize};

use crate::Problem;

/// The rows of one chunk, with all their text in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rows {
    text: String,
    cell_lengths: Vec<u32>,
    row_widths: Vec<u32>,
    /// Rows that the reader could not make sense of, by their index.
    problems: Vec<(u32, Problem)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row<'a> {
    text: &'a str,
    cell_lengths: &'a [u32],
    pub problem: Option<&'a Problem>,
}

impl Rows {
    pub const MAX_ROWS: usize = 1000;
    /// With one more row of the largest size, a chunk still fits one stored value.
    const FULL_BYTES: usize = 240 << 10;

    /// The cells, with a byte for each, must be within [`crate::limits::ROW_BYTES`].
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>, problem: Option<Problem>) {
        self.problems.extend(problem.map(|problem| (self.row_widths.len() as u32, problem)));
        let cells_before = self.cell_lengths.len();
        for cell in cells {
            self.text.push_str(cell);
            self.cell_lengths.push(cell.len() as u32);
        }
        self.row_widths.push((self.cell_lengths.len() - cells_before) as u32);
    }

    pub fn len(&self) -> usize {
        self.row_widths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.row_widths.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let bytes = self.text.len() + self.cell_lengths.len() + self.problems.len() * 400;
        self.len() >= Self::MAX_ROWS || bytes >= Self::FULL_BYTES
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        let (mut text, mut lengths) = (self.text.as_str(), self.cell_lengths.as_slice());
        let mut problems = self.problems.iter().peekable();
        self.row_widths.iter().zip(0..).map(move |(&width, index)| {
            let (cell_lengths, own_text);
            (cell_lengths, lengths) = lengths.split_at_checked(width as usize).unwrap_or_default();
            let bytes = cell_lengths.iter().map(|&length| length as usize).sum();
            (own_text, text) = text.split_at_checked(bytes).unwrap_or_default();
            let problem = problems.next_if(|(row, _)| *row == index).map(|(_, problem)| problem);
            Row { text: own_text, cell_lengths, problem }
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

/// A meaning that a column can have. It is stored by position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    LongUrl,
    Key,
    Domain,
    Campaign,
    Ref,
    Unique,
    Title,
    Tags,
    ExpiresAt,
    NotBefore,
    MaxClicks,
    ForwardQuery,
    RedirectStatus,
    CacheSeconds,
    FallbackUrl,
    Rules,
    UtmSource,
    UtmMedium,
    UtmCampaign,
    UtmTerm,
    UtmContent,
    ShortUrl,
    /// An imported link's second, chosen back-half.
    CustomUrl,
    CreatedAt,
    Clicks,
    ClicksLeft,
    Status,
    Paused,
    Enabled,
    /// Something that an import cannot carry, such as a password. Several columns can have it.
    Restriction,
}

impl Field {
    pub const COUNT: usize = Self::Restriction as usize + 1;
}

/// A job's columns and their meanings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The names that results give the caller's columns.
    pub columns: Vec<String>,
    /// Each meaning that is in use, with its column.
    pub fields: Vec<(Field, u32)>,
}

impl Layout {
    /// Each meaning with its column's name, as a job reports them.
    pub fn used_columns(&self) -> Vec<(Field, String)> {
        let name = |column: u32| self.columns.get(column as usize).map_or("", String::as_str);
        let short = |name: &str| name[..name.floor_char_boundary(100)].to_owned();
        self.fields.iter().map(|&(field, column)| (field, short(name(column)))).collect()
    }
}

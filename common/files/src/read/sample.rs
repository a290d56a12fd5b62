//! The first rows of a table, and which of them is its header.

use std::cmp::Reverse;

use super::raw_row::RawRow;
use crate::names::{URL_COLUMNS, link_field, normal};
use crate::{Input, InputFormat};

pub const SAMPLE_ROWS: usize = 200;
const TITLE_ROWS: usize = 30;

/// Beside [`URL_COLUMNS`], the names that mark a header for certain.
const SURE_NAMES: [&str; 6] = ["shorturl", "shortlink", "destinationurl", "originalurl", "customkey", "key"];
/// What else the first line of a plain list may be, without being a bad row.
const LIST_TITLES: [&str; 8] =
    ["urls", "longurls", "links", "website", "websites", "page", "landingpage", "address"];

#[derive(Clone, Copy)]
pub struct Header {
    pub index: usize,
    /// Whether it has a name that we know, rather than just the looks of a header.
    pub is_sure: bool,
}

pub struct Sample {
    /// Blank rows are left out.
    pub records: Vec<RawRow>,
    /// The indexes of the rows that hold a URL.
    with_url: Vec<usize>,
    pub header: Option<Header>,
}

impl Sample {
    /// `next` fills a record, or says that there are no more.
    pub fn take<E>(input: &Input, mut next: impl FnMut(&mut RawRow) -> Result<bool, E>) -> Result<Self, E> {
        let (mut records, mut record) = (Vec::new(), RawRow::default());
        while records.len() < SAMPLE_ROWS && next(&mut record)? {
            if record.is_blank() {
                record.follows_gap = true;
            } else {
                records.push(std::mem::take(&mut record));
            }
        }
        // With `to`, a URL in a row is some of the caller's data, and says nothing of where the data begins.
        let has_url = |&index: &usize| !input.has_to() && records[index].url_position().is_some();
        let with_url = (0..records.len()).filter(has_url).collect();
        let mut sample = Self { records, with_url, header: None };
        sample.header = sample.sure_header(input).or_else(|| sample.likely_header(input));
        Ok(sample)
    }

    /// For rows that name their cells themselves.
    pub fn with_header(header: RawRow, rows: Vec<RawRow>) -> Self {
        let records = [header].into_iter().chain(rows).collect();
        Self { records, with_url: Vec::new(), header: Some(Header { index: 0, is_sure: true }) }
    }

    pub fn url_rows(&self) -> impl ExactSizeIterator<Item = &RawRow> + Clone {
        self.with_url.iter().map(|&index| &self.records[index])
    }

    pub fn has_urls(&self) -> bool {
        !self.with_url.is_empty()
    }

    pub fn header_row(&self) -> Option<&RawRow> {
        self.header.map(|header| &self.records[header.index])
    }

    /// How many records the header and the titles above it take.
    pub fn data_start(&self) -> usize {
        self.header.map_or(0, |header| header.index + 1)
    }

    /// The number of cells that most data rows have.
    pub fn width(&self) -> usize {
        self.usual(RawRow::width)
    }

    /// The commonest value among the rows with a URL, or among all if none has one. The least on a tie.
    fn usual(&self, measure: fn(&RawRow) -> usize) -> usize {
        let mut values: Vec<_> = match self.has_urls() {
            true => self.url_rows().map(measure).collect(),
            false => self.records.iter().map(measure).collect(),
        };
        values.sort_unstable();
        values
            .chunk_by(|one, other| one == other)
            .min_by_key(|run| Reverse(run.len()))
            .map_or(1, |run| run[0])
    }

    fn candidates(&self) -> impl Iterator<Item = (usize, &RawRow)> {
        let first = self.records.iter().enumerate().take(TITLE_ROWS + 1);
        first.filter(|(index, record)| record.flaw.is_none() && !self.with_url.contains(index))
    }

    fn sure_header(&self, input: &Input) -> Option<Header> {
        let chosen = names_in_options(input);
        let is_sure = |name: String| {
            let mut known =
                URL_COLUMNS.into_iter().chain(SURE_NAMES).chain(chosen.iter().map(String::as_str));
            !name.is_empty() && known.any(|known| known == name)
        };
        // One title may hold a URL, such as the report's own. Nothing after the data began is a header.
        let is_above_data = |index: usize, record: &RawRow| match self.with_url
            [..self.with_url.partition_point(|&row| row < index)]
        {
            [] => true,
            [title] => self.records[title].filled() < record.filled(),
            _ => false,
        };
        let mut named = self
            .candidates()
            .filter(|&(index, record)| {
                is_above_data(index, record) && record.cells().map(normal).any(is_sure)
            })
            .peekable();
        let first = named.peek()?.0;
        let data = self.with_url.iter().copied().find(|&row| row > first).unwrap_or(usize::MAX);
        let named =
            named.filter(|(index, record)| *index == first || self.has_urls() || record.cells().all(is_name));
        let (index, _) =
            named.filter(|&(index, _)| index < data).min_by_key(|(_, record)| Reverse(record.filled()))?;
        Some(Header { index, is_sure: true })
    }

    /// A doubtful row is taken for data and not for a title. As data it fails visibly; as a title it would
    /// vanish.
    fn likely_header(&self, input: &Input) -> Option<Header> {
        let filled = match self.usual(RawRow::filled) {
            // In a short file without URLs, the titles can be the commonest rows.
            1 if !self.has_urls() && self.width() > 1 => {
                self.records.iter().map(RawRow::filled).max().unwrap_or(1)
            }
            usual => usual,
        };
        // Where no row has a URL, the header is at the latest the first row that is as full as most.
        let after_first_full =
            || self.records.iter().position(|record| record.filled() >= filled).map_or(1, |at| at + 1);
        let data = self.with_url.first().copied().unwrap_or_else(after_first_full);
        let url_column = self.url_rows().next().and_then(RawRow::url_position).unwrap_or(0);
        let has_field = |record: &RawRow| record.cells().any(|cell| link_field(&normal(cell)).is_some());
        let could_be = |record: &RawRow| match record.width() {
            1 if input.format == InputFormat::Text => LIST_TITLES.contains(&normal(record.cell(0)).as_str()),
            1 => is_name(record.cell(0)) && !record.cell(0).contains(['.', '/', ':']),
            _ if record.filled() == 1 && record.cell(url_column).is_empty() => false,
            _ => has_field(record) || (2 * record.filled() >= filled && record.cells().all(is_name)),
        };
        let above_data = self.candidates().filter(|&(index, record)| index < data && could_be(record));
        let rank = |record: &RawRow| (record.filled().min(filled), record.follows_gap, has_field(record));
        let (index, _) = above_data.min_by_key(|(_, record)| Reverse(rank(record)))?;
        Some(Header { index, is_sure: false })
    }
}

/// The columns that options name, in [`normal`] form. A number names none.
pub fn names_in_options(input: &Input) -> Vec<String> {
    input
        .named_columns()
        .iter()
        .filter(|name| name.parse::<usize>().is_err())
        .map(|name| normal(name))
        .collect()
}

fn is_name(cell: &str) -> bool {
    let is_number = cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    !is_number && !cell.contains('@') && !cell.contains("://")
}

//! What a sheet's hyperlinks and formulas mean for a row, once its columns have their meanings.

use std::ops::Range;

use linkmill_model::rows::{Field, Layout};
use linkmill_model::{Code, LongUrl, Problem};

use super::raw_row::{Mark, RawRow};
use super::sink::Sink;

/// Its indexes are those of the file.
pub struct MarkReader {
    /// Only in these does a hyperlink's target replace its label. Elsewhere the label is the caller's data.
    with_urls: Vec<usize>,
    used: Vec<usize>,
    ignored: Vec<usize>,
}

impl MarkReader {
    /// The layout and `ignored` do not count the `dropped` columns.
    pub fn new(layout: &Layout, ignored: &[usize], dropped: &Range<usize>) -> Self {
        let in_file = |column: usize| if column < dropped.start { column } else { column + dropped.len() };
        let is_url = |field: &Field| {
            matches!(field, Field::LongUrl | Field::FallbackUrl | Field::ShortUrl | Field::CustomUrl)
        };
        Self {
            with_urls: layout
                .uses()
                .filter(|(field, _)| is_url(field))
                .map(|(_, at)| in_file(at as usize))
                .collect(),
            used: layout.uses().map(|(_, at)| in_file(at as usize)).collect(),
            ignored: ignored.iter().copied().map(in_file).collect(),
        }
    }

    pub fn apply(&self, record: &mut RawRow, sink: &mut Sink) -> Result<(), Problem> {
        let mut applied = Ok(());
        for (column, mark) in std::mem::take(&mut record.marks) {
            let why = match mark {
                Mark::Hyperlink(target) if self.with_urls.contains(&column) => {
                    let shown = record.cell(column);
                    if shown.contains("://") && LongUrl::parse(shown).ok() != LongUrl::parse(&target).ok() {
                        sink.checks.misleading_hyperlinks.add(Some(record.number));
                    }
                    record.replace(column, &target);
                    continue;
                }
                Mark::ComputedHyperlink if self.with_urls.contains(&column) => {
                    "computes its hyperlink, and the workbook holds only the label: put the URL itself in a column"
                }
                Mark::NoValue if self.used.contains(&column) || !self.ignored.contains(&column) => {
                    "has a formula with no stored value: open the workbook in a spreadsheet program, and save it"
                }
                Mark::Error if self.used.contains(&column) => "has a formula that failed: correct it",
                _ => continue,
            };
            applied = applied
                .and(Err(Code::CellUnreadable.because(format!("the cell in column {} {why}", column + 1))));
        }
        applied
    }
}

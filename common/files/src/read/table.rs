//! From a table's records to a job's rows, for delimited text and sheets alike.

use std::ops::Range;

use linkmill_model::job::Mode;
use linkmill_model::rows::{Field, FileKind, Layout, RowFacts};
use linkmill_model::{Code, Problem};

use super::columns::{self, Column, Columns};
use super::earlier::Earlier;
use super::marks::MarkReader;
use super::raw_row::RawRow;
use super::resent::still_failing;
use super::sample::Sample;
use super::sink::Sink;
use super::split::UNSPLIT;
use crate::Input;
use crate::formula::unguard;
use crate::names::column_name;

pub const MAX_COLUMNS: usize = 2000;
/// What is stored in place of a password.
const WITHHELD: &str = "(withheld)";

pub struct TableReader<'a> {
    input: &'a Input<'a>,
    /// `None` for a sheet or JSON, whose cells cannot be split in the wrong place.
    delimiter: Option<u8>,
    width: usize,
    /// Up to this width, blank cells beyond the header are only padding.
    padded_width: usize,
    /// The columns that an earlier job's results added.
    dropped: Range<usize>,
    earlier: Earlier,
    marks: MarkReader,
    ends_with_url: bool,
    is_guarded: bool,
    passwords: Vec<usize>,
}

impl<'a> TableReader<'a> {
    /// Sets the sink's layout.
    pub fn new(
        sample: &Sample,
        delimiter: Option<u8>,
        input: &'a Input,
        sink: &mut Sink,
    ) -> Result<Self, Problem> {
        let rows = &sample.records[sample.data_start()..];
        let mut names: Vec<String> = match sample.header_row() {
            Some(header) => header.cells().map(str::to_owned).collect(),
            None => vec![String::new(); sample.width()],
        };
        if delimiter.is_none() {
            names.resize(rows.iter().map(RawRow::width).fold(names.len(), usize::max), String::new());
        }
        check_width(names.len())?;
        let is_our_export = columns::is_our_export(&names, input.mode());
        let mut earlier = Earlier::new(&names, rows, is_our_export, input);
        let (dropped, is_guarded) =
            (earlier.added_columns(), earlier.kind != FileKind::Callers || input.mode() == Mode::Import);
        let column = |index: usize| {
            let name = if is_guarded { unguard(&names[index]) } else { &names[index] };
            let hyperlinks = rows.iter().filter(|row| row.has_web_hyperlink(index)).count();
            Column::new(name, rows.iter().map(|row| row.cell(index)).collect(), hyperlinks)
        };
        let mut columns =
            Columns((0..names.len()).filter(|index| !dropped.contains(index)).map(column).collect());

        match understand(&mut columns, sample.header.is_some(), input, &mut earlier, sink) {
            // A file without rows is refused later, with a clearer message than that of a missing column.
            Err(problem) if problem.code == Code::ColumnMissing && rows.is_empty() => {}
            Err(problem)
                if earlier.kind == FileKind::OurResults
                    && input.options.like.is_none()
                    && problem.code != Code::InvalidField =>
            {
                let message = format!(
                    "{problem}. These are a job's results: like with that job's id gives them its options again"
                );
                sink.refuse(Problem { message, ..problem })?
            }
            understood => understood.or_else(|problem| sink.refuse(problem))?,
        }
        if let Some(delimiter) = delimiter.filter(|&delimiter| delimiter != UNSPLIT) {
            sink.layout().dialect.delimiter = delimiter;
        }
        let ends_with_url = columns.0.last().is_some_and(|column| column.fields.contains(&Field::LongUrl));
        Ok(Self {
            input,
            delimiter,
            width: names.len(),
            // If the URL is not the last column, an extra blank cell may mean that a delimiter inside the URL
            // has pushed the later cells along.
            padded_width: match rows.len() {
                _ if ends_with_url => usize::MAX,
                0 | 1 => 0,
                _ => rows.iter().map(RawRow::width).min().unwrap_or(0),
            },
            marks: MarkReader::new(sink.layout(), &columns.matching(|column| column.is_ignored), &dropped),
            dropped,
            earlier,
            ends_with_url,
            is_guarded,
            passwords: columns.matching(|column| column.holds_passwords(input.mode())),
        })
    }

    pub fn push(&self, record: &mut RawRow, sink: &mut Sink) -> Result<(), Problem> {
        let width = self.fit(record, sink.layout())?;
        let mut problem = record.flaw.take();
        if let Some(problem) = problem.as_mut().filter(|_| !self.passwords.is_empty()) {
            // In a broken row, the password could be in any cell, and so in the message.
            problem.message =
                problem.code.title().to_lowercase() + "; it may hold a password, so its cells are left out";
            record.clear();
        }
        let problem = problem.or_else(|| self.marks.apply(record, sink).err());
        let facts = RowFacts {
            number: Some(record.number),
            problem: problem.or_else(|| still_failing(&self.earlier.error_of(record)?, self.ends_with_url)),
            earlier: self.earlier.result_of(record, self.input.config),
        };
        let callers =
            record.cells().take(width).enumerate().filter(|(index, _)| !self.dropped.contains(index));
        let cells = callers.enumerate().map(|(column, (_, cell))| match cell {
            _ if self.passwords.contains(&column) && !says_no_password(cell) => WITHHELD,
            _ if self.is_guarded => unguard(cell),
            _ => cell,
        });
        sink.push(cells, facts)
    }

    /// Deals with cells beyond the header, and says how many cells count.
    fn fit(&self, record: &mut RawRow, layout: &mut Layout) -> Result<usize, Problem> {
        let (cells, width) = (record.width(), self.width);
        if cells <= width {
            return Ok(cells);
        }
        let Some(delimiter) = self.delimiter.map(char::from) else {
            check_width(cells)?;
            layout.columns.resize(layout.columns.len().max(cells - self.dropped.len()), String::new());
            return Ok(cells);
        };
        if cells > self.padded_width || record.cells().skip(width).any(|cell| !cell.trim().is_empty()) {
            record.flaw.get_or_insert_with(|| {
                Code::RowExtraCells.because(format!(
                    "the row has {cells} cells, and the header {width}: put quotes around the cell that holds a {delimiter:?}"
                ))
            });
            record.fold(width, &delimiter.to_string());
        }
        Ok(width)
    }
}

fn says_no_password(cell: &str) -> bool {
    ["", "false", "null"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
}

fn check_width(columns: usize) -> Result<(), Problem> {
    if columns > MAX_COLUMNS {
        return Err(Code::FileInvalid
            .because(format!("the file has {columns} columns, and the limit is {MAX_COLUMNS}")));
    }
    Ok(())
}

/// Gives the columns their meanings, and the sink its layout. That is set even after an error, for a preview.
fn understand(
    columns: &mut Columns,
    has_header: bool,
    input: &Input,
    earlier: &mut Earlier,
    sink: &mut Sink,
) -> Result<(), Problem> {
    let assigned = columns::assign(columns, input, earlier);
    let Layout { dialect, sheet, .. } = std::mem::take(sink.layout());
    *sink.layout() = Layout { kind: earlier.kind, dialect, sheet, ..layout(columns, has_header) };
    assigned?;
    columns::bind_templates(sink.layout(), columns, input, earlier)?;

    let could_hold_ours = |column: &Column| {
        column.normal.ends_with("shorturl") || column.filled().any(|cell| input.config.is_short_url(cell))
    };
    let mut with_short_urls = columns.free(could_hold_ours);
    with_short_urls
        .sort_by_key(|&index| !columns.0[index].filled().any(|cell| input.config.is_short_url(cell)));
    earlier.match_links(sink.layout(), &with_short_urls, input);

    let is_campaign_meant = earlier.kind == FileKind::OurExport
        || input.chosen_columns().any(|(field, _)| field == Field::Campaign);
    sink.checks.doubtful_campaign_column =
        sink.layout().column_of(Field::Campaign).filter(|_| !is_campaign_meant);
    columns::doubts(sink.layout(), columns, input).into_iter().for_each(|warning| sink.warn(warning));
    if input.mode() == Mode::Update { sink.reading.require_changes() } else { Ok(()) }
}

/// A table without a header gets names that keep its meanings when its results are sent again.
fn layout(Columns(columns): &Columns, has_header: bool) -> Layout {
    let name = |(column, number): (&Column, u32)| match column.fields.first() {
        _ if has_header => column.name.to_owned(),
        Some(Field::LongUrl) => "url".to_owned(),
        Some(&field) => column_name(field),
        None => format!("column_{number}"),
    };
    Layout {
        columns: columns.iter().zip(1..).map(name).collect(),
        fields: columns
            .iter()
            .zip(0..)
            .flat_map(|(column, index)| column.fields.iter().map(move |&field| (field, index)))
            .collect(),
        ..Layout::default()
    }
}

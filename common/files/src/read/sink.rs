//! Where every format's rows go: held to the limits, and gathered into chunks.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use linkmill_model::api::JobOptions;
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Layout, RowFacts, Rows};
use linkmill_model::{Code, Defaults, Problem, Warning, limits};

use super::checks::RowChecks;
use super::raw_row::row_too_large;
use super::reading::Reading;
use crate::Input;

/// How many rows a preview of a file's start reads.
const PREVIEW_ROWS: u32 = 1000;
/// The longest message that fits the room which [`Rows::is_full`] sets aside for a row's problem.
const MESSAGE_BYTES: usize = 360;
/// Of a row that is too large, only short cells are kept: a cut URL could be sent again and pass.
const KEPT_CELL_BYTES: usize = 1024;
const KEPT_CELLS: usize = limits::ROW_BYTES / (KEPT_CELL_BYTES + 1);
/// A worker and a download have a whole chunk in memory, with its templates filled in.
const ADDED_BYTES: usize = 2 << 20;

/// What a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Job,
    PreviewOfAll,
    PreviewOfStart,
}

pub type OnChunk<'a> = &'a mut dyn FnMut(&mut Reading, &Arc<Rows>) -> Result<(), Problem>;

pub struct Sink<'a> {
    pub reading: Reading,
    pub extent: Extent,
    /// A preview reads on after a refusal, and keeps the first here.
    pub refusal: Option<Problem>,
    /// A workbook's visible sheets.
    pub sheets: Vec<String>,
    pub(super) checks: RowChecks<'a>,
    input: &'a Input<'a>,
    on_chunk: OnChunk<'a>,
    chunk: Rows,
    /// The size of the earlier results in `chunk`.
    earlier_bytes: usize,
    /// What the options add to the rows in `chunk`, at most.
    added_bytes: usize,
    additions: Additions,
    /// The reader of the file's bytes looks at it too.
    pub(super) rows: Rc<Cell<u32>>,
}

/// How much a job's templates and defaults can add to a row.
struct Additions {
    bytes_for_a_link: usize,
    /// Each placeholder may repeat all of the row's cells.
    placeholders: usize,
}

impl Additions {
    fn of(options: &JobOptions) -> Self {
        let text = serde_json::to_string(options).unwrap_or_default();
        Self { bytes_for_a_link: text.len(), placeholders: text.matches('{').skip(1).count() }
    }
}

impl<'a> Sink<'a> {
    pub fn new(input: &'a Input, extent: Extent, on_chunk: OnChunk<'a>) -> Result<Self, Problem> {
        let manifest = Manifest {
            mode: input.mode(),
            defaults: Defaults::new(input.options)?,
            max_segments: input.options.max_segments,
            undo_edits: input.options.undo_edits == Some(true),
            ..Manifest::default()
        };
        Ok(Self {
            reading: Reading { manifest, warnings: Vec::new(), chunks_with_short_urls: 0 },
            extent,
            refusal: None,
            sheets: Vec::new(),
            checks: RowChecks::new(input),
            input,
            on_chunk,
            chunk: Rows::default(),
            earlier_bytes: 0,
            added_bytes: 0,
            additions: Additions::of(input.options),
            rows: Rc::default(),
        })
    }

    pub fn layout(&mut self) -> &mut Layout {
        &mut self.reading.manifest.layout
    }

    /// Refuses the file. A preview only notes the problem, and goes on to show the first rows.
    pub fn refuse(&mut self, problem: Problem) -> Result<(), Problem> {
        if self.extent == Extent::Job {
            return Err(problem);
        }
        self.refusal.get_or_insert(problem);
        Ok(())
    }

    /// It takes the place of an earlier warning of the same code.
    pub fn warn(&mut self, warning: Warning) {
        self.reading.warnings.retain(|earlier| earlier.code != warning.code);
        self.reading.warnings.push(warning);
    }

    pub fn push<'c>(
        &mut self,
        cells: impl Iterator<Item = &'c str> + Clone,
        mut facts: RowFacts,
    ) -> Result<(), Problem> {
        let links = self.layout().links_in_a_row();
        self.count_row(links as u32)?;
        if let Some(Problem { message, .. }) = &mut facts.problem {
            message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        }
        for short_url in facts.earlier.iter_mut().flat_map(|earlier| &mut earlier.short_urls) {
            short_url.truncate(short_url.floor_char_boundary(KEPT_CELL_BYTES));
            self.earlier_bytes += short_url.len() + 8;
        }
        let bytes = cells.clone().map(|cell| cell.len() + 1).sum::<usize>();
        self.added_bytes += links * self.additions.bytes_for_a_link + bytes * self.additions.placeholders;
        if bytes <= limits::ROW_BYTES {
            self.chunk.push(cells, facts);
        } else {
            let short =
                cells.take(KEPT_CELLS).map(|cell| if cell.len() <= KEPT_CELL_BYTES { cell } else { "" });
            self.chunk.push(short, RowFacts { problem: Some(row_too_large()), ..facts });
        }
        // Pages and commits are sized for the links of a chunk, not for its rows.
        let has_most_links = (self.chunk.len() + 1) * links > self.input.limits.chunk_rows;
        let is_full = self.added_bytes >= ADDED_BYTES || self.chunk.is_full(self.earlier_bytes);
        if has_most_links || is_full { self.hand_over() } else { Ok(()) }
    }

    fn count_row(&mut self, links_in_a_row: u32) -> Result<(), Problem> {
        let most = self.input.limits.rows / links_in_a_row;
        if self.rows.get() >= most
            || (self.rows.get() == PREVIEW_ROWS && self.extent == Extent::PreviewOfStart)
        {
            let each = if links_in_a_row > 1 { format!(" of {links_in_a_row} links") } else { String::new() };
            return Err(
                Code::TooManyRows.because(format!("a job has {most} rows{each} at most: split the file"))
            );
        }
        self.rows.update(|rows| rows + 1);
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), Problem> {
        if self.rows.get() == 0 {
            return self.refuse(Code::NoRows.because("the file has no data rows"));
        }
        if !self.chunk.is_empty() {
            self.hand_over()?;
        }
        self.checks.warnings().into_iter().for_each(|warning| self.warn(warning));
        self.checks.refuse_shared_links(&self.reading.manifest).or_else(|problem| self.refuse(problem))
    }

    fn hand_over(&mut self) -> Result<(), Problem> {
        self.added_bytes = 0;
        let next = self.chunk.empty_with_same_room();
        let chunk = Arc::new(std::mem::replace(&mut self.chunk, next));
        let has_short_urls = std::mem::take(&mut self.earlier_bytes) > 0;
        self.reading.manifest.chunk_rows.push(chunk.len() as u16);
        self.checks.see(&self.reading.manifest, &chunk).or_else(|problem| self.refuse(problem))?;
        self.reading.chunks_with_short_urls += u32::from(has_short_urls);
        match (self.on_chunk)(&mut self.reading, &chunk) {
            Err(problem) if problem.code.status() == 422 => self.refuse(problem),
            handed_over => handed_over,
        }
    }
}

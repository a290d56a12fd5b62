//! Where every format's rows go: held to the limits, and gathered into chunks.

use linkmill_model::job::Mode;
use linkmill_model::rows::{Layout, Rows};
use linkmill_model::{Code, Problem, limits};

use super::raw_row::row_too_large;
use super::recipients::Recipients;
use crate::{Input, InputLimits};

/// The longest message that fits the room which [`Rows::is_full`] sets aside for a row's problem.
const MESSAGE_BYTES: usize = 360;
/// Of a row that is too large, only short cells are kept: a cut URL could be sent again and pass.
const KEPT_CELL_BYTES: usize = 1024;
const KEPT_CELLS: usize = limits::ROW_BYTES / (KEPT_CELL_BYTES + 1);

pub type OnChunk<'a> = &'a mut dyn FnMut(Rows) -> Result<(), Problem>;

pub struct Sink<'a> {
    pub layout: Layout,
    /// A preview reads on after a refusal, and keeps the first here.
    pub refusal: Option<Problem>,
    pub is_preview: bool,
    on_chunk: OnChunk<'a>,
    chunk: Rows,
    rows: u32,
    limits: InputLimits,
    recipients: Option<Recipients>,
}

impl<'a> Sink<'a> {
    pub fn new(input: &Input, on_chunk: OnChunk<'a>) -> Self {
        let is_checked = input.mode() == Mode::Create && input.options.share_links != Some(true);
        Self {
            layout: Layout::default(),
            refusal: None,
            is_preview: false,
            on_chunk,
            chunk: Rows::default(),
            rows: 0,
            limits: input.limits,
            recipients: is_checked.then(Recipients::default),
        }
    }

    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// Refuses the file. A preview only notes the problem, and goes on to show the first rows.
    pub fn refuse(&mut self, problem: Problem) -> Result<(), Problem> {
        if !self.is_preview {
            return Err(problem);
        }
        self.refusal.get_or_insert(problem);
        Ok(())
    }

    pub fn push<'c>(
        &mut self,
        cells: impl Iterator<Item = &'c str> + Clone,
        mut problem: Option<Problem>,
    ) -> Result<(), Problem> {
        if self.rows == self.limits.rows {
            let message = format!("a job has {} rows at most: split the file", self.limits.rows);
            return Err(Code::TooManyRows.because(message));
        }
        self.rows += 1;
        if let Some(Problem { message, .. }) = &mut problem {
            message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        }
        if cells.clone().map(|cell| cell.len() + 1).sum::<usize>() <= limits::ROW_BYTES {
            self.chunk.push(cells, problem);
        } else {
            let short =
                cells.take(KEPT_CELLS).map(|cell| if cell.len() <= KEPT_CELL_BYTES { cell } else { "" });
            self.chunk.push(short, Some(row_too_large()));
        }
        if self.chunk.is_full() || self.chunk.len() == self.limits.chunk_rows {
            self.hand_over()
        } else {
            Ok(())
        }
    }

    pub fn finish(&mut self) -> Result<(), Problem> {
        if self.rows == 0 {
            return self.refuse(Code::NoRows.because("the file has no data rows"));
        }
        if !self.chunk.is_empty() {
            self.hand_over()?;
        }
        self.check_recipients()
    }

    fn hand_over(&mut self) -> Result<(), Problem> {
        let chunk = std::mem::take(&mut self.chunk);
        if let Some(recipients) = &mut self.recipients
            && chunk.iter().any(|row| recipients.see(&self.layout, row))
        {
            self.check_recipients()?;
        }
        (self.on_chunk)(chunk)
    }

    fn check_recipients(&mut self) -> Result<(), Problem> {
        self.recipients.take().map_or(Ok(()), Recipients::check).or_else(|problem| self.refuse(problem))
    }
}

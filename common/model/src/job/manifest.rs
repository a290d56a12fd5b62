use serde::{Deserialize, Serialize};

use super::Mode;
use crate::Defaults;
use crate::rows::Layout;

/// What never changes about a job's rows. It can be large, so it is kept apart from the job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub mode: Mode,
    pub layout: Layout,
    pub defaults: Defaults,
    /// The number of rows in each chunk.
    pub chunk_rows: Vec<u16>,
    pub max_segments: Option<u32>,
    /// Whether an update may put back values that were edited after its file was written.
    #[serde(default)]
    pub undo_edits: bool,
}

impl Manifest {
    /// The number of a chunk's first row, and how many it has.
    pub fn rows_of(&self, chunk: u32) -> Option<(u32, usize)> {
        let (before, rest) = self.chunk_rows.split_at_checked(chunk as usize)?;
        Some((1 + before.iter().map(|&rows| u32::from(rows)).sum::<u32>(), (*rest.first()?).into()))
    }

    pub fn chunk_of(&self, row: u32) -> u32 {
        let last_rows = self.chunk_rows.iter().scan(0, |last_row, &rows| {
            *last_row += u32::from(rows);
            Some(*last_row)
        });
        last_rows.take_while(|last_row| *last_row < row).count() as u32
    }
}

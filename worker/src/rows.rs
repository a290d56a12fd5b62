//! What goes into the work on a chunk's rows, and what comes out of it.

use linkmill_engine::{CreatedLink, Engine};
use linkmill_model::job::{Job, Outcome};
use linkmill_model::{Origin, Problem, RowAction, SiteConfig};

/// What each row asks for, or why it cannot be understood.
pub type RowActions = Vec<Result<RowAction, Problem>>;

/// What the rows of a chunk have in common.
pub struct ChunkContext<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    pub config: &'a SiteConfig,
    pub first_row: u32,
    /// Whether an earlier start may have made links already.
    pub is_replay: bool,
}

pub struct ChunkResults {
    /// One for each row.
    pub outcomes: Vec<Outcome>,
    pub created: Vec<CreatedLink>,
}

impl ChunkContext<'_> {
    pub fn origin(&self, index: usize) -> Origin {
        Origin { job: self.job.id, row: self.first_row + index as u32 }
    }
}

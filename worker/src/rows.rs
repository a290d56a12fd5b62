//! What goes into the work on a chunk's rows, and what comes out of it.

use std::collections::BTreeSet;

use linkmill_engine::{CreatedLink, Engine};
use linkmill_model::job::{ChunkMessage, Job, Outcome};
use linkmill_model::{Code, Link, LinkId, Origin, Problem, RowAction, Rulebook, SiteConfig};

/// What each row asks for, or why it cannot be understood.
pub type RowActions = Vec<Result<RowAction, Problem>>;

/// What the rows of a chunk have in common.
pub struct ChunkContext<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    pub chunk: &'a ChunkMessage,
    pub config: &'a SiteConfig,
    pub first_row: u32,
    /// Whether an earlier start may have done some of the work. A row that is refused now must then still look
    /// for that, since the site's configuration may have changed in between.
    pub is_replay: bool,
}

#[derive(Default)]
pub struct ChunkResults {
    /// One for each row.
    pub outcomes: Vec<Outcome>,
    pub created: Vec<CreatedLink>,
    /// The links that rows were given, and had not made.
    pub existing: Vec<(LinkId, Box<Link>)>,
}

const WITHDRAWN: &str = "the campaign was deleted just as this link was made, which has used up its key: \
    send the row again, and if it has a custom key, with another";

impl ChunkResults {
    /// Fails the rows of these links, which were deleted with their campaign as soon as they were made.
    pub fn withdraw(&mut self, deleted: &[LinkId]) {
        let deleted = BTreeSet::from_iter(deleted);
        self.created.retain(|link| !deleted.contains(&link.id));
        for outcome in &mut self.outcomes {
            if outcome.links().iter().any(|link| deleted.contains(link)) {
                *outcome = Outcome::Failed(Code::CampaignPaused.because(WITHDRAWN).with_field("campaign"));
            }
        }
    }
}

pub fn campaign_deleted() -> Problem {
    let message =
        "the campaign was deleted during this job: send the row again to make a new one of that name";
    Code::CampaignPaused.because(message).with_field("campaign")
}

impl ChunkContext<'_> {
    pub fn origin(&self, index: usize) -> Origin {
        Origin { job: self.job.id, row: self.first_row + index as u32 }
    }

    pub fn rules(&self) -> Rulebook<'_> {
        let key_length = self.engine.key_maker().length();
        Rulebook {
            config: self.config,
            workspace: &self.job.workspace,
            now: self.job.created_at,
            key_length,
            key_prefixes: &self.job.key_prefixes,
        }
    }
}

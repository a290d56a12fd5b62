use serde::{Deserialize, Serialize};

use crate::{Code, LinkId, Problem};

/// What became of one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Created(LinkId),
    Existing(LinkId),
    Updated(LinkId),
    Failed(Problem),
    Canceled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub created: u32,
    pub existing: u32,
    pub updated: u32,
    pub failed: u32,
    pub canceled: u32,
}

impl Outcome {
    /// The outcome of each row of a chunk that can never be processed.
    pub fn abandoned() -> Self {
        Self::Failed(
            Code::ChunkFailed
                .because("the server could not process this part of the job: send the row again"),
        )
    }

    pub fn is_abandoned(&self) -> bool {
        self.problem().is_some_and(|problem| problem.code == Code::ChunkFailed)
    }

    pub fn link(&self) -> Option<&LinkId> {
        match self {
            Self::Created(link) | Self::Existing(link) | Self::Updated(link) => Some(link),
            Self::Failed(_) | Self::Canceled => None,
        }
    }

    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Failed(problem) => Some(problem),
            _ => None,
        }
    }
}

impl Counts {
    pub(super) fn add(&mut self, outcomes: &[Outcome]) {
        for outcome in outcomes {
            *match outcome {
                Outcome::Created(_) => &mut self.created,
                Outcome::Existing(_) => &mut self.existing,
                Outcome::Updated(_) => &mut self.updated,
                Outcome::Failed(_) => &mut self.failed,
                Outcome::Canceled => &mut self.canceled,
            } += 1;
        }
    }

    pub fn sum(&self) -> u32 {
        self.created + self.existing + self.updated + self.failed + self.canceled
    }
}

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Code, LinkId, Problem, Warning};

/// What became of one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Created(LinkId),
    Existing(LinkId),
    Updated(LinkId),
    Failed(Problem),
    Canceled,
    /// A success that the short forms above cannot tell.
    Detailed {
        status: RowStatus,
        links: Vec<LinkId>,
        warning: Option<Warning>,
    },
}

// It is stored by position: add new ones at the end.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RowStatus {
    Created,
    Existing,
    Updated,
    Failed,
    Canceled,
    Unchanged,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub created: u32,
    pub existing: u32,
    pub updated: u32,
    pub failed: u32,
    pub canceled: u32,
    #[serde(default)]
    pub unchanged: u32,
}

impl RowStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Outcome {
    /// The outcome of each row of a chunk that can never be processed.
    pub fn abandoned() -> Self {
        Self::Failed(
            Code::ChunkFailed
                .because("the server could not process this part of the job: send the row again"),
        )
    }

    /// A row's outcome from those of its links. It has failed if one has, and is new if one is.
    pub fn of_links(mut outcomes: Vec<Self>) -> Self {
        if outcomes.len() == 1 {
            return outcomes.swap_remove(0);
        }
        if let Some(failed) = outcomes.iter().position(|outcome| outcome.problem().is_some()) {
            return outcomes.swap_remove(failed);
        }
        let is_any = |status: &RowStatus| outcomes.iter().any(|outcome| outcome.status() == *status);
        let status = [RowStatus::Created, RowStatus::Updated, RowStatus::Existing].into_iter().find(is_any);
        Self::Detailed {
            status: status.unwrap_or(RowStatus::Unchanged),
            links: outcomes.iter().flat_map(Self::links).cloned().collect(),
            warning: outcomes.iter().find_map(Self::warning).cloned(),
        }
    }

    pub fn unchanged(link: LinkId) -> Self {
        Self::Detailed { status: RowStatus::Unchanged, links: vec![link], warning: None }
    }

    /// A row has one warning at most, and a row without a link has none.
    pub fn with_warning(self, warning: Option<Warning>) -> Self {
        if warning.is_none() || self.warning().is_some() || self.links().is_empty() {
            return self;
        }
        Self::Detailed { status: self.status(), links: self.links().to_vec(), warning }
    }

    /// Takes out its messages, which can quote the row.
    pub fn blank(&mut self) {
        match self {
            Self::Failed(problem) => *problem = problem.erased(),
            Self::Detailed { warning: Some(warning), .. } => warning.message = Problem::ERASED.into(),
            _ => {}
        }
    }

    pub fn is_abandoned(&self) -> bool {
        self.problem().is_some_and(|problem| problem.code == Code::ChunkFailed)
    }

    pub fn status(&self) -> RowStatus {
        match self {
            Self::Created(_) => RowStatus::Created,
            Self::Existing(_) => RowStatus::Existing,
            Self::Updated(_) => RowStatus::Updated,
            Self::Failed(_) => RowStatus::Failed,
            Self::Canceled => RowStatus::Canceled,
            Self::Detailed { status, .. } => *status,
        }
    }

    pub fn links(&self) -> &[LinkId] {
        match self {
            Self::Created(link) | Self::Existing(link) | Self::Updated(link) => std::slice::from_ref(link),
            Self::Detailed { links, .. } => links,
            Self::Failed(_) | Self::Canceled => &[],
        }
    }

    pub fn problem(&self) -> Option<&Problem> {
        if let Self::Failed(problem) = self { Some(problem) } else { None }
    }

    pub fn warning(&self) -> Option<&Warning> {
        if let Self::Detailed { warning, .. } = self { warning.as_ref() } else { None }
    }
}

impl Counts {
    pub(super) fn add(&mut self, outcomes: &[Outcome]) {
        outcomes.iter().for_each(|outcome| *self.of_mut(outcome.status()) += 1);
    }

    pub fn of(mut self, status: RowStatus) -> u32 {
        *self.of_mut(status)
    }

    fn of_mut(&mut self, status: RowStatus) -> &mut u32 {
        match status {
            RowStatus::Created => &mut self.created,
            RowStatus::Existing => &mut self.existing,
            RowStatus::Updated => &mut self.updated,
            RowStatus::Unchanged => &mut self.unchanged,
            RowStatus::Failed => &mut self.failed,
            RowStatus::Canceled => &mut self.canceled,
        }
    }

    pub fn sum(&self) -> u32 {
        self.created + self.existing + self.updated + self.unchanged + self.failed + self.canceled
    }
}

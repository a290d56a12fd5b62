use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::LinkStatus;

/// What a visitor got.
// It is stored by position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VisitOutcome {
    Redirected,
    Fallback,
    Expired,
    Paused,
    UsedUp,
    Scheduled,
    Blocked,
    Deleted,
    DomainRemoved,
    Withheld,
    ConfirmationAsked,
    PasswordAsked,
    WrongPassword,
}

impl VisitOutcome {
    /// Whether it adds to `clicks` or `botClicks`. Only a bot has the destination withheld from it.
    pub fn is_counted(self) -> bool {
        matches!(self, Self::Redirected | Self::Withheld)
    }
}

impl From<LinkStatus> for VisitOutcome {
    fn from(status: LinkStatus) -> Self {
        match status {
            LinkStatus::Active => Self::Redirected,
            LinkStatus::Scheduled => Self::Scheduled,
            LinkStatus::Paused => Self::Paused,
            LinkStatus::Expired => Self::Expired,
            LinkStatus::UsedUp => Self::UsedUp,
            LinkStatus::Blocked => Self::Blocked,
            LinkStatus::Deleted => Self::Deleted,
            LinkStatus::DomainRemoved => Self::DomainRemoved,
        }
    }
}

//! The store's format: which records it has, and under which keys.

use serde::{Deserialize, Serialize};

use crate::codec::{self, Record};
use crate::keys::{self, RecordKey};
use crate::{Db, Error, Result};

/// Every linkmill, however old, has to be able to read `number`. So this record stays at version 1
/// and only grows at its end. What an older linkmill did not write there reads as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    pub number: u64,
    /// Until a format is released, it may change without an upgrade from its earlier state. Each such
    /// change raises this, so that a store in the earlier state is refused and not misread.
    pub draft: u32,
    /// An upgrade to this format has begun, and has not finished.
    pub is_upgrading: bool,
}

impl Record for Format {
    const NAME: &'static str = "format";

    fn decode(bytes: &[u8]) -> Result<Self> {
        codec::decode(&[bytes, &[0, 0]].concat())
    }
}

/// Why this process must not use a store, or restore a backup.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("the store has format {0}, and this linkmill knows formats up to {known}: upgrade linkmill", known = Format::CURRENT.number)]
    Newer(u64),
    #[error(
        "the store has format {number} as another development version wrote it (draft {draft}, and this linkmill has draft {known}): \
         use that version, or go back to the data from before its upgrade",
        number = .0.number, draft = .0.draft, known = Format::CURRENT.draft
    )]
    OtherDraft(Format),
    #[error("a restore into this store has not finished: run `linkmill restore` again")]
    Restoring,
    #[error(transparent)]
    Store(#[from] Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreState {
    /// No server has set it up.
    Empty,
    /// It can be read, but must be upgraded before anything else is written to it.
    Outdated(Format),
    Current,
}

impl Format {
    pub const CURRENT: Self = Self { number: 2, draft: 4, is_upgrading: false };

    pub fn key() -> RecordKey<Self> {
        keys::meta("format")
    }

    pub fn state(self) -> Result<StoreState, FormatError> {
        if self.number > Self::CURRENT.number {
            Err(FormatError::Newer(self.number))
        } else if self.number == Self::CURRENT.number && self.draft != Self::CURRENT.draft {
            Err(FormatError::OtherDraft(self))
        } else if self == Self::CURRENT {
            Ok(StoreState::Current)
        } else {
            Ok(StoreState::Outdated(self))
        }
    }
}

/// Refuses a store that this process must not use, or that is half restored.
pub async fn state_of(db: &Db) -> Result<StoreState, FormatError> {
    let (format, restoring) = db.get_both(Format::key(), keys::restoring()).await?;
    let state = format.map_or(Ok(StoreState::Empty), Format::state)?;
    if restoring.is_some() { Err(FormatError::Restoring) } else { Ok(state) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(bytes: &[u8]) -> Result<StoreState, FormatError> {
        Format::decode(bytes).unwrap().state()
    }

    #[test]
    fn only_released_formats_and_this_very_draft_are_opened() {
        let upgrading = Format { is_upgrading: true, ..Format::CURRENT };
        assert!(matches!(state(&[1, 1]), Ok(StoreState::Outdated(Format { number: 1, .. }))));
        assert!(matches!(state(&upgrading.encode()), Ok(StoreState::Outdated(_))));
        assert!(matches!(state(&Format::CURRENT.encode()), Ok(StoreState::Current)));
        for draft in [Format::CURRENT.draft - 1, Format::CURRENT.draft + 1] {
            assert!(matches!(
                state(&Format { draft, ..upgrading }.encode()),
                Err(FormatError::OtherDraft(_))
            ));
        }
        assert!(matches!(state(&[1, 3, 0, 0, 9, 9]), Err(FormatError::Newer(3))));
    }

    #[test]
    fn the_first_release_reads_the_number_as_the_counter_that_it_expects() {
        assert_eq!(u64::decode(&Format::CURRENT.encode()).unwrap(), 2);
    }
}

//! What a link remembers of its edits, so that an old file cannot undo them unnoticed.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Time;
use crate::fields::FieldValue;
use crate::job::JobId;
use crate::rows::Field;

const VALUES_KEPT: usize = 32;
const JOBS_KEPT: usize = 16;
/// A sheet's times can be a millisecond off. Edits are kept further apart than that.
const SHEET_ERROR: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditHistory {
    pub updated_at: Time,
    /// Oldest first.
    pub replaced: Vec<ReplacedValue>,
}

/// A value that a field had until an edit. Only a digest is kept, which is enough to know it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplacedValue {
    pub field: Field,
    pub digest: [u8; 4],
    pub until: Time,
}

/// When we wrote the file that a row is from, as far as the row tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAge {
    /// Results of the job that made the link. Any edit may have come later.
    Creation,
    /// Results of an update, which was the link's first edit or a later one.
    Update,
    /// An export, with the link's `updatedAt` of that moment.
    Export(Time),
    /// The file does not look like one of ours.
    Unknown,
}

/// Which rows of the latest update job have set the link's fields. 0 stands for none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastUpdate {
    pub job: JobId,
    pub url_row: u32,
    pub expiry_row: u32,
    #[serde(default)]
    pub other_rows: Vec<(Field, u32)>,
    /// The last row that made a difference, which must say so again if it is replayed.
    #[serde(default)]
    pub changed_by: u32,
    /// The last few jobs that changed the link before this one, oldest first. They lead to the audit trail.
    #[serde(default)]
    pub earlier_jobs: Vec<JobId>,
}

fn digest(value: &FieldValue) -> [u8; 4] {
    let [a, b, c, d, ..] = <[u8; 32]>::from(Sha256::digest(serde_json::json!(value).to_string()));
    [a, b, c, d]
}

impl EditHistory {
    /// The time only moves forwards, whichever process's clock gives it.
    pub(crate) fn add_edit<'a>(
        &mut self,
        now: Time,
        replaced: impl Iterator<Item = (Field, FieldValue<'a>)>,
    ) {
        self.updated_at = now.max(self.updated_at + 2 * SHEET_ERROR);
        let until = self.updated_at;
        self.replaced.extend(replaced.map(|(field, value)| ReplacedValue {
            field,
            digest: digest(&value),
            until,
        }));
        // Each field's first value stays, since the results of the link's own job have that.
        while self.replaced.len() > VALUES_KEPT {
            let is_repeat = |&index: &usize| {
                self.replaced[..index].iter().any(|earlier| earlier.field == self.replaced[index].field)
            };
            self.replaced.remove((0..self.replaced.len()).find(is_repeat).unwrap_or(0));
        }
    }

    /// Whether the field had this value until an edit that may have come after the file was written.
    pub(crate) fn has_replaced(&self, field: Field, value: &FieldValue, age: FileAge) -> bool {
        let written = match age {
            FileAge::Creation | FileAge::Unknown => None,
            FileAge::Update => self.replaced.first().map(|first| first.until),
            FileAge::Export(updated_at) => Some(updated_at + SHEET_ERROR),
        };
        let digest = digest(value);
        self.replaced
            .iter()
            .any(|old| old.field == field && old.digest == digest && Some(old.until) > written)
    }
}

impl LastUpdate {
    /// What a link remembers of this job, given what it remembers of the latest.
    pub fn of_job(job: JobId, latest: Option<&Self>) -> Self {
        if let Some(latest) = latest.filter(|latest| latest.job == job) {
            return latest.clone();
        }
        let mut earlier_jobs = Vec::from_iter(latest.into_iter().flat_map(Self::jobs));
        earlier_jobs.drain(..earlier_jobs.len().saturating_sub(JOBS_KEPT));
        Self { job, url_row: 0, expiry_row: 0, other_rows: Vec::new(), changed_by: 0, earlier_jobs }
    }

    /// Those that have changed the link.
    pub(crate) fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.earlier_jobs.iter().copied().chain((self.changed_by > 0).then_some(self.job))
    }

    pub(crate) fn row_of(&self, field: Field) -> u32 {
        match field {
            Field::LongUrl => self.url_row,
            Field::ExpiresAt => self.expiry_row,
            _ => self.other_rows.iter().find(|(other, _)| *other == field).map_or(0, |&(_, row)| row),
        }
    }

    pub(crate) fn set_row_of(&mut self, field: Field, row: u32) {
        match field {
            Field::LongUrl => self.url_row = row,
            Field::ExpiresAt => self.expiry_row = row,
            _ => {
                self.other_rows.retain(|(other, _)| *other != field);
                self.other_rows.push((field, row));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::NOW;

    #[test]
    fn however_often_a_link_is_edited_it_knows_its_first_and_its_latest_values() {
        let mut history = EditHistory::default();
        for number in 0..100_u64 {
            history.add_edit(NOW, [(Field::MaxClicks, number.into())].into_iter());
        }
        let knows = |number: u64| history.has_replaced(Field::MaxClicks, &number.into(), FileAge::Creation);
        assert_eq!([0, 50, 99, 100].map(knows), [true, false, true, false]);
        assert_eq!((history.replaced.len(), history.updated_at > NOW), (VALUES_KEPT, true));
    }
}

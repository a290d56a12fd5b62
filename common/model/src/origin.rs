use serde::{Deserialize, Serialize};

use crate::job::JobId;

/// A link's number. Links that were made together have neighbouring numbers, and their clicks are
/// stored together.
pub type Serial = u64;

/// A row of a job, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub job: JobId,
    pub row: u32,
}

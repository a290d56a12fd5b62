//! What may still be written as the disk fills.
//!
//! A write that meets a full disk stops fjall until it is opened again, so writing stops well before. What takes
//! much room stops first, which leaves room for deleting and pausing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use fs4::FileExt;
use linkmill_backend::{Action, Change, Condition, DiskFull, Error, Item, RecordKind, Result};

use super::queue::is_message_of_job;

/// The free space, in MiB, that a new job or upload needs.
pub const FOR_NEW_WORK: u64 = 256;
/// The same for the links and results of running jobs, and for new clicks.
const FOR_GROWTH: u64 = 128;
/// The same for any write. It is room for flushing a memtable.
const FOR_ANY_WRITE: u64 = 32;
const RESERVE: u64 = 64;

pub fn require_free(free_bytes: u64, mebibytes: u64) -> Result<()> {
    if free_bytes < mebibytes << 20 { Err(Error::unavailable(DiskFull { mebibytes })) } else { Ok(()) }
}

/// A campaign's deletion is a job, so the messages of jobs must get through.
pub fn admit_insert(free_bytes: u64, items: &[Item]) -> Result<()> {
    let is_growth = !items.iter().all(|(key, _)| is_message_of_job(key));
    require_free(free_bytes, if is_growth { FOR_GROWTH } else { FOR_ANY_WRITE })
}

/// An erasure replaces chunks that exist, which is no growth.
pub fn admit_commit(free_bytes: u64, changes: &[Change]) -> Result<()> {
    let adds_chunk = |Change { key, condition, action }: &Change| {
        (key.is_in(RecordKind::Inputs) || key.is_in(RecordKind::Results))
            && matches!((condition, action), (Condition::Any | Condition::Absent, Action::Put(_)))
    };
    require_free(free_bytes, if changes.iter().any(adds_chunk) { FOR_GROWTH } else { FOR_ANY_WRITE })
}

/// A file that only takes up room. It is deleted when something else has filled the disk.
pub struct Reserve {
    path: PathBuf,
    is_held: bool,
}

impl Reserve {
    pub fn in_folder(dir: &Path) -> Self {
        let path = dir.join("reserve");
        Self { is_held: path.exists(), path }
    }

    /// Gives what is free afterwards.
    pub fn adjust(&mut self, free_bytes: u64) -> u64 {
        if self.is_held && free_bytes < (2 * FOR_ANY_WRITE) << 20 {
            tracing::error!("the disk is full, so the store has given up its reserve: make room on it");
            self.is_held = false;
            let held = fs::metadata(&self.path).map_or(0, |file| file.len());
            return fs::remove_file(&self.path).map_or(free_bytes, |()| free_bytes + held);
        }
        if !self.is_held && free_bytes >= (FOR_NEW_WORK + 2 * RESERVE) << 20 {
            self.is_held = true;
            if let Err(error) = File::create(&self.path).and_then(|file| file.allocate(RESERVE << 20)) {
                tracing::warn!(%error, "could not set room aside for a full disk");
            }
        }
        free_bytes
    }
}

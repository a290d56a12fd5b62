//! The records that exist only for the sake of storage. The others are the model's own types.

use std::collections::{BTreeMap, BTreeSet};

use linkmill_model::job::{ChunkMessage, Job, JobId, Outcome};
use linkmill_model::webhook::{Delivery, DeliveryId};
use linkmill_model::{Key, Link, LinkId, Serial, Time, WorkspaceName};
use serde::{Deserialize, Serialize};

pub use crate::list_page::{ListFilter, ListPage, PackedFacts, Sought};

/// What every process that shares a store has to agree on.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub secret_check: [u8; 32],
    pub key_length: u8,
}

/// Tells processes when to read the site's configuration again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigVersion {
    pub number: u64,
    /// The sort key of the entry that was committed with this number.
    pub last_changed: Option<Vec<u8>>,
}

/// The backups that are being written. For each, by its id, how often it has shown that it is alive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackupLeases(pub BTreeMap<u64, u64>);

/// An entry of the change log: the links that one commit changed.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeEntry {
    pub number: u64,
    pub links: Vec<LinkId>,
}

/// How many entries each shard of the change log has had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogPosition(pub(crate) [u64; Self::SHARDS]);

/// Keys that differ only in letter case or Unicode form. Two are enough to know that a visit is ambiguous.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spellings(pub Vec<Key>);

/// What became of each row of one chunk.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcomes(pub Vec<Outcome>);

/// Chunks of one job, by their numbers.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplayedChunks(pub BTreeSet<u32>);

/// Says that a job has not ended.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenJob {
    pub workspace: WorkspaceName,
    pub job: JobId,
}

/// Says that chunks may be stored which belong to no job, because it is still being uploaded or is
/// being erased. A sweep finds them by it, if the process at work dies.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrphanChunks {
    pub job: JobId,
    /// No chunk has this number or a higher one.
    pub chunks: u32,
    /// The upload's last heartbeat. `None` once the chunks are being erased.
    pub uploading: Option<Time>,
}

/// What an `Idempotency-Key` was used for.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdempotencyRecord {
    pub request: [u8; 32],
    pub job: JobId,
}

/// How much of an API key's daily quota is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuotaUse {
    /// When all of the quota is free again, in nanoseconds since the Unix epoch.
    pub free_at: u64,
    /// What the clock of the process that wrote this said. Version 1 does not have it.
    pub written_at: Option<Time>,
}

/// All that it takes to find a link's entries in the audit trail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditedLink {
    pub serial: Serial,
    /// The job that made it.
    pub job: JobId,
}

/// An entry of the schedule of webhook deliveries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    pub workspace: WorkspaceName,
    pub id: DeliveryId,
    pub at: Time,
    pub url: String,
}

/// The first and the last segment of a log that have visits of one day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogDay {
    pub first: u64,
    pub last: u64,
}

/// The keys of all that the last commit of a log's fold has written.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastFold(pub Vec<Vec<u8>>);

/// Which segments of a log have visits to which links of one block.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogIndex {
    pub first_segment: u64,
    /// A link's place in its block, and a segment's distance from the first. They are sorted.
    pub entries: Vec<(u16, u32)>,
}

/// The queue's message for a chunk.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueuedChunk {
    pub chunk: ChunkMessage,
    /// A single link's job that is not stored yet. Its worker stores it, and so saves the gateway's commit.
    pub new_job: Option<Job>,
    /// The job has ended, and is to be erased once the worker has listed any links that it left out of the lists.
    #[serde(default)]
    pub erases_job: bool,
}

/// An announcement, which saves those who wait for a job from polling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobEnded {
    pub workspace: WorkspaceName,
    pub job: JobId,
    /// Whether the end left an event for the notifier.
    pub has_event: bool,
}

/// How much of the change log has been applied to the shared cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheStamp {
    /// Entries of another epoch do not count. A new one begins when the log cannot be followed.
    pub epoch: u64,
    pub applied: LogPosition,
    /// Whose log it is. A cache can outlive its store, as when a backup is restored.
    #[serde(default)]
    pub store_id: u64,
}

/// An entry of the shared cache.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CachedLink {
    pub epoch: u64,
    pub link: Link,
}

impl AuditedLink {
    pub fn of(link: &Link) -> Self {
        Self { serial: link.serial, job: link.origin.job }
    }
}

impl QueuedChunk {
    pub fn of(job: &Job, chunk: u32) -> Self {
        Self { chunk: job.message(chunk), new_job: None, erases_job: false }
    }
}

impl LogPosition {
    pub const SHARDS: usize = 8;

    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| *own >= other)
    }

    pub fn furthest(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|shard| self.0[shard].max(other.0[shard])))
    }
}

impl Due {
    /// `None` unless the delivery is pending.
    pub fn of(delivery: &Delivery) -> Option<Self> {
        Some(Self {
            workspace: delivery.workspace.clone(),
            id: delivery.id,
            at: delivery.due_at?,
            url: delivery.url.clone(),
        })
    }
}

//! Where each record is kept.
//!
//! A key has a kind, a partition and a sort key. The records of one partition can be read in order,
//! but one partition takes only so many writes, so busy lists are spread over several *shards*. A
//! function with a plural name gives one key for each partition of a list, for a [`crate::Scan`].

mod audit;
mod clicks;
mod conversions;
mod jobs;
mod links;
mod people;
mod teams;

use std::marker::PhantomData;

use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::{CampaignName, LinkGroup, Time};

pub use self::audit::*;
pub use self::clicks::*;
pub use self::conversions::*;
pub use self::jobs::*;
pub use self::links::*;
pub use self::people::*;
pub use self::teams::*;
use crate::records::{BackupLeases, Identity};

/// The key of a record of type `T`.
pub struct RecordKey<T> {
    pub item: ItemKey,
    record: PhantomData<fn() -> T>,
}

impl<T> RecordKey<T> {
    fn new(kind: RecordKind, partition: &[&[u8]], sort: &[&[u8]]) -> Self {
        Self { item: ItemKey::new(kind, partition, sort), record: PhantomData }
    }

    /// For a scan over records of several types, which reads only their bytes.
    pub(crate) fn untyped(self) -> RecordKey<()> {
        RecordKey { item: self.item, record: PhantomData }
    }

    /// Another key of the same partition.
    pub(crate) fn with_sort(&self, sort: &[u8]) -> Self {
        Self { item: self.item.with_sort(sort), record: PhantomData }
    }
}

/// A time as the start of a sort key. Ids of jobs and click batches begin with the same six bytes.
pub fn time_prefix(time: Time) -> [u8; 6] {
    let [_, _, prefix @ ..] = time.millis().max(0).to_be_bytes();
    prefix
}

fn campaign_bytes(group: &LinkGroup) -> &[u8] {
    group.campaign.as_ref().map_or("", CampaignName::as_str).as_bytes()
}

fn group_bytes(group: &LinkGroup) -> Vec<u8> {
    [group.workspace.as_str().as_bytes(), &[0], campaign_bytes(group)].concat()
}

pub(crate) fn meta<T>(name: &str) -> RecordKey<T> {
    RecordKey::new(RecordKind::Meta, &[name.as_bytes()], &[])
}

pub fn identity() -> RecordKey<Identity> {
    meta("identity")
}

/// There from the start of a restore to its end. Its value identifies the backup.
pub fn restoring() -> RecordKey<u64> {
    meta("restoring")
}

/// A random number, which a restored store does not share with its original.
pub fn store_id() -> RecordKey<u64> {
    meta("store id")
}

/// Counts the erasures whose bytes the store's files may still hold.
pub fn unpurged_erasures() -> RecordKey<u64> {
    meta("unpurged erasures")
}

/// There only while a backup is being written.
pub fn backup_leases() -> RecordKey<BackupLeases> {
    meta("backup leases")
}

/// Never in a store. In a backup, it says that all records are of one moment.
pub fn snapshot_mark() -> RecordKey<()> {
    meta("snapshot")
}

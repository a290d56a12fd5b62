//! Bringing a store of an older format up to the current one.
//!
//! A table is upgraded where it is. A data folder and a backup are first loaded into a new store.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use linkmill_backend::RecordKind::{ClickRuns, Links, Tallies};
use linkmill_backend::{Action, Change, Condition, Item};
use tokio::sync::Mutex;

use crate::format::Format;
use crate::repo::link_lists;
use crate::stored_keys::StoredKeys;
use crate::{Actor, Db, Result, versions, with_retries};

const WRITES_AT_ONCE: usize = 64;
const ITEMS_IN_A_LOAD: usize = 2000;
const BYTES_IN_A_LOAD: usize = 4 << 20;
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// `None` also for a record that cannot be read. It could not be before either, so it stays as it is.
fn rewritten((key, value): &Item) -> Option<Bytes> {
    versions::upgraded(key, value).unwrap_or_else(|error| {
        tracing::warn!(%error, "a record was left as it is");
        None
    })
}

/// Upgrades an outdated store where it is.
///
/// No older linkmill may be using the store, and none starts on it afterwards. Gateways of this
/// version may go on redirecting. It can be interrupted anywhere and run again.
pub async fn in_place(db: &Db) -> Result<()> {
    set_format(db, Format { is_upgrading: true, ..Format::CURRENT }).await?;
    let mut progress = ProgressLog::new("checking", None);
    let stored_keys = Mutex::new(StoredKeys::new(db).await?);
    let items = db.store().dump().err_into().inspect_ok(|_| progress.count_record());
    items
        .and_then(|item| shown_to(&stored_keys, item))
        .boxed()
        // These are read in the version that they have. Rewriting them would cost as much as making them did.
        .try_filter(|(key, _)| std::future::ready(!matches!(key.kind(), Some(Links | Tallies | ClickRuns))))
        .try_filter_map(|item| std::future::ready(Ok(rewritten(&item).map(|new| (item, new)))))
        .try_for_each_concurrent(WRITES_AT_ONCE, |(item, new)| replace(db, item, new))
        .await?;
    stored_keys.into_inner().finish().await?;
    link_lists::read_all_facts_anew(db).await?;
    set_format(db, Format::CURRENT).await
}

async fn shown_to(stored_keys: &Mutex<StoredKeys>, item: Item) -> Result<Item> {
    stored_keys.lock().await.see(&item).await.map(|()| item)
}

/// A record that has changed since it was read was written by this version, and needs nothing.
async fn replace(db: &Db, (key, old): Item, new: Bytes) -> Result<()> {
    let change = Change { key, condition: Condition::Equals(old), action: Action::Put(new) };
    with_retries(async || Ok(db.store().commit(vec![change.clone()]).await?)).await.map(drop)
}

async fn set_format(db: &Db, format: Format) -> Result<()> {
    db.transact(&Actor::Operator, async |tx| {
        // Two upgrades can run at once, and the slower must not mark a finished store as unfinished.
        if tx.get(&Format::key()).await? != Some(Format::CURRENT) {
            tx.put(&Format::key(), &format);
        }
        Ok(())
    })
    .await
}

/// Gathers another store's items into batches, each record in its present version. That spares
/// [`in_place`] from writing them a second time.
#[derive(Default)]
pub struct Loader {
    batch: Vec<Item>,
    bytes: usize,
}

impl Loader {
    /// Gives a batch to insert whenever one is full.
    pub fn add(&mut self, item: Item) -> Option<Vec<Item>> {
        let new = rewritten(&item);
        let (key, old) = item;
        self.bytes += old.len();
        self.batch.push((key, new.unwrap_or(old)));
        let is_full = self.batch.len() == ITEMS_IN_A_LOAD || self.bytes >= BYTES_IN_A_LOAD;
        is_full.then(|| std::mem::take(self).batch)
    }

    pub fn last_batch(self) -> Vec<Item> {
        self.batch
    }
}

/// Logs how far a step of an upgrade is, every few seconds.
pub struct ProgressLog {
    step: &'static str,
    records: u64,
    estimated_total: Option<u64>,
    reported_at: Instant,
}

impl ProgressLog {
    pub fn new(step: &'static str, estimated_total: Option<u64>) -> Self {
        Self { step, records: 0, estimated_total, reported_at: Instant::now() }
    }

    pub fn count_record(&mut self) {
        self.records += 1;
        if self.records.is_multiple_of(256) && self.reported_at.elapsed() >= REPORT_EVERY {
            self.reported_at = Instant::now();
            tracing::info!(
                step = self.step,
                records = self.records,
                of_about = self.estimated_total,
                "upgrading"
            );
        }
    }
}

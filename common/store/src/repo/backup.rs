//! Everything stored, out of one store and into another.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use linkmill_model::job::JobId;
use linkmill_model::{Code, Time};

use super::{Backups, jobs, links, meta};
use crate::codec::Record;
use crate::db::Slot;
use crate::transaction::Transaction;
use crate::{Db, Error, Result};
use linkmill_backend::{Item, ItemKey, RecordKind};

const LEASE: Duration = Duration::from_mins(5);

/// Until when, in Unix seconds, a backup may be running.
pub(crate) fn lease_slot() -> Slot<u64> {
    meta::slot("backup lease")
}

/// While a backup runs, clicks must not move between records: its dump could miss them in both.
pub(super) async fn is_running(tx: &mut Transaction<'_>, now: Time) -> Result<bool> {
    Ok(tx.get(&lease_slot()).await?.is_some_and(|until| (now.seconds() as u64) < until))
}

impl Backups<'_> {
    /// Calls `write` with the key and value of every record. `may_write` is false on a read-only server.
    ///
    /// A dump is not of one moment. So jobs are taken as they stood at the start, and go on from there
    /// after a restore, and the next serial is taken last.
    pub async fn dump(
        self,
        may_write: bool,
        mut write: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut leased_at = self.lease(may_write, Time::now() + LEASE).await?;
        let newest = JobId::bulk();
        let open = self.0.jobs().open(Time::now() + LEASE, usize::MAX).await?;
        let mut taken_early = foldhash::HashSet::default();
        for job in open.iter().filter(|job| job.id < newest) {
            let (slot, marker) =
                (jobs::slot(&job.workspace, job.id), jobs::Open(job.workspace.clone(), job.id));
            // As if it had stalled long ago, so that the first sweep publishes its running chunks too.
            let mut job = job.clone();
            job.touched_at = Time::default();
            write(slot.key.as_bytes(), &job.encode())?;
            write(jobs::open_slot(job.id).key.as_bytes(), &marker.encode())?;
            taken_early.insert(slot.key);
        }

        let next_serial = links::next_serial_slot().key;
        let is_left_out = |key: &ItemKey| {
            let is_taken_or_new = || taken_early.contains(key) || key.sort() > &newest.as_bytes()[..];
            [RecordKind::Queue, RecordKind::OpenJobs].iter().any(|table| key.is_in(*table))
                || (key.is_in(RecordKind::Jobs) && is_taken_or_new())
                || (key.is_in(RecordKind::Meta) && [&next_serial, &lease_slot().key].contains(&key))
        };
        let mut items = self.0.store().dump().try_ready_chunks(1024).map_err(|error| error.1);
        while let Some(items) = items.try_next().await? {
            for (key, value) in items.iter().filter(|(key, _)| !is_left_out(key)) {
                let is_of_new_job =
                    key.is_in(RecordKind::Idempotency) && jobs::KeyUse::decode(value)?.job > newest;
                if !is_of_new_job {
                    write(key.as_bytes(), value)?;
                }
            }
            if Time::now().since(leased_at) > LEASE / 5 {
                leased_at = self.lease(may_write, Time::now() + LEASE).await?;
            }
        }
        let serial = self.0.get(&links::next_serial_slot()).await?.unwrap_or(0);
        write(next_serial.as_bytes(), &serial.encode())?;
        self.lease(may_write, Time::default()).await.map(drop)
    }

    async fn lease(self, may_write: bool, until: Time) -> Result<Time> {
        let mut tx = self.0.transaction();
        while may_write && {
            tx.put(&lease_slot(), &(until.seconds() as u64));
            !tx.commit().await?
        } {}
        Ok(Time::now())
    }

    /// Begins a restore into an empty store, or takes up an interrupted one of the same backup.
    pub async fn restore(self, backup: u64) -> Result<Restore> {
        let refusal = match self.0.get(&meta::restoring_slot()).await? {
            Some(begun) => {
                (begun != backup).then_some("the store holds part of another backup: empty it first")
            }
            None => self.0.store().dump().next().await.transpose()?.map(|_| "the store is not empty"),
        };
        if let Some(refusal) = refusal {
            return Err(Code::Conflict.because(refusal).into());
        }
        self.0.get_or_insert(&meta::restoring_slot(), backup).await?;
        Ok(Restore { db: self.0.clone() })
    }
}

/// No server starts on the store until [`Restore::finish`].
pub struct Restore {
    db: Db,
}

impl Restore {
    /// Safe to repeat.
    pub async fn add(&self, items: &[(Vec<u8>, Bytes)]) -> Result<()> {
        let item = |(key, value): &(Vec<u8>, Bytes)| -> Result<Item> {
            Ok((ItemKey::from_bytes(key.clone()).ok_or(Error::Corrupt("key"))?, value.clone()))
        };
        self.db.store().insert(items.iter().map(item).collect::<Result<_>>()?).await?;
        Ok(())
    }

    pub async fn finish(self) -> Result<()> {
        self.db.delete_all(vec![meta::restoring_slot().key]).await
    }
}

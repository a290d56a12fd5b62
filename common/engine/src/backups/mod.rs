//! Everything stored, out of one store and into another.

mod restore;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use futures_util::TryStreamExt;
use linkmill_backend::{ItemKey, RecordKind};
use linkmill_files::BackupWriter;
use linkmill_model::job::JobId;
use linkmill_model::{Code, Time};
use linkmill_store::records::{IdempotencyRecord, OpenJob};
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, Error, Record, Result, keys};
use secrecy::ExposeSecret;

pub use self::restore::Restore;
use crate::context::Context;
use crate::settings::StoreMode;

/// While the lease lasts, clicks are not moved between records, where a dump could miss them.
const LEASE: Duration = Duration::from_mins(5);
const RENEW_LEASE_AFTER: Duration = Duration::from_mins(1);

#[derive(Clone, Copy)]
pub struct Backups<'a>(pub(crate) &'a Arc<Context>);

/// A backup that is ready to be written.
pub struct Backup(Arc<Context>);

impl Backups<'_> {
    pub fn prepare(self) -> Result<Backup> {
        if !self.0.is_upgraded() {
            let message = "the table waits for its upgrade, and the old version could not restore a backup \
                from this one: take it through a gateway of the old version, or after the upgrade";
            return Err(Code::Upgrading.because(message).into());
        }
        Ok(Backup(Arc::clone(self.0)))
    }
}

impl Backup {
    /// A dump is not of one moment, so the order matters. Open jobs are taken first, and go on from
    /// that state after a restore. Jobs that begin later are left out. The next serial is taken
    /// last, so that it is above that of every link.
    pub async fn write_to(self, out: impl Write) -> Result<()> {
        let Context { db, clock, credentials, .. } = &*self.0;
        let mut file =
            BackupWriter::new(out, credentials.secret_text.expose_secret()).map_err(Error::unavailable)?;
        let mut write =
            |key: &ItemKey, value: &[u8]| file.item(key.as_bytes(), value).map_err(Error::unavailable);

        let mut leased_at = self.renew_lease().await?;
        let mut left_out = LeftOut {
            first_later_job: JobId::bulk(clock),
            keys: HashSet::from_iter([keys::next_serial().item, keys::backup_lease().item]),
        };
        for job in jobs::open(db, clock.now() + LEASE, usize::MAX).await? {
            let mut job = job?;
            if job.id < left_out.first_later_job {
                // As if it had stalled long ago, so that the first sweep publishes its running chunks too.
                job.touched_at = Time::default();
                let key = keys::job(&job.workspace, job.id).item;
                write(&key, &job.encode())?;
                write(
                    &keys::open_job(job.id).item,
                    &OpenJob { workspace: job.workspace, job: job.id }.encode(),
                )?;
                left_out.keys.insert(key);
            }
        }

        let mut batches = db.store().dump().try_ready_chunks(1024).map_err(|error| error.1);
        while let Some(batch) = batches.try_next().await? {
            for (key, value) in &batch {
                if !left_out.contains(key, value)? {
                    write(key, value)?;
                }
            }
            if clock.now().since(leased_at) > RENEW_LEASE_AFTER {
                leased_at = self.renew_lease().await?;
            }
        }
        let next_serial = db.get(&keys::next_serial()).await?.unwrap_or(0);
        write(&keys::next_serial().item, &next_serial.encode())?;
        self.set_lease(Time::default()).await?;
        file.finish().map_err(Error::unavailable)
    }

    /// Tells when it did so.
    async fn renew_lease(&self) -> Result<Time> {
        let now = self.0.clock.now();
        self.set_lease(now + LEASE).await.map(|()| now)
    }

    async fn set_lease(&self, until: Time) -> Result<()> {
        if self.0.settings.store_mode == StoreMode::ReadOnly {
            return Ok(());
        }
        self.0
            .db
            .transact(&Actor::System, async |tx| {
                tx.put(&keys::backup_lease(), &(until.seconds() as u64));
                Ok(())
            })
            .await
    }
}

/// The items of the dump that are written apart from it, or not at all.
struct LeftOut {
    first_later_job: JobId,
    keys: HashSet<ItemKey>,
}

impl LeftOut {
    fn contains(&self, key: &ItemKey, value: &[u8]) -> Result<bool> {
        Ok(match key.kind() {
            Some(RecordKind::Queue | RecordKind::OpenJobs) => true,
            Some(RecordKind::Meta) => self.keys.contains(key),
            Some(RecordKind::Jobs) => {
                self.keys.contains(key) || key.sort() > &self.first_later_job.as_bytes()[..]
            }
            Some(RecordKind::Idempotency) => IdempotencyRecord::decode(value)?.job > self.first_later_job,
            _ => false,
        })
    }
}

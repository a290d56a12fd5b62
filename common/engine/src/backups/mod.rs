//! Everything stored, out of one store and into another.

mod lease;
mod repair;
mod restore;
mod table;

use std::io::Write;
use std::sync::Arc;

use futures_util::TryStreamExt;
use linkmill_backend::{ItemKey, RecordKind};
use linkmill_files::BackupWriter;
use linkmill_model::Code;
use linkmill_model::audit::{Action, Values};
use linkmill_store::{Error, Record, Result, keys};
use secrecy::ExposeSecret;

use self::lease::Lease;
pub use self::lease::LeaseWatch;
pub use self::restore::Restore;
use self::table::TableCopy;
use crate::audit::Audit;
use crate::caller::Caller;
use crate::context::Context;
use crate::settings::StoreMode;

#[derive(Clone, Copy)]
pub struct Backups<'a>(pub(crate) &'a Arc<Context>);

/// A backup that is ready to be written.
pub struct Backup(Arc<Context>);

impl Backups<'_> {
    pub async fn prepare_for(self, caller: &Caller) -> Result<Backup> {
        let backup = self.prepare()?;
        Audit(self.0).note(caller, None, Action::BackupExported, "backup", Values::NONE).await?;
        Ok(backup)
    }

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
    pub async fn write_to(self, out: impl Write) -> Result<()> {
        let Context { db, credentials, settings, .. } = &*self.0;
        let mut file = BackupWriter::new(out, credentials.secret_text.expose_secret()).map_err(broke_off)?;
        let mut write = |key: &ItemKey, value: &[u8]| file.item(key.as_bytes(), value).map_err(broke_off);
        if let Some(mut items) = db.store().snapshot() {
            write(&keys::snapshot_mark().item, &().encode())?;
            while let Some((key, value)) = items.try_next().await? {
                if !key.is_in(RecordKind::Queue) && !key.is_in(RecordKind::Sessions) {
                    write(&key, &value)?;
                }
            }
        } else {
            let may_write = settings.store_mode != StoreMode::ReadOnly;
            let mut lease = if may_write { Some(Lease::take(db).await?) } else { None };
            let copied = TableCopy { db, lease: lease.as_mut(), write }.run().await;
            if let Some(lease) = lease {
                lease.give_back().await;
            }
            copied?;
        }
        file.finish().map_err(broke_off)
    }
}

fn broke_off(error: std::io::Error) -> Error {
    Code::Internal.because(format!("the backup broke off: {error}")).into()
}

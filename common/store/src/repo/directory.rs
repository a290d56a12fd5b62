//! Domains, the blocklist and campaigns on hold: one partition, with a version that tells when to read it again.

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use linkmill_model::{Code, Directory, DirectoryEntry, Domain, DomainEntry, Hold, Problem, Scope, Site};

use super::{Directories, campaigns, meta};
use crate::codec::records;
use crate::db::Slot;
use crate::scan::Scan;
use crate::transaction::Transaction;
use crate::{Db, Result};
use linkmill_backend::RecordKind;

records! { DirectoryEntry: "directory entry", }

pub(crate) fn version_slot() -> Slot<u64> {
    meta::slot("directory version")
}

fn slot(kind: &[u8], name: &[u8]) -> Slot<DirectoryEntry> {
    Slot::new(RecordKind::SiteConfig, &[], &[kind, name])
}

pub(crate) fn domain_slot(name: &Domain) -> Slot<DirectoryEntry> {
    slot(b"d", name.as_str().as_bytes())
}

pub(crate) fn blocked_slot(host: &Domain) -> Slot<DirectoryEntry> {
    slot(b"b", host.as_str().as_bytes())
}

pub(crate) fn hold_slot(scope: &Scope) -> Slot<DirectoryEntry> {
    slot(b"h", &campaigns::scope_key(scope))
}

async fn set(
    tx: &mut Transaction<'_>,
    slot: &Slot<DirectoryEntry>,
    entry: Option<DirectoryEntry>,
) -> Result<()> {
    match entry {
        Some(entry) => tx.put(slot, &entry),
        None => tx.delete(slot),
    }
    let version = tx.get(&version_slot()).await?.unwrap_or(0);
    tx.put(&version_slot(), &(version + 1));
    Ok(())
}

pub(super) async fn set_hold(tx: &mut Transaction<'_>, scope: &Scope, hold: Hold) -> Result<()> {
    let entry = (hold != Hold::default()).then(|| DirectoryEntry::Hold(scope.clone(), hold));
    set(tx, &hold_slot(scope), entry).await
}

impl Directories<'_> {
    /// Replaces a domain's entry, if it has one, by what `change` makes of it.
    pub async fn change_domain(
        self,
        name: &Domain,
        change: impl Fn(Option<DomainEntry>) -> Result<DomainEntry, Problem>,
    ) -> Result<DomainEntry> {
        let slot = domain_slot(name);
        let mut tx = self.0.transaction();
        loop {
            let domain = change(match tx.get(&slot).await? {
                Some(DirectoryEntry::Domain(domain)) => Some(domain),
                _ => None,
            })?;
            set(&mut tx, &slot, Some(DirectoryEntry::Domain(domain.clone()))).await?;
            if tx.commit().await? {
                return Ok(domain);
            }
        }
    }

    pub async fn set_blocked(self, host: &Domain, blocked: bool) -> Result<()> {
        let slot = blocked_slot(host);
        let mut tx = self.0.transaction();
        loop {
            if tx.get(&slot).await?.is_none() && !blocked {
                return Err(Code::NotFound.because("that host is not on the blocklist").into());
            }
            set(&mut tx, &slot, blocked.then(|| DirectoryEntry::BlockedHost(host.clone()))).await?;
            if tx.commit().await? {
                return Ok(());
            }
        }
    }
}

/// A process's copy of the directory.
pub struct DirectoryCache {
    db: Db,
    current: ArcSwap<Directory>,
    reloading: tokio::sync::Mutex<()>,
}

impl DirectoryCache {
    pub async fn load(db: &Db, site: Site) -> Result<Self> {
        let empty = ArcSwap::from_pointee(Directory::new(site, 0, Vec::new()));
        let cache = Self { db: db.clone(), current: empty, reloading: Default::default() };
        cache.fresh().await?;
        Ok(cache)
    }

    /// The copy as it is, for a moment's use. It asks nothing of the store.
    pub fn peek(&self) -> Guard<Arc<Directory>> {
        self.current.load()
    }

    /// A copy that has every change made before this call.
    pub async fn fresh(&self) -> Result<Arc<Directory>> {
        self.at_least(self.db.get(&version_slot()).await?.unwrap_or(0)).await
    }

    pub async fn at_least(&self, version: u64) -> Result<Arc<Directory>> {
        if self.peek().version < version {
            let _reloading = self.reloading.lock().await;
            if self.peek().version < version {
                // The entries may be newer than the version, which only costs another reload.
                let entries = Scan::ascending(&self.db, [slot(&[], &[])]).all().await?;
                self.current.store(Arc::new(Directory::new(self.peek().site.clone(), version, entries)));
            }
        }
        Ok(self.current.load_full())
    }
}

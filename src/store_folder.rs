//! The embedded store's place in the data folder, and its upgrade.
//!
//! An upgrade copies the store into a new folder, and then swaps the two by renaming them. The old
//! store is never changed, and stays as the way back.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use indicatif::HumanBytes;
use linkmill_backend::Store;
use linkmill_infra::{DiskUse, EmbeddedStore, StoreLimits};
use linkmill_store::Db;
use linkmill_store::format::{Format, StoreState, state_of};
use linkmill_store::upgrade::{self, Loader, ProgressLog};

use crate::data_dir::DataDir;

const STORE: &str = "store";
/// The copy while it is being made. It is thrown away after an interruption.
const UNFINISHED: &str = "store-upgrading";
/// The copy once it is whole. From then on, an interrupted upgrade only has to finish the swap.
const FINISHED: &str = "store-upgraded";
/// What the copy needs beyond the store's own size: its journal, and room to merge its files.
const SPARE_BYTES: u64 = 256 << 20;

pub struct StoreFolder<'a> {
    data_dir: &'a Path,
    limits: StoreLimits,
    /// The store's own lock cannot keep other processes out while its folder is being renamed.
    _lock: File,
}

impl<'a> StoreFolder<'a> {
    /// Makes the data folder if it is missing.
    pub fn lock(data_dir: &'a Path, limits: StoreLimits) -> Result<Self> {
        DataDir(data_dir).create()?;
        let lock = File::open(data_dir)?;
        // Some network file systems have no locks on folders. The store's own lock then has to do.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another process is using it");
        }
        let folder = Self { data_dir, limits, _lock: lock };
        if folder.path(FINISHED).exists() && !folder.path(STORE).exists() {
            folder.rename(FINISHED, STORE)?;
        }
        Ok(folder)
    }

    pub fn exists_in(data_dir: &Path) -> bool {
        [STORE, FINISHED].iter().any(|name| data_dir.join(name).exists())
    }

    /// The store as it is, whatever its format.
    pub fn open(&self) -> Result<Arc<EmbeddedStore>> {
        self.open_named(STORE)
    }

    /// The store, after an upgrade if it has an older format.
    pub async fn open_upgraded(&self) -> Result<Arc<EmbeddedStore>> {
        let store = self.open()?;
        let StoreState::Outdated(format) = state_of(&Db::new(store.clone())).await? else { return Ok(store) };
        let way_back = format!("{STORE}-format-{}", format.number);
        ensure!(
            !self.path(&way_back).exists(),
            "it needs an upgrade, and {} is in the way: move that elsewhere, or delete it",
            self.path(&way_back).display()
        );
        // The old version may have changed the store since an earlier copy was made.
        for leftover in [UNFINISHED, FINISHED].map(|name| self.path(name)).iter().filter(|path| path.exists())
        {
            fs::remove_dir_all(leftover).with_context(|| format!("cannot delete {}", leftover.display()))?;
        }
        let disk = store.disk_use()?;
        check_free_space(&disk)?;

        tracing::info!(from = format.number, to = Format::CURRENT.number, "upgrading the store");
        self.copy_upgraded(store, disk.estimated_items)
            .await
            .context("the upgrade failed, and changed nothing")?;
        self.rename(UNFINISHED, FINISHED)?;
        self.rename(STORE, &way_back)?;
        self.rename(FINISHED, STORE)?;
        tracing::info!(
            "the store is upgraded. The old one is in {}: delete that once you are sure not to go back",
            self.path(&way_back).display()
        );
        self.open()
    }

    /// Both stores are closed when it returns.
    async fn copy_upgraded(&self, old: Arc<EmbeddedStore>, estimated_items: u64) -> Result<()> {
        let new = Db::new(self.open_named(UNFINISHED)?);
        let (mut items, mut loader) = (old.dump(), Loader::default());
        let mut progress = ProgressLog::new("copying", Some(estimated_items));
        while let Some(item) = items.try_next().await? {
            progress.count_record();
            if let Some(batch) = loader.add(item) {
                new.store().insert(batch).await?;
            }
        }
        new.store().insert(loader.last_batch()).await?;
        Ok(upgrade::in_place(&new).await?)
    }

    fn open_named(&self, name: &str) -> Result<Arc<EmbeddedStore>> {
        // This makes it private, even inside a data folder that is not.
        DataDir(&self.path(name)).create()?;
        Ok(Arc::new(EmbeddedStore::open(&self.path(name), self.limits)?))
    }

    /// Durably, so that a power cut keeps the renames in their order.
    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let renamed =
            fs::rename(self.path(from), self.path(to)).and_then(|()| File::open(self.data_dir)?.sync_all());
        renamed.with_context(|| format!("cannot rename {} to {to}", self.path(from).display()))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.data_dir.join(name)
    }
}

fn check_free_space(&DiskUse { used_bytes, free_bytes, .. }: &DiskUse) -> Result<()> {
    let needed = used_bytes + used_bytes / 2 + SPARE_BYTES;
    ensure!(
        free_bytes >= needed,
        "its upgrade needs {} of free space, and the disk has {}. Nothing was changed: make room and start again, or go on with the old version",
        HumanBytes(needed),
        HumanBytes(free_bytes)
    );
    Ok(())
}

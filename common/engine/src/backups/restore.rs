use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use linkmill_backend::{Item, ItemKey};
use linkmill_files::BackupReader;
use linkmill_model::Code;
use linkmill_store::format::{Format, StoreState};
use linkmill_store::upgrade::{self, Loader};
use linkmill_store::{Actor, Db, Error, Record, Result, keys, with_retries};

/// A backup file that has been read to its checksum, and whose format this version can restore.
pub struct Restore {
    path: PathBuf,
    secret: String,
    /// Tells it from other backups.
    fingerprint: u64,
    state: StoreState,
}

fn open(path: &Path) -> io::Result<BackupReader<BufReader<File>>> {
    BackupReader::new(BufReader::new(File::open(path)?))
}

impl Restore {
    pub fn verify(path: &Path) -> io::Result<Self> {
        let (mut backup, mut hasher, mut state) = (open(path)?, DefaultHasher::new(), StoreState::Empty);
        let format_key = Format::key().item;
        for item in &mut backup {
            let item @ (key, value) = &item?;
            item.hash(&mut hasher);
            if key == format_key.as_bytes() {
                state = Format::decode(value).map_err(io::Error::other)?.state().map_err(io::Error::other)?;
            }
        }
        Ok(Self {
            path: path.to_owned(),
            secret: backup.secret().to_owned(),
            fingerprint: hasher.finish(),
            state,
        })
    }

    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// Takes an empty store, or one that holds part of this very backup. From here on no server
    /// starts on it until [`Self::load`] has finished.
    pub async fn begin(&self, db: &Db) -> Result<()> {
        let refuse = |why: &str| Err(Code::Conflict.because(why).into());
        db.transact(&Actor::Operator, async |tx| {
            match tx.get(&keys::restoring()).await? {
                Some(begun) if begun == self.fingerprint => {}
                Some(_) => return refuse("the store holds part of another backup: empty it first"),
                None if db.store().dump().next().await.transpose()?.is_some() => {
                    return refuse("the store is not empty");
                }
                None => tx.put(&keys::restoring(), &self.fingerprint),
            }
            Ok(())
        })
        .await
    }

    /// Loads the records, upgrades them if they are of an older format, and tells how many they are.
    pub async fn load(self, db: &Db) -> Result<u64> {
        let (mut loader, mut count) = (Loader::default(), 0);
        for item in open(&self.path).map_err(Error::unavailable)? {
            let (key, value) = item.map_err(Error::unavailable)?;
            let key = ItemKey::from_bytes(key).ok_or(Error::Corrupt("key"))?;
            count += 1;
            if let Some(batch) = loader.add((key, value.into())) {
                insert(db, batch).await?;
            }
        }
        insert(db, loader.last_batch()).await?;
        if self.state != StoreState::Current {
            upgrade::in_place(db).await?;
        }
        db.delete_all(&Actor::Operator, &[keys::restoring().item]).await?;
        Ok(count)
    }
}

/// What an interrupted restore has written stays as it is.
async fn insert(db: &Db, batch: Vec<Item>) -> Result<()> {
    with_retries(async || Ok(db.store().insert(batch.clone()).await?)).await.map(drop)
}

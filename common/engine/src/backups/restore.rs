use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use linkmill_backend::{Item, ItemKey, RecordKind};
use linkmill_files::BackupReader;
use linkmill_model::Code;
use linkmill_model::job::Job;
use linkmill_store::format::{Format, StoreState};
use linkmill_store::repo::jobs;
use linkmill_store::upgrade::{self, Loader};
use linkmill_store::{Actor, Db, Error, Record, Result, keys, with_retries};

use super::repair::Repair;

/// A backup file that has been read to its checksum, and whose format this version can restore.
pub struct Restore {
    path: PathBuf,
    secret: String,
    /// Tells it from other backups.
    fingerprint: u64,
    state: StoreState,
    /// Whether all its records are of one moment.
    is_snapshot: bool,
    pub records: u64,
}

fn open(path: &Path) -> io::Result<BackupReader<BufReader<File>>> {
    BackupReader::new(BufReader::new(File::open(path)?))
}

impl Restore {
    pub fn verify(path: &Path) -> io::Result<Self> {
        let (mut backup, mut hasher, mut state) = (open(path)?, DefaultHasher::new(), StoreState::Empty);
        let (format_key, snapshot_mark, mut is_snapshot) =
            (Format::key().item, keys::snapshot_mark().item, false);
        let mut records = 0;
        for item in &mut backup {
            records += 1;
            let item @ (key, value) = &item?;
            item.hash(&mut hasher);
            is_snapshot |= key == snapshot_mark.as_bytes();
            if key == format_key.as_bytes() {
                state = Format::decode(value).map_err(io::Error::other)?.state().map_err(io::Error::other)?;
            }
        }
        Ok(Self {
            path: path.to_owned(),
            secret: backup.secret().to_owned(),
            fingerprint: hasher.finish(),
            state,
            is_snapshot,
            records,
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
        let count = if self.is_snapshot {
            insert_all(db, self.items()?).await?
        } else {
            self.load_repaired(db).await?
        };
        insert(db, vec![(keys::store_id().item, fastrand::u64(..).encode())]).await?;
        if self.state != StoreState::Current {
            upgrade::in_place(db).await?;
        }
        db.delete_all(&Actor::Operator, &[keys::restoring().item]).await?;
        Ok(count)
    }

    async fn load_repaired(&self, db: &Db) -> Result<u64> {
        let mut repair = Repair::default();
        for item in self.items()? {
            repair.see(&item?);
        }
        repair.end_first_pass();
        let is_link = |item: &Result<Item>| item.as_ref().is_ok_and(|(key, _)| key.is_in(RecordKind::Links));
        let others = self.items()?.filter(|item| !is_link(item));
        let mut count = insert_all(db, replaced(others, |item| repair.mend(item))).await?;
        let links = self.items()?.filter(|item| item.is_err() || is_link(item));
        count += insert_all(db, replaced(links, |link| repair.mend_link(link))).await?;
        count += insert_all(db, repair.last_items().into_iter().map(Ok)).await?;
        repair.finish(db).await.map(|()| count)
    }

    /// The file's items, as a new store should have them.
    fn items(&self) -> Result<impl Iterator<Item = Result<Item>> + use<>> {
        let of_the_original = [keys::store_id().item, keys::backup_leases().item, keys::snapshot_mark().item];
        let items = open(&self.path).map_err(Error::unavailable)?.map(|item| {
            let (key, value) = item.map_err(Error::unavailable)?;
            Ok((ItemKey::from_bytes(key).ok_or(Error::Corrupt("key"))?, value.into()))
        });
        let items = replaced(items, with_job_marked);
        Ok(items.filter(move |item| !item.as_ref().is_ok_and(|(key, _)| of_the_original.contains(key))))
    }
}

/// Puts any number of items in the place of each.
fn replaced(
    items: impl Iterator<Item = Result<Item>>,
    mut replace: impl FnMut(Item) -> Vec<Item>,
) -> impl Iterator<Item = Result<Item>> {
    items.flat_map(move |item| match item {
        Ok(item) => replace(item).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

/// Marks an open job as restored, so that the first sweep publishes it. One that only its message kept
/// going also gets the marker by which sweeps find it.
fn with_job_marked((key, value): Item) -> Vec<Item> {
    let job = key.is_in(RecordKind::Jobs).then(|| Job::decode(&value).ok()).flatten();
    let Some(mut job) = job.filter(|job| !job.status.has_ended()) else { return vec![(key, value)] };
    job.touched_at = Job::RESTORED;
    let marker = std::mem::take(&mut job.is_unmarked).then(|| jobs::marker_of(&job));
    let marker = marker.map(|marker| (keys::open_job(job.id).item, marker.encode()));
    [(key, job.encode())].into_iter().chain(marker).collect()
}

/// Tells how many they were.
async fn insert_all(db: &Db, items: impl Iterator<Item = Result<Item>>) -> Result<u64> {
    let (mut loader, mut count) = (Loader::default(), 0);
    for item in items {
        count += 1;
        if let Some(batch) = loader.add(item?) {
            insert(db, batch).await?;
        }
    }
    insert(db, loader.last_batch()).await.map(|()| count)
}

/// What an interrupted restore has written stays as it is.
async fn insert(db: &Db, batch: Vec<Item>) -> Result<()> {
    with_retries(async || Ok(db.store().insert(batch.clone()).await?)).await.map(drop)
}

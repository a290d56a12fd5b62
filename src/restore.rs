//! `linkmill restore`.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use linkmill_files::BackupReader;
use linkmill_store::{Db, patiently};
use prometheus_client::registry::Registry;

use crate::data_dir::{self, DataDir};
use crate::server::{StoreArgs, init_logging};

const ITEMS_IN_A_WRITE: usize = 2000;
const BYTES_IN_A_WRITE: usize = 4 << 20;

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `linkmill backup` wrote
    file: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
}

fn open(path: &Path) -> Result<BackupReader<BufReader<File>>> {
    Ok(BackupReader::new(BufReader::new(File::open(path)?))?)
}

/// Reads the file to its checksum. Gives its secret, and a number that tells it from other backups.
fn verify(path: &Path) -> Result<(String, u64)> {
    let (mut backup, mut hasher) = (open(path)?, DefaultHasher::new());
    backup.try_for_each(|item| item.map(|item| item.hash(&mut hasher)))?;
    Ok((backup.secret().to_owned(), hasher.finish()))
}

impl RestoreArgs {
    pub async fn run(self, data_dir: &Path) -> Result<()> {
        init_logging("warn", false);
        let (secret, backup) =
            verify(&self.file).with_context(|| format!("cannot restore {}", self.file.display()))?;
        let given_secret = self.store.secret();
        ensure!(
            given_secret.is_none_or(|given| given == secret),
            "LINKMILL_SECRET differs from the backup's secret: unset it"
        );

        let db = Db::new(self.store.open(data_dir, false, &mut Registry::default()).await?);
        let restore = db.backups().restore(backup).await.context("cannot restore")?;
        // First, so that a server on a half-restored store complains of that, and not of its secret.
        if given_secret.is_none() {
            DataDir(data_dir).create()?;
            DataDir(data_dir).write(data_dir::SECRET, &secret)?;
            eprintln!(
                "The secret that this store needs is in {}.",
                data_dir.join(data_dir::SECRET).display()
            );
        }
        let (mut items, mut bytes, mut count) = (Vec::new(), 0, 0);
        let mut records = open(&self.file)?.peekable();
        while let Some((key, value)) = records.next().transpose()? {
            bytes += value.len();
            items.push((key, value.into()));
            if items.len() == ITEMS_IN_A_WRITE || bytes >= BYTES_IN_A_WRITE || records.peek().is_none() {
                patiently(|| restore.add(&items)).await?;
                count += items.len();
                (items, bytes) = (Vec::new(), 0);
            }
        }
        restore.finish().await?;
        eprintln!("Restored {count} records. `linkmill serve` can now use this store.");
        Ok(())
    }
}

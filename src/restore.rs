//! `linkmill restore`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use linkmill_engine::Restore;
use linkmill_store::Db;

use crate::data_dir::{self, DataDir};
use crate::server::{StoreArgs, init_logging};

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `linkmill backup` wrote
    file: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
}

impl RestoreArgs {
    pub async fn run(self, data_dir: &Path) -> Result<()> {
        init_logging("warn", false);
        let restore =
            Restore::verify(&self.file).with_context(|| format!("cannot restore {}", self.file.display()))?;
        let given_secret = self.store.secret();
        ensure!(
            given_secret.is_none_or(|given| given == restore.secret()),
            "LINKMILL_SECRET differs from the backup's secret: unset it"
        );

        let db = Db::new(self.store.open_to_restore(data_dir).await?);
        restore.begin(&db).await.context("cannot restore")?;
        // The secret is written first, so that a server on a half-restored store complains of the
        // restore, and not of a missing secret.
        if given_secret.is_none() {
            DataDir(data_dir).create()?;
            DataDir(data_dir).write(data_dir::SECRET, restore.secret())?;
            eprintln!(
                "The secret that this store needs is in {}.",
                data_dir.join(data_dir::SECRET).display()
            );
        }
        let count = restore.load(&db).await?;
        eprintln!("Restored {count} records. `linkmill serve` can now use this store.");
        Ok(())
    }
}

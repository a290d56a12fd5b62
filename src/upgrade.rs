//! `linkmill upgrade`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use linkmill_infra::RabbitQueue;
use linkmill_store::format::{Format, StoreState, state_of};
use linkmill_store::{Db, upgrade};

use crate::server::{QueueArgs, StoreArgs, init_logging};

#[derive(clap::Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    queue: QueueArgs,
}

impl UpgradeArgs {
    pub async fn run(self, data_dir: &Path) -> Result<()> {
        init_logging("warn,linkmill=info", false);
        let db = Db::new(self.store.open_to_upgrade(data_dir).await?);
        match state_of(&db).await? {
            StoreState::Empty => bail!("the store is empty, so there is nothing to upgrade"),
            // A data folder has upgraded itself by now, so this is a table.
            StoreState::Outdated(_) => {
                self.require_no_older_process().await?;
                upgrade::in_place(&db).await.context("the upgrade has not finished: run it again")?;
            }
            StoreState::Current => {}
        }
        eprintln!("The store has format {}, which is this version's.", Format::CURRENT.number);
        Ok(())
    }

    async fn require_no_older_process(&self) -> Result<()> {
        let url = self.queue.amqp_url().context(
            "LINKMILL_AMQP_URL is needed, to check that no process of the older version still runs",
        )?;
        let has_older = RabbitQueue::has_older_processes(url, &self.queue.namespace).await;
        ensure!(
            !has_older.context("cannot ask RabbitMQ whether a process of the older version still runs")?,
            "a process of the older version is still connected to RabbitMQ, and could not read the upgraded table: \
             replace or stop it, and run this again. Nothing was changed"
        );
        Ok(())
    }
}

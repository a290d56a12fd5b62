//! `linkmill upgrade`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use linkmill_infra::RabbitQueue;
use linkmill_store::format::{Format, StoreState, state_of};
use linkmill_store::{Bus, Db, upgrade};

use crate::server::{QueueArgs, StoreArgs, init_logging};

/// Processes that wait for an upgrade say so twice a second.
const LISTEN_FOR: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct UpgradeArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    queue: QueueArgs,
}

impl UpgradeArgs {
    pub async fn run(self, data_dir: &Path) -> Result<()> {
        // lapin logs the broker's refusal as an error, although it is an expected answer here.
        init_logging("warn,linkmill=info,lapin=off", false);
        let db = Db::new(self.store.open_to_upgrade(data_dir).await?);
        match state_of(&db).await? {
            StoreState::Empty => bail!("the store is empty, so there is nothing to upgrade"),
            // A data folder has upgraded itself by now, so this is a table.
            StoreState::Outdated(_) => self.upgrade_table(&db).await?,
            StoreState::Current => {}
        }
        eprintln!("The store has format {}, and needs no further upgrade.", Format::CURRENT.number);
        Ok(())
    }

    async fn upgrade_table(&self, db: &Db) -> Result<()> {
        let (table, namespace) = (&self.store.dynamodb_table, &self.queue.namespace);
        let url = self.queue.amqp_url();
        let url = url.context(
            "LINKMILL_AMQP_URL is needed, to check that no process of the older version still runs",
        )?;
        let has_older = RabbitQueue::has_older_processes(url, namespace).await;
        ensure!(
            !has_older.context("cannot ask RabbitMQ whether a process of the older version still runs")?,
            "a process of the older version is still connected to RabbitMQ, and could not read the upgraded table: \
             replace or stop it, and run this again. Nothing was changed. RabbitMQ shows its queue among the \
             bindings of the exchange {namespace}.announcements"
        );

        // That check proves nothing on the wrong broker or namespace. Hearing from one of the table's
        // own processes shows that these are the right ones.
        let bus = Bus::new(Arc::new(RabbitQueue::connect(url, namespace).await?));
        let is_awaited = tokio::time::timeout(LISTEN_FOR, bus.until_upgrade_is_awaited(table)).await.is_ok();
        bus.queue().close().await;
        if state_of(db).await? == StoreState::Current {
            return Ok(());
        }
        ensure!(
            is_awaited,
            "no process of this version waits for the table {table} in RabbitMQ's namespace {namespace}: start one, \
             and check that LINKMILL_AMQP_URL and LINKMILL_NAMESPACE are the cluster's. Nothing was changed"
        );

        tracing::info!(table, "upgrading the table. If this is interrupted, run it again");
        upgrade::in_place(db).await.context("the upgrade has not finished: run it again")?;
        tracing::info!(table, "the table is upgraded");
        Ok(())
    }
}

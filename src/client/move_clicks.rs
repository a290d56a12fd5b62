//! `move-clicks`: what a read-only server has queued since its backup goes to the server that was restored from that.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use linkmill_backend::{Lane, Message, Queue};
use linkmill_infra::{EmbeddedQueue, StoreLimits};
use linkmill_model::api::MovedBatchQuery;
use linkmill_model::hex;
use linkmill_store::{Db, keys};

use super::api::ApiClient;
use crate::store_folder::StoreFolder;

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct MoveClicksArgs {
    /// The data folder of the old server, which must have been stopped
    #[arg(value_name = "OLD_DATA_DIR")]
    folder: PathBuf,
}

impl MoveClicksArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        let cannot_open = || format!("cannot open the store in {}", self.folder.display());
        ensure!(StoreFolder::exists_in(&self.folder), "{}: there is none", cannot_open());
        let folder = StoreFolder::lock(&self.folder, StoreLimits::SMALL).with_context(cannot_open)?;
        let store = folder.open().with_context(cannot_open)?;
        let identity = Db::new(store.clone()).get(&keys::identity()).await?.context("the store is empty")?;
        let (queue, mut batches) = (EmbeddedQueue::open(store).await?, 0);
        api.advice.set(Some("No click is lost, and it is safe to run this again.".into()));
        for lane in [Lane::Clicks, Lane::Visits] {
            let query = MovedBatchQuery { lane: lane.name().into(), store: hex(&identity.secret_check) };
            for _ in 0..queue.depth(lane).await? {
                let Message { body, receipt } = queue.receive(lane).await;
                api.send(api.post(&["clicks", "batches"]).query(&query).body(body)).await?;
                receipt.ack().await;
                batches += 1;
            }
        }
        eprintln!("Batches of clicks that have moved: {batches}. The old folder has none left.");
        Ok(())
    }
}

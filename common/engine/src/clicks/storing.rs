//! What workers do for the click logs.

use bytes::Bytes;
use linkmill_backend::Lane;
use linkmill_model::api::MovedBatchQuery;
use linkmill_model::clicks::ClickBatch;
use linkmill_model::visits::VisitBatch;
use linkmill_model::{Code, WorkspaceName, hex};
use linkmill_store::{Bus, Result, keys};

use super::Clicks;

impl Clicks<'_> {
    /// Gives the batch's workspace if [`Self::fold_if_due`] should follow.
    pub async fn append(self, batch: &VisitBatch) -> Result<Option<WorkspaceName>> {
        linkmill_clicks::append(&self.0.db, batch, self.0.store_id, self.0.clock.now()).await
    }

    pub async fn append_format_1(self, batch: &ClickBatch) -> Result<()> {
        linkmill_clicks::append_batch_of_format_1(&self.0.db, batch, self.0.store_id, self.0.clock.now())
            .await
    }

    pub async fn fold_if_due(self, workspace: &WorkspaceName) -> Result<()> {
        linkmill_clicks::fold_if_due(&self.0.db, workspace, self.0.settings.folding, self.0.clock.now()).await
    }

    pub async fn erase_old(self, workspace: &WorkspaceName) -> Result<()> {
        let cutoff = self.0.clock.now() - self.0.settings.click_retention;
        linkmill_clicks::erase_old_visits(&self.0.db, workspace, cutoff).await
    }

    /// A batch that is still queued may have been counted, and would be again without its mark.
    pub async fn erase_old_marks(self) -> Result<()> {
        for lane in [Lane::Clicks, Lane::Visits] {
            if self.0.bus.queue().depth(lane).await? > 0 {
                return Ok(());
            }
        }
        linkmill_clicks::erase_old_marks(&self.0.db, self.0.clock.now()).await
    }

    /// Queues a batch that was left in the queue of the store of which this one is a copy.
    pub async fn take_moved_batch(self, query: &MovedBatchQuery, body: Bytes) -> Result<()> {
        let identity = self.0.db.get(&keys::identity()).await?;
        if identity.is_none_or(|identity| hex(&identity.secret_check) != query.store) {
            let message =
                "this server's store has another secret, so it was not restored from that folder's backup";
            return Err(Code::Conflict.because(message).with_field("store").into());
        }
        let (lane, read) = match query.lane.as_str() {
            "clicks" => (Lane::Clicks, Bus::read_clicks_of_format_1(&body).map(drop)),
            _ => (Lane::Visits, Bus::read_visits(&body).map(drop)),
        };
        read.map_err(|_| {
            Code::FileInvalid.because("the body is no batch of clicks that this version can read")
        })?;
        Ok(self.0.bus.queue().publish(lane, vec![body]).await?)
    }
}

//! Sending `link.clicked`, with one task for each endpoint that is behind.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use linkmill_model::webhook::Subscription;
use linkmill_store::Result;
use tokio::task::JoinHandle;

use crate::{LEASE, Notifier};

const POLL: Duration = Duration::from_millis(400);

impl Notifier {
    pub(crate) async fn send_clicks(self: &Arc<Self>) {
        let mut sending = HashMap::<_, JoinHandle<()>>::default();
        loop {
            sending.retain(|_, task| !task.is_finished());
            let due = self.engine.subscriptions().due().await;
            let due = due.inspect_err(|error| tracing::warn!(%error, "could not look for clicks to send"));
            for subscription in due.unwrap_or_default() {
                if sending.len() < self.click_batches_at_once {
                    let start = || self.tasks.spawn(Arc::clone(self).catch_up(subscription.clone()));
                    sending.entry(subscription.endpoint).or_insert_with(start);
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn catch_up(self: Arc<Self>, subscription: Subscription) {
        while !self.stop.is_cancelled() {
            match self.send_batch(&subscription).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => return tracing::warn!(%error, "clicks have to wait for the store"),
            }
        }
    }

    /// False if none was due.
    async fn send_batch(&self, Subscription { workspace, endpoint, .. }: &Subscription) -> Result<bool> {
        let subscriptions = self.engine.subscriptions();
        let Some(batch) = subscriptions.lease(workspace, *endpoint, LEASE).await? else { return Ok(false) };
        let mut reply = None;
        if let Some((id, body)) = &batch.message {
            let reply =
                reply.insert(self.sender.send(&batch.endpoint.url, &batch.endpoint.keys, id, body).await);
            self.counter(reply.error.is_none()).inc();
        }
        subscriptions.record(&batch, reply.as_ref()).await.map(|()| true)
    }
}

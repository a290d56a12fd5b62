use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use lapin::types::FieldTable;
use linkmill_backend::Result;

use super::broker::{Broker, Destination};
use super::publisher::Publisher;
use super::session::{Session, within};
use crate::reconnect::Reconnecting;

const DEPTH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Connections {
    pub broker: Arc<Broker>,
    pub publishing: Reconnecting<Publisher>,
    pub consuming: Reconnecting<Session>,
}

impl Connections {
    pub async fn publish(&self, to: Destination, messages: &[Bytes], headers: FieldTable) -> Result<()> {
        self.publishing.now()?.publish(to, messages, headers).await
    }

    pub async fn depth(&self, queue: Destination) -> Result<u64> {
        // Declaring a queue also tells its depth. Merely asking would close the channel if the queue is
        // missing.
        within(DEPTH_TIMEOUT, self.broker.declare(&self.consuming.now()?.channel, queue)).await
    }
}

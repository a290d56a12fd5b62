//! The queue on RabbitMQ's quorum queues.
//!
//! A broker that is short of memory or disk stops reading from connections that publish. So there are
//! two connections, and the acknowledgements that make room still get through on the other.

mod announcements;
mod broker;
mod connections;
mod consumer;
mod dead_letters;
mod publisher;
mod session;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use lapin::types::FieldTable;
use linkmill_backend::{DeadLetter, Lane, Message, Queue, Result};
use tokio::sync::broadcast;

use self::announcements::Announcer;
use self::broker::{Broker, Destination};
use self::connections::Connections;
use self::consumer::Inbox;
use self::publisher::Publisher;
use self::session::{ANSWER_TIMEOUT, Session, within};
use crate::reconnect::Reconnecting;

pub struct RabbitQueue {
    connections: Arc<Connections>,
    inboxes: [OnceLock<Inbox>; Lane::ALL.len()],
    announcer: Announcer,
}

impl RabbitQueue {
    /// Succeeds while the broker is down, but not with a malformed URL or refused credentials.
    pub async fn connect(url: &str, prefix: &str) -> Result<Self> {
        let broker = Arc::new(Broker::new(url, prefix)?);
        let (listeners, _) = broadcast::channel(announcements::BACKLOG);
        let publishing = Reconnecting::start("RabbitMQ (publishing)", {
            let broker = broker.clone();
            move || Publisher::open(broker.clone())
        });
        let consuming = Reconnecting::start("RabbitMQ (consuming)", {
            let (broker, listeners) = (broker.clone(), listeners.clone());
            move || announcements::listen(broker.clone(), listeners.clone())
        });
        let (publishing, consuming) = tokio::try_join!(publishing, consuming)?;
        let connections = Arc::new(Connections { broker, publishing, consuming });
        let announcer = Announcer::start(connections.clone(), listeners);
        Ok(Self { connections, inboxes: Default::default(), announcer })
    }

    /// Whether a process of a version with an older store format is connected to the broker.
    pub async fn has_older_processes(url: &str, prefix: &str) -> Result<bool> {
        let broker = Broker::new(url, prefix)?;
        let session = Session::open(&broker, "upgrade").await?;
        let was_unused = within(ANSWER_TIMEOUT, broker.delete_former_exchange(&session.channel)).await;
        session.close().await;
        Ok(!was_unused?)
    }
}

#[async_trait]
impl Queue for RabbitQueue {
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()> {
        self.connections.publish(Destination::Lane(lane), &messages, FieldTable::default()).await
    }

    async fn receive(&self, lane: Lane) -> Message {
        self.inboxes[lane as usize]
            .get_or_init(|| Inbox::open(self.connections.clone(), lane))
            .receive()
            .await
    }

    async fn depth(&self, lane: Lane) -> Result<u64> {
        self.connections.depth(Destination::Lane(lane)).await
    }

    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
        dead_letters::list(&self.connections, limit).await
    }

    async fn replay_dead_letters(&self) -> Result<usize> {
        dead_letters::replay(&self.connections).await
    }

    fn announce(&self, message: Bytes) {
        self.announcer.announce(message);
    }

    fn announcements(&self) -> broadcast::Receiver<Bytes> {
        self.announcer.subscribe()
    }

    async fn close(&self) {
        let Connections { publishing, consuming, .. } = &*self.connections;
        if let Some(session) = consuming.stop() {
            session.close().await;
        }
        if let Some(publisher) = publishing.stop() {
            publisher.session.close().await;
        }
    }
}

//! Hints to every process, through a fanout exchange. Wherever they pile up, they are dropped.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::StreamExt;
use lapin::options::{BasicConsumeOptions, BasicPublishOptions, QueueBindOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Consumer};
use linkmill_backend::Result;
use tokio::sync::{broadcast, mpsc};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::broker::Broker;
use super::connections::Connections;
use super::session::{ANSWER_TIMEOUT, Session, dial, within};

pub const BACKLOG: usize = 4096;

pub struct Announcer {
    listeners: broadcast::Sender<Bytes>,
    outbox: mpsc::Sender<Bytes>,
    _sender: AbortOnDropHandle<()>,
}

impl Announcer {
    pub fn start(connections: Arc<Connections>, listeners: broadcast::Sender<Bytes>) -> Self {
        let (outbox, mut waiting) = mpsc::channel::<Bytes>(BACKLOG);
        let sender = tokio::spawn(async move {
            while let Some(message) = waiting.recv().await {
                if let Err(error) = send(&connections, &message).await {
                    tracing::debug!(%error, "an announcement was dropped");
                }
            }
        });
        Self { listeners, outbox, _sender: AbortOnDropHandle::new(sender) }
    }

    pub fn announce(&self, message: Bytes) {
        self.listeners.send(message.clone()).ok();
        self.outbox.try_send(message).ok();
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Bytes> {
        self.listeners.subscribe()
    }
}

async fn send(Connections { broker, publishing, .. }: &Connections, message: &[u8]) -> Result<()> {
    let session = &publishing.now()?.session;
    if !session.is_blocked() {
        let properties = BasicProperties::default().with_app_id(broker.sender_id.clone());
        let options = BasicPublishOptions::default();
        let sent = session.channel.basic_publish(broker.exchange(), "".into(), options, message, properties);
        within(ANSWER_TIMEOUT, async { sent.await?.await }).await?;
    }
    Ok(())
}

/// Opens the consuming connection, and passes other processes' announcements on while it lasts.
pub async fn listen(broker: Arc<Broker>, listeners: broadcast::Sender<Bytes>) -> Result<Session> {
    let session = Session::open(&broker, "consuming").await?;
    let mut consumer = dial(ANSWER_TIMEOUT, subscribe(&broker, &session.channel)).await?;
    let ended = session.ended.clone();
    tokio::spawn(session.ended.clone().run_until_cancelled_owned(async move {
        while let Some(Ok(message)) = consumer.next().await {
            if message.properties.app_id().as_ref() != Some(&broker.sender_id) {
                listeners.send(message.data.into()).ok();
            }
        }
        ended.cancel();
    }));
    Ok(session)
}

async fn subscribe(broker: &Broker, channel: &Channel) -> lapin::Result<Consumer> {
    // A new name each time: the broker may still hold the last one for a connection that it thinks alive.
    let queue = broker.name(&format!("announcements.{}", Uuid::now_v7()));
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString("classic".into()));
    arguments.insert("x-max-length".into(), AMQPValue::LongLongInt(BACKLOG as i64));
    channel.queue_declare(queue.clone(), QueueDeclareOptions::exclusive(), arguments).await?;
    let none = FieldTable::default;
    channel
        .queue_bind(queue.clone(), broker.exchange(), "".into(), QueueBindOptions::default(), none())
        .await?;
    channel
        .basic_consume(queue, "".into(), BasicConsumeOptions { no_ack: true, ..Default::default() }, none())
        .await
}

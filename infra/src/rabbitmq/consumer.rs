//! Takes a lane's messages, across lost connections, and acknowledges them.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::StreamExt;
use lapin::options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions, BasicRejectOptions};
use lapin::types::FieldTable;
use lapin::{Acker, message};
use linkmill_backend::{Lane, Message, Receipt, Result};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, mpsc};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::broker::Destination;
use super::connections::Connections;
use super::dead_letters;
use super::session::{ANSWER_TIMEOUT, Session, unavailable, within};

const RESUBSCRIBE_PAUSE: Duration = Duration::from_millis(200);
/// Keeps a message that fails every time from going round at full speed.
const REDELIVERY_PAUSE: Duration = Duration::from_millis(100);

/// A task of its own subscribes, so that a `receive` that is dropped cannot leave that half done.
pub struct Inbox {
    connections: Arc<Connections>,
    lane: Lane,
    messages: Mutex<mpsc::Receiver<message::Delivery>>,
    _subscriber: AbortOnDropHandle<()>,
}

impl Inbox {
    pub fn open(connections: Arc<Connections>, lane: Lane) -> Self {
        let (sender, messages) = mpsc::channel(lane.concurrency().into());
        let subscriber =
            AbortOnDropHandle::new(tokio::spawn(stay_subscribed(connections.clone(), lane, sender)));
        Self { connections, lane, messages: Mutex::new(messages), _subscriber: subscriber }
    }

    pub async fn receive(&self) -> Message {
        let mut messages = self.messages.lock().await;
        while let Some(message::Delivery { data, acker, .. }) = messages.recv().await {
            // If its channel has closed, the broker hands it out again anyway.
            if acker.usable() {
                let (connections, runtime) = (self.connections.clone(), Handle::current());
                let receipt = RabbitReceipt { connections, runtime, lane: self.lane, acker };
                return Message { body: data.into(), receipt: Box::new(receipt) };
            }
        }
        // The subscriber ends only with the runtime.
        std::future::pending().await
    }
}

async fn stay_subscribed(connections: Arc<Connections>, lane: Lane, inbox: mpsc::Sender<message::Delivery>) {
    loop {
        if let Ok(session) = connections.consuming.now() {
            let subscription = subscribe(&connections, &session, lane, &inbox);
            if let Some(Err(error)) = session.ended.run_until_cancelled(subscription).await {
                tracing::warn!(%error, lane = lane.name(), "consuming was interrupted");
            }
        }
        sleep(RESUBSCRIBE_PAUSE).await;
    }
}

async fn subscribe(
    connections: &Connections,
    session: &Session,
    lane: Lane,
    inbox: &mpsc::Sender<message::Delivery>,
) -> Result<()> {
    let (broker, queue) = (&connections.broker, Destination::Lane(lane));
    let channel = session.new_channel().await?;
    let start = async {
        broker.declare(&channel, queue).await?;
        channel.basic_qos(lane.concurrency(), BasicQosOptions::default()).await?;
        channel
            .basic_consume(
                broker.queue(queue),
                "".into(),
                BasicConsumeOptions::default(),
                FieldTable::default(),
            )
            .await
    };
    let mut consumer = within(ANSWER_TIMEOUT, start).await?;
    while let Some(message) = consumer.next().await {
        inbox.send(message.map_err(unavailable)?).await.map_err(unavailable)?;
    }
    Ok(())
}

struct RabbitReceipt {
    connections: Arc<Connections>,
    runtime: Handle,
    lane: Lane,
    acker: Acker,
}

#[async_trait]
impl Receipt for RabbitReceipt {
    async fn ack(self: Box<Self>) {
        if let Err(error) = within(ANSWER_TIMEOUT, self.acker.ack(BasicAckOptions::default())).await {
            tracing::debug!(%error, "an acknowledgement was lost");
        }
    }

    async fn dead_letter(self: Box<Self>, reason: &str, body: Bytes) {
        match dead_letters::store(&self.connections, self.lane, reason, body).await {
            Ok(()) => self.ack().await,
            Err(error) => tracing::warn!(%error, "a dead letter could not be stored, and stays in its lane"),
        }
    }
}

impl Drop for RabbitReceipt {
    fn drop(&mut self) {
        if self.acker.usable() {
            let acker = self.acker.clone();
            self.runtime.spawn(async move {
                sleep(REDELIVERY_PAUSE).await;
                // This fails only if the channel has closed, which also puts the message back.
                acker.reject(BasicRejectOptions { requeue: true }).await.ok();
            });
        }
    }
}

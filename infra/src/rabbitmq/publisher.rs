//! Publishing that succeeds only once the broker has stored every message.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::{HashMap, HashMapExt};
use futures_util::future::try_join_all;
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::types::FieldTable;
use lapin::{BasicProperties, Channel, Confirmation};
use linkmill_backend::Result;

use super::broker::{Broker, Destination};
use super::session::{ANSWER_TIMEOUT, Session, dial, unavailable, within};
use crate::reconnect::Connection;

const PERSISTENT: u8 = 2;
/// Messages that one call sends before it waits for their confirmations.
const WINDOW: usize = 500;

pub struct Publisher {
    pub session: Session,
    broker: Arc<Broker>,
    /// A returned message does not say which publish it was. With a channel for each queue, it cannot be
    /// blamed on a message to another queue while its own passes for stored.
    channels: HashMap<Destination, Channel>,
}

impl Publisher {
    pub async fn open(broker: Arc<Broker>) -> Result<Self> {
        let session = Session::open(&broker, "publishing").await?;
        let mut channels = HashMap::new();
        for destination in Destination::all() {
            let channel = session.new_channel().await?;
            dial(ANSWER_TIMEOUT, broker.declare(&channel, destination)).await?;
            dial(ANSWER_TIMEOUT, channel.confirm_select(ConfirmSelectOptions::default())).await?;
            channels.insert(destination, channel);
        }
        Ok(Self { session, broker, channels })
    }

    pub async fn publish(&self, to: Destination, messages: &[Bytes], headers: FieldTable) -> Result<()> {
        let properties = BasicProperties::default().with_delivery_mode(PERSISTENT).with_headers(headers);
        for window in messages.chunks(WINDOW) {
            if self.session.is_blocked() {
                return Err(unavailable("the broker is short of memory or disk"));
            }
            let confirmations = within(ANSWER_TIMEOUT, self.send(to, window, &properties)).await;
            // A failed connection is replaced, unless the broker has blocked it: it would block a new one
            // too.
            if confirmations.is_err() && !self.session.is_blocked() {
                self.session.ended.cancel();
            }
            confirmations?.into_iter().try_for_each(|confirmation| self.check(confirmation))?;
        }
        Ok(())
    }

    async fn send(
        &self,
        to: Destination,
        messages: &[Bytes],
        properties: &BasicProperties,
    ) -> lapin::Result<Vec<Confirmation>> {
        let (channel, queue) = (&self.channels[&to], self.broker.queue(to));
        let options = BasicPublishOptions { mandatory: true, ..Default::default() };
        let mut pending = Vec::with_capacity(messages.len());
        for message in messages {
            pending.push(
                channel.basic_publish("".into(), queue.clone(), options, message, properties.clone()).await?,
            );
        }
        try_join_all(pending).await
    }

    fn check(&self, confirmation: Confirmation) -> Result<()> {
        match confirmation {
            Confirmation::Ack(None) => Ok(()),
            Confirmation::Ack(Some(_)) => {
                // The message came back, so its queue is gone. Ending the session has the next one declare
                // it.
                self.session.ended.cancel();
                Err(unavailable("a queue has been deleted"))
            }
            Confirmation::Nack(_) | Confirmation::NotRequested => Err(unavailable("a message was refused")),
        }
    }
}

impl Connection for Publisher {
    async fn lost(&self) {
        self.session.lost().await;
    }
}

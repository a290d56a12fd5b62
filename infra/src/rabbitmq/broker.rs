//! The broker's address, and what linkmill declares on it.

use lapin::options::{ExchangeDeclareOptions, ExchangeDeleteOptions, QueueDeclareOptions};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::uri::AMQPUri;
use lapin::{Channel, ErrorKind, ExchangeKind};
use linkmill_backend::{Lane, Result};
use uuid::Uuid;

use crate::reconnect::misconfigured;

/// A name has 255 bytes at most, and the longest suffix must fit.
const PREFIX_BYTES: usize = 200;
const HEARTBEAT_SECONDS: u16 = 10;
/// RabbitMQ 4 drops a message after 20 deliveries by default, and its way to say "never", -1, does not
/// mean that to RabbitMQ 3. At ten deliveries a second, this lasts for 3,000 years.
const DELIVERY_LIMIT: i64 = 1_000_000_000_000;

/// Every process listens to the exchange for as long as it runs. The exchange gets a new name with
/// each store format, so listeners on a former one are processes that cannot read the present format.
const EXCHANGE: &str = "announcements-2";
const FORMER_EXCHANGE: &str = "announcements";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination {
    Lane(Lane),
    Dead,
}

impl Destination {
    pub fn all() -> impl Iterator<Item = Self> {
        Lane::ALL.into_iter().map(Self::Lane).chain([Self::Dead])
    }
}

pub struct Broker {
    pub uri: AMQPUri,
    /// Tells this process's announcements from those of others.
    pub sender_id: ShortString,
    prefix: String,
}

impl Broker {
    pub fn new(url: &str, prefix: &str) -> Result<Self> {
        // The parser's messages never hold the credentials.
        let mut uri: AMQPUri =
            url.parse().map_err(|cause| misconfigured(format!("the RabbitMQ URL is malformed: {cause}")))?;
        uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
        if prefix.len() > PREFIX_BYTES {
            return Err(misconfigured(format!("the namespace is longer than {PREFIX_BYTES} bytes")));
        }
        Ok(Self { uri, sender_id: Uuid::now_v7().to_string().into(), prefix: prefix.to_owned() })
    }

    pub fn name(&self, suffix: &str) -> ShortString {
        format!("{}.{suffix}", self.prefix).into()
    }

    pub fn queue(&self, destination: Destination) -> ShortString {
        match destination {
            Destination::Lane(lane) => self.name(lane.name()),
            Destination::Dead => self.name("dead"),
        }
    }

    pub fn exchange(&self) -> ShortString {
        self.name(EXCHANGE)
    }

    /// Makes the queue if it is missing, and tells how many messages wait in it.
    pub async fn declare(&self, channel: &Channel, destination: Destination) -> lapin::Result<u64> {
        let mut arguments = FieldTable::default();
        arguments.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
        arguments.insert("x-delivery-limit".into(), AMQPValue::LongLongInt(DELIVERY_LIMIT));
        // Should an operator's policy cap the length, refuse new messages and keep the old ones.
        arguments.insert("x-overflow".into(), AMQPValue::LongString("reject-publish".into()));
        let queue =
            channel.queue_declare(self.queue(destination), QueueDeclareOptions::durable(), arguments).await?;
        Ok(queue.message_count().into())
    }

    pub async fn declare_exchange(&self, channel: &Channel) -> lapin::Result<()> {
        let options = ExchangeDeclareOptions { durable: true, ..Default::default() };
        channel.exchange_declare(self.exchange(), ExchangeKind::Fanout, options, FieldTable::default()).await
    }

    /// False, with the channel closed, if a process still listens to it.
    pub async fn delete_former_exchange(&self, channel: &Channel) -> lapin::Result<bool> {
        let options = ExchangeDeleteOptions { if_unused: true, ..Default::default() };
        let Err(error) = channel.exchange_delete(self.name(FORMER_EXCHANGE), options).await else {
            return Ok(true);
        };
        let in_use = AMQPErrorKind::Soft(AMQPSoftError::PRECONDITIONFAILED);
        match error.kind() {
            ErrorKind::ProtocolError(refusal) if *refusal.kind() == in_use => Ok(false),
            _ => Err(error),
        }
    }
}

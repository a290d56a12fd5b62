//! One connection to the broker, from its opening to its loss.

use std::io;
use std::time::Duration;

use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::protocol::{AMQPErrorKind, AMQPHardError, AMQPSoftError};
use lapin::{Channel, ConnectionProperties, ErrorKind};
use linkmill_backend::{Error, Result};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::broker::Broker;
use crate::reconnect::{Connection, misconfigured};

pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const HEALTH_POLL: Duration = Duration::from_millis(100);

pub struct Session {
    connection: lapin::Connection,
    /// For declarations and announcements.
    pub channel: Channel,
    /// Cancelling it has the connection replaced.
    pub ended: CancellationToken,
}

impl Session {
    pub async fn open(broker: &Broker, purpose: &str) -> Result<Self> {
        let properties =
            ConnectionProperties::default().with_connection_name(broker.name(purpose).as_str().into());
        let connection =
            dial(CONNECT_TIMEOUT, lapin::Connection::connect_uri(broker.uri.clone(), properties)).await?;
        let channel = dial(ANSWER_TIMEOUT, connection.create_channel()).await?;
        dial(ANSWER_TIMEOUT, broker.declare_exchange(&channel)).await?;
        Ok(Self { connection, channel, ended: CancellationToken::new() })
    }

    /// It closes when it is dropped, and its unacknowledged messages go back to their queue.
    pub async fn new_channel(&self) -> Result<Channel> {
        within(ANSWER_TIMEOUT, self.connection.create_channel()).await
    }

    pub fn is_blocked(&self) -> bool {
        self.connection.status().blocked()
    }

    /// The broker answers once it has taken in all that was sent before.
    pub async fn close(&self) {
        if let Err(error) =
            within(CLOSE_TIMEOUT, self.connection.close(REPLY_SUCCESS, "stopping".into())).await
        {
            tracing::debug!(%error, "a connection did not close cleanly");
        }
        self.ended.cancel();
    }
}

impl Connection for Session {
    async fn lost(&self) {
        while self.channel.status().connected() && !self.ended.is_cancelled() {
            timeout(HEALTH_POLL, self.ended.cancelled()).await.ok();
        }
        self.ended.cancel();
    }
}

impl Drop for Session {
    /// The connection closes once the tasks that hold its channels have ended.
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

pub async fn within<T>(limit: Duration, call: impl Future<Output = lapin::Result<T>>) -> Result<T> {
    timeout(limit, call).await.map_err(|_| unavailable("no answer in time"))?.map_err(unavailable)
}

/// Like [`within`], for the steps of connecting, where a refusal shows that the settings are wrong.
pub async fn dial<T>(limit: Duration, step: impl Future<Output = lapin::Result<T>>) -> Result<T> {
    match within(limit, async { Ok(step.await) }).await? {
        Err(error) if is_refusal(&error) => {
            Err(misconfigured(format!("RabbitMQ cannot be used with these settings: {error}")))
        }
        outcome => outcome.map_err(unavailable),
    }
}

pub fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("RabbitMQ: {cause}"))
}

fn is_refusal(error: &lapin::Error) -> bool {
    match error.kind() {
        ErrorKind::ProtocolError(error) => matches!(
            error.kind(),
            AMQPErrorKind::Soft(AMQPSoftError::ACCESSREFUSED | AMQPSoftError::PRECONDITIONFAILED)
                | AMQPErrorKind::Hard(AMQPHardError::NOTALLOWED)
        ),
        // How rustls reports a certificate that it does not trust.
        ErrorKind::IOError(error) => error.kind() == io::ErrorKind::InvalidData,
        _ => false,
    }
}

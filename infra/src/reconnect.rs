//! A connection that is made again, in the background, whenever it is lost.

use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use linkmill_backend::{Error, Result};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const REDIAL: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();

pub trait Connection: Send + Sync + 'static {
    /// Ends when the connection is of no more use.
    fn lost(&self) -> impl Future<Output = ()> + Send;
}

pub struct Reconnecting<C> {
    service: &'static str,
    current: watch::Receiver<Option<Arc<C>>>,
    keeper: AbortOnDropHandle<()>,
}

impl<C: Connection> Reconnecting<C> {
    /// Fails only if the first try shows that the settings are wrong.
    pub async fn start<F>(service: &'static str, dial: impl Fn() -> F + Send + Sync + 'static) -> Result<Self>
    where
        F: Future<Output = Result<C>> + Send + 'static,
    {
        let first = match dial().await {
            Ok(connection) => Some(Arc::new(connection)),
            Err(error) if error.is_transient() => {
                tracing::warn!(%error, "{service} cannot be reached yet");
                None
            }
            Err(error) => return Err(error),
        };
        let (sender, current) = watch::channel(first);
        let keeper = tokio::spawn(keep(service, sender, dial));
        Ok(Self { service, current, keeper: AbortOnDropHandle::new(keeper) })
    }

    /// Fails at once while there is no connection.
    pub fn now(&self) -> Result<Arc<C>> {
        let current = self.current.borrow().clone();
        current.ok_or_else(|| Error::unavailable(format!("{} cannot be reached", self.service)))
    }

    /// Connects no more, and gives the last connection for closing.
    pub fn stop(&self) -> Option<Arc<C>> {
        self.keeper.abort();
        self.now().ok()
    }
}

async fn keep<C: Connection, F: Future<Output = Result<C>>>(
    service: &'static str,
    current: watch::Sender<Option<Arc<C>>>,
    dial: impl Fn() -> F,
) {
    loop {
        let connection = current.borrow().clone();
        if let Some(connection) = connection {
            connection.lost().await;
            current.send_replace(None);
            tracing::warn!("the connection to {service} was lost");
        }
        sleep(FIRST_PAUSE).await;
        let mut last_cause = String::new();
        let log_new_cause = |error: &Error, _| {
            if error.to_string() != last_cause {
                last_cause = error.to_string();
                tracing::warn!(%error, "{service} cannot be reached");
            }
        };
        if let Ok(connection) = (&dial).retry(REDIAL).notify(log_new_cause).await {
            current.send_replace(Some(Arc::new(connection)));
            tracing::info!("connected to {service}");
        }
    }
}

/// An error that trying again cannot cure.
pub fn misconfigured(message: impl Into<String>) -> Error {
    Error::Misconfigured(message.into())
}

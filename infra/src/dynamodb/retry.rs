//! Which failures are worth another try, and for how long.

use std::time::Duration;

use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use linkmill_backend::{Error, Result};
use tokio::time::{Instant, sleep};

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_millis(400))
    .with_jitter()
    .without_max_times();

/// The server is alive, did nothing, and may do it later.
const BUSY: [&str; 7] = [
    "LimitExceededException",
    "ProvisionedThroughputExceededException",
    "ReplicatedWriteConflictException",
    "RequestLimitExceeded",
    "ThrottlingException",
    "TransactionConflictException",
    "TransactionInProgressException",
];

/// The tries of one request.
pub struct Retry {
    pauses: ExponentialBackoff,
    /// How long a server may fail, and how long it may be busy.
    longest_failure: Duration,
    longest_busy: Duration,
    last_progress: Instant,
    last_answer: Instant,
    in_doubt: bool,
}

impl Retry {
    pub fn for_reading() -> Self {
        Self::new(Duration::from_millis(1500), Duration::from_secs(10))
    }

    pub fn for_writing() -> Self {
        Self::new(Duration::from_secs(3), Duration::from_secs(60))
    }

    fn new(longest_failure: Duration, longest_busy: Duration) -> Self {
        let now = Instant::now();
        Self {
            pauses: PAUSES.build(),
            longest_failure,
            longest_busy,
            last_progress: now,
            last_answer: now,
            in_doubt: false,
        }
    }

    /// Whether a try that failed may have been applied all the same.
    pub fn in_doubt(&self) -> bool {
        self.in_doubt
    }

    /// Part of a batch went through.
    pub fn progressed(&mut self) {
        self.last_progress = Instant::now();
    }

    pub async fn until_answered<T, E, F>(&mut self, send: impl Fn() -> F) -> Result<T>
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
        F: Future<Output = Result<T, SdkError<E>>>,
    {
        loop {
            match send().await {
                Ok(answer) => return Ok(answer),
                Err(error) => self.after(error).await?,
            }
        }
    }

    /// Pauses before the next try, or gives up.
    pub async fn after<E>(&mut self, error: SdkError<E>) -> Result<()>
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        if let Some(code) = error.code().filter(|code| BUSY.contains(code)) {
            return self.after_busy(code).await;
        }
        let refused = error.raw_response().is_some_and(|response| response.status().is_client_error());
        if refused || self.last_answer.elapsed() > self.longest_failure {
            return Err(Error::unavailable(format!("DynamoDB: {}", explain(&error))));
        }
        self.in_doubt = true;
        self.pause().await;
        Ok(())
    }

    pub async fn after_busy(&mut self, cause: &str) -> Result<()> {
        if self.last_progress.elapsed() > self.longest_busy {
            return Err(Error::unavailable(format!("DynamoDB stays busy: {cause}")));
        }
        self.pause().await;
        self.last_answer = Instant::now();
        Ok(())
    }

    async fn pause(&mut self) {
        sleep(self.pauses.next().unwrap_or_default()).await;
    }
}

/// The SDK's own text is only "service error" or "dispatch failure".
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |it| it.source()).map(|it| it.to_string()).collect();
    causes.dedup();
    causes.join(": ")
}

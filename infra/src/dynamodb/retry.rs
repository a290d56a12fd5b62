//! Which failures are worth another try, and for how long.

use std::pin::pin;
use std::time::Duration;

use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::future::select_ok;
use linkmill_backend::{Error, Result};
use tokio::time::{Instant, sleep, timeout};

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_millis(400))
    .with_jitter()
    .without_max_times();

/// A read is nearly always answered far sooner, so one that takes this long has probably been lost.
const SEND_READ_AGAIN_AFTER: Duration = Duration::from_secs(1);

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
    /// Tries that are still owed however long the earlier ones took. One timeout uses up all the time.
    retries_owed: u32,
    last_progress: Instant,
    last_answer: Instant,
    in_doubt: bool,
}

impl Retry {
    /// A read is owed no retry, since [`send_twice_if_slow`] has given it one.
    pub fn for_reading() -> Self {
        Self::new(Duration::from_millis(1500), Duration::from_secs(10), 0)
    }

    pub fn for_writing() -> Self {
        Self::new(Duration::from_secs(3), Duration::from_secs(60), 1)
    }

    /// One page that fails would waste all of a backup, and nobody's redirect waits for it.
    pub fn for_dumping() -> Self {
        Self::new(Duration::from_secs(30), Duration::from_secs(60), 4)
    }

    fn new(longest_failure: Duration, longest_busy: Duration, retries_owed: u32) -> Self {
        let now = Instant::now();
        Self {
            pauses: PAUSES.build(),
            longest_failure,
            longest_busy,
            retries_owed,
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
        let is_out_of_time = self.retries_owed == 0 && self.last_answer.elapsed() > self.longest_failure;
        if refused || is_out_of_time {
            return Err(Error::unavailable(format!("DynamoDB: {}", explain(&error))));
        }
        self.retries_owed = self.retries_owed.saturating_sub(1);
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

/// Sends a read a second time if the first is slow, and takes whichever is answered first. A visitor
/// cannot wait for the first to time out.
pub async fn send_twice_if_slow<T, E, F: Future<Output = Result<T, E>>>(
    send: impl Fn() -> F,
) -> Result<T, E> {
    let mut first = pin!(send());
    if let Ok(answer) = timeout(SEND_READ_AGAIN_AFTER, &mut first).await {
        return answer;
    }
    select_ok([first, pin!(send())]).await.map(|(answer, _)| answer)
}

/// The SDK's own text is only "service error" or "dispatch failure".
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |it| it.source()).map(|it| it.to_string()).collect();
    causes.dedup();
    causes.join(": ")
}

//! Leaky buckets: in the shared cache while there is one, and otherwise in this process.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use linkmill_backend::{Rate, SharedCache};
use linkmill_model::Secret;
use quick_cache::sync::Cache;

const BUCKETS: usize = 200_000;

pub struct Limiter {
    secret: Secret,
    shared: Option<Arc<dyn SharedCache>>,
    local: Cache<Bucket, Arc<DefaultDirectRateLimiter>>,
    barred_until: Cache<Bucket, Instant>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bucket {
    /// A keyed hash, so that no address reaches the shared cache.
    name: [u8; 32],
    rate: Rate,
}

impl Limiter {
    pub fn new(secret: Secret, shared: Option<Arc<dyn SharedCache>>) -> Self {
        Self { secret, shared, local: Cache::new(BUCKETS), barred_until: Cache::new(BUCKETS) }
    }

    pub fn bucket(&self, purpose: &str, whose: &[u8], rate: Rate) -> Bucket {
        Bucket { name: self.secret.digest(purpose, whose), rate }
    }

    /// Takes one from the bucket, or tells how long to wait.
    pub async fn take(&self, bucket: &Bucket) -> Result<(), Duration> {
        if let Some(shared) = &self.shared
            && let Ok(wait) = shared.take(&bucket.name, bucket.rate).await
        {
            return wait.map_or(Ok(()), Err);
        }
        let quota = || {
            let quota = Quota::with_period(bucket.rate.interval).zip(NonZeroU32::new(bucket.rate.burst));
            quota.map(|(quota, burst)| Arc::new(RateLimiter::direct(quota.allow_burst(burst)))).ok_or(())
        };
        // An interval of less than a nanosecond is no limit.
        let Ok(limiter) = self.local.get_or_insert_with(bucket, quota) else { return Ok(()) };
        limiter.check().map_err(|not_until| not_until.wait_time_from(limiter.clock().now()))
    }

    /// Counts a failure. Once there are too many, [`Self::check_failures`] refuses for a while.
    pub async fn count_failure(&self, bucket: &Bucket) -> Result<(), Duration> {
        self.take(bucket)
            .await
            .inspect_err(|wait| self.barred_until.insert(bucket.clone(), Instant::now() + *wait))
    }

    pub fn check_failures(&self, bucket: &Bucket) -> Result<(), Duration> {
        let wait =
            self.barred_until.get(bucket).and_then(|until| until.checked_duration_since(Instant::now()));
        wait.map_or(Ok(()), Err)
    }
}

/// A wait as the whole seconds of a `Retry-After` header.
pub fn retry_after(wait: Duration) -> http::HeaderValue {
    (wait.as_millis().div_ceil(1000).max(1) as u64).into()
}

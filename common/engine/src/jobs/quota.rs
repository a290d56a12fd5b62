//! An API key's daily quota of links: a leaky bucket whose level is committed with each job.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::RateLimiter;
use governor::clock::{Clock, FakeRelativeClock};
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{NotKeyed, StateStore};
use linkmill_model::team::ApiKey;
use linkmill_model::{Code, Problem, Time};
use linkmill_store::{RecordKey, keys};

const DAY: Duration = Duration::from_hours(24);
const NEVER: Duration = Duration::MAX;

#[derive(Clone, Copy)]
pub struct Quota {
    key_hash: [u8; 32],
    links_per_day: NonZeroU32,
}

/// Gives the limiter the stored state for one decision, and takes the new state back.
struct StoredState<'a>(&'a Cell<Option<u64>>);

impl StateStore for StoredState<'_> {
    type Key = NotKeyed;

    fn measure_and_replace<T, F, E>(&self, _: &NotKeyed, decide: F) -> Result<T, E>
    where
        F: Fn(Option<Nanos>) -> Result<(T, Nanos), E>,
    {
        let (decision, state) = decide(self.0.get().map(Nanos::new))?;
        self.0.set(Some(state.as_u64()));
        Ok(decision)
    }
}

impl Quota {
    pub fn of(key: &ApiKey) -> Option<Self> {
        Some(Self { key_hash: key.hash, links_per_day: NonZeroU32::new(key.links_per_day?)? })
    }

    pub fn key(&self) -> RecordKey<u64> {
        keys::quota(&self.key_hash)
    }

    /// The state after taking `links`, or how long to wait until they fit.
    pub fn take(&self, state: Option<u64>, links: u32, now: Time) -> Result<u64, Duration> {
        let interval = DAY / self.links_per_day.get();
        let quota = governor::Quota::with_period(interval).ok_or(NEVER)?.allow_burst(self.links_per_day);
        let (state, clock) = (Cell::new(state), FakeRelativeClock::default());
        let limiter =
            RateLimiter::<_, _, _, NoOpMiddleware<Nanos>>::new(quota, StoredState(&state), clock.clone());
        // The limiter counts from its own start, which this puts at the Unix epoch for every process.
        clock.advance(now.since(Time::default()));
        match limiter.check_n(NonZeroU32::new(links).unwrap_or(NonZeroU32::MIN)) {
            Ok(Ok(())) => Ok(state.get().unwrap_or(0)),
            Ok(Err(not_until)) => Err(not_until.wait_time_from(clock.now())),
            Err(_) => Err(NEVER),
        }
    }

    /// What the caller is told, and after how long to try again.
    pub fn refusal(&self, rows: u32, wait: Duration) -> (Problem, Duration) {
        let why = if wait == NEVER { "can never fit" } else { "do not fit what is left of" };
        let message = format!("{rows} rows {why} this key's quota of {} links a day", self.links_per_day);
        (Code::QuotaExceeded.because(message), wait.min(DAY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_holds_its_size_and_refills_evenly() {
        let quota = Quota { key_hash: [0; 32], links_per_day: NonZeroU32::new(24).unwrap() };
        let at = |hours| Time::from_seconds(1_800_000_000) + Duration::from_hours(hours);
        assert_eq!(quota.take(None, 25, at(0)), Err(Duration::MAX));
        let full = Some(quota.take(None, 24, at(0)).unwrap());
        assert_eq!(quota.take(full, 3, at(0)), Err(Duration::from_hours(3)));
        assert!(quota.take(full, 3, at(3)).is_ok());
        let much_later = Some(quota.take(full, 24, at(500)).unwrap());
        assert!(quota.take(much_later, 1, at(500)).is_err());
    }
}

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
use linkmill_store::records::QuotaUse;
use linkmill_store::{RecordKey, keys};

const DAY: Duration = Duration::from_hours(24);
const NEVER: Duration = Duration::MAX;
/// Clocks that differ by less than this are both believed.
const CLOCK_TOLERANCE: Duration = Duration::from_hours(1);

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

/// The same use by the present clock, if it was written by one that was far ahead. It would otherwise
/// stay used until the real time has caught up.
pub fn corrected_for_clock(used: QuotaUse, now: Time) -> Option<QuotaUse> {
    let free_at = Duration::from_nanos(used.free_at);
    // Without a time, it was written no earlier than a day before it is free.
    let written_at = used.written_at.unwrap_or(Time::default() + free_at.saturating_sub(DAY));
    let ahead = written_at.since(now);
    let free_at = free_at.saturating_sub(ahead).as_nanos() as u64;
    (ahead > CLOCK_TOLERANCE).then_some(QuotaUse { free_at, written_at: Some(now) })
}

impl Quota {
    pub fn of(key: &ApiKey) -> Option<Self> {
        Some(Self { key_hash: key.hash, links_per_day: NonZeroU32::new(key.links_per_day?)? })
    }

    pub fn key(&self) -> RecordKey<QuotaUse> {
        keys::quota(&self.key_hash)
    }

    /// The use after taking `links`, or how long to wait until they fit.
    pub fn take(&self, used: Option<QuotaUse>, links: u32, now: Time) -> Result<QuotaUse, Duration> {
        let interval = DAY / self.links_per_day.get();
        let quota = governor::Quota::with_period(interval).ok_or(NEVER)?.allow_burst(self.links_per_day);
        let (state, clock) = (Cell::new(used.map(|used| used.free_at)), FakeRelativeClock::default());
        let limiter =
            RateLimiter::<_, _, _, NoOpMiddleware<Nanos>>::new(quota, StoredState(&state), clock.clone());
        // The limiter counts from its own start, which this puts at the Unix epoch for every process.
        clock.advance(now.since(Time::default()));
        match limiter.check_n(NonZeroU32::new(links).unwrap_or(NonZeroU32::MIN)) {
            Ok(Ok(())) => Ok(QuotaUse { free_at: state.get().unwrap_or(0), written_at: Some(now) }),
            Ok(Err(not_until)) => Err(not_until.wait_time_from(clock.now())),
            Err(_) => Err(NEVER),
        }
    }

    /// What the caller is told, and after how long to try again.
    pub fn refusal(&self, links: u32, wait: Duration) -> (Problem, Duration) {
        let why = if wait == NEVER { "can never fit" } else { "do not fit what is left of" };
        let message = format!("{links} links {why} this key's quota of {} links a day", self.links_per_day);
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

    #[test]
    fn what_was_used_by_a_clock_far_ahead_stays_used_and_no_more() {
        let quota = Quota { key_hash: [0; 32], links_per_day: NonZeroU32::new(24).unwrap() };
        let now = Time::from_seconds(1_800_000_000);
        let one_row = quota.take(None, 1, now + 31 * DAY).unwrap();
        let corrected = corrected_for_clock(one_row, now);
        assert!(quota.take(corrected, 23, now).is_ok());
        assert_eq!(quota.take(corrected, 24, now), Err(Duration::from_hours(1)));

        let of_version_1 = corrected_for_clock(QuotaUse { written_at: None, ..one_row }, now);
        assert!(quota.take(of_version_1, 24, now + DAY).is_ok());
        let slightly_ahead = quota.take(None, 24, now + Duration::from_mins(5)).unwrap();
        assert_eq!(corrected_for_clock(slightly_ahead, now), None);
    }
}

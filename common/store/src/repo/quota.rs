//! An API key's daily quota of links: a leaky bucket whose level is committed with each job.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::RateLimiter;
use governor::clock::{Clock, FakeRelativeClock};
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{NotKeyed, StateStore};
use linkmill_model::Time;

use crate::Result;
use crate::db::Slot;
use crate::transaction::Transaction;
use linkmill_backend::RecordKind;

#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub key_hash: [u8; 32],
    pub links_per_day: NonZeroU32,
}

/// Lends the stored state to the limiter for one decision.
struct Stored<'a>(&'a Cell<Option<u64>>);

impl StateStore for Stored<'_> {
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
    pub(crate) fn slot(&self) -> Slot<u64> {
        Slot::new(RecordKind::Quotas, &[&self.key_hash], &[])
    }

    /// Takes `links` from the quota, or tells how long to wait: `Duration::MAX` if they never fit.
    pub(super) async fn take(
        &self,
        tx: &mut Transaction<'_>,
        links: u32,
        now: Time,
    ) -> Result<Option<Duration>> {
        Ok(match self.decide(tx.get(&self.slot()).await?, links, now) {
            Ok(state) => {
                tx.put(&self.slot(), &state);
                None
            }
            Err(wait) => Some(wait),
        })
    }

    fn decide(&self, state: Option<u64>, links: u32, now: Time) -> Result<u64, Duration> {
        let interval = Duration::from_hours(24) / self.links_per_day.get();
        let quota =
            governor::Quota::with_period(interval).ok_or(Duration::MAX)?.allow_burst(self.links_per_day);
        let (state, clock) = (Cell::new(state), FakeRelativeClock::default());
        let limiter =
            RateLimiter::<_, _, _, NoOpMiddleware<Nanos>>::new(quota, Stored(&state), clock.clone());
        // The limiter counts from its own start, which this puts at the Unix epoch for every process.
        clock.advance(now.since(Time::default()));
        match limiter.check_n(NonZeroU32::new(links).unwrap_or(NonZeroU32::MIN)) {
            Ok(Ok(())) => Ok(state.get().unwrap_or(0)),
            Ok(Err(not_until)) => Err(not_until.wait_time_from(clock.now())),
            Err(_) => Err(Duration::MAX),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_holds_its_size_and_refills_evenly() {
        let quota = Quota { key_hash: [0; 32], links_per_day: NonZeroU32::new(24).unwrap() };
        let at = |hours| Time::from_seconds(1_800_000_000) + Duration::from_hours(hours);
        assert_eq!(quota.decide(None, 25, at(0)), Err(Duration::MAX));
        let full = Some(quota.decide(None, 24, at(0)).unwrap());
        assert_eq!(quota.decide(full, 3, at(0)), Err(Duration::from_hours(3)));
        assert!(quota.decide(full, 3, at(3)).is_ok());
        let much_later = Some(quota.decide(full, 24, at(500)).unwrap());
        assert!(quota.decide(much_later, 1, at(500)).is_err());
    }
}

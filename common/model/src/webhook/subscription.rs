//! How far an endpoint has been sent the clicks. Nothing is queued for it: the log has them.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::retries::pause;
use super::{EndpointId, Reply};
use crate::visits::{LogHead, Position};
use crate::{Time, WorkspaceName};

const VISITS_IN_A_BATCH: u64 = 1000;
/// It never gives up. The pause stops growing after this many failures, at about five minutes.
const FAILURES_THAT_COUNT: u32 = 4;
/// No pause is so long, so a later time was set by a clock that was ahead.
const LONGEST_PAUSE: Duration = Duration::from_hours(25);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscription {
    pub workspace: WorkspaceName,
    pub endpoint: EndpointId,
    /// The batch that is being tried, or an empty range where the next begins. A retry sends the same batch.
    pub batch: Range<Position>,
    /// Nothing is sent before this time. During an attempt it is a lease. `None` while the endpoint is disabled.
    pub due_at: Option<Time>,
    pub failures: u32,
    pub last_error: Option<String>,
    /// Visits that were erased for their age before they could be sent.
    pub missed: u64,
}

impl Subscription {
    pub fn new(workspace: WorkspaceName, endpoint: EndpointId, from: Position) -> Self {
        let due_at = Some(Time::default());
        Self { workspace, endpoint, batch: from..from, due_at, failures: 0, last_error: None, missed: 0 }
    }

    pub fn is_due(&self, now: Time) -> bool {
        self.due_at.is_some_and(|at| at <= now || at > now + LONGEST_PAUSE)
    }

    pub fn waiting(&self, log: &LogHead) -> u64 {
        log.end.saturating_sub(self.batch.start.max(log.start))
    }

    pub fn begin_attempt(&mut self, log: &LogHead, leased_until: Time) {
        let start = self.batch.start.max(log.start);
        self.missed += start - self.batch.start;
        let end = if self.batch.end > start { self.batch.end } else { start + VISITS_IN_A_BATCH };
        (self.batch, self.due_at) = (start..end.min(log.end), Some(leased_until));
    }

    /// `reply` is `None` if the batch had nothing to send. `chance` is from 0 to 1.
    pub fn end_attempt(&mut self, reply: Option<&Reply>, now: Time, chance: f64) {
        self.last_error = reply.and_then(|reply| reply.error.clone());
        let Some(reply) = reply.filter(|reply| reply.error.is_some()) else {
            (self.batch.start, self.failures, self.due_at) = (self.batch.end, 0, Some(Time::default()));
            return;
        };
        self.failures += 1;
        let pause = pause(self.failures.min(FAILURES_THAT_COUNT), reply.retry_after, chance);
        self.due_at = Some(now + pause.unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::NOW;

    #[test]
    fn a_batch_is_tried_until_it_is_taken_and_only_what_is_erased_meanwhile_is_missed() {
        let mut subscription = Subscription::new(WorkspaceName::DEFAULT, EndpointId(1), 10);
        let failure = Reply::unanswered("down".into());
        for end in 30..100 {
            subscription.begin_attempt(&LogHead { end, ..LogHead::default() }, NOW);
            assert_eq!(subscription.batch, 10..30);
            subscription.end_attempt(Some(&failure), NOW, 0.5);
        }
        assert_eq!(subscription.due_at, Some(NOW + Duration::from_mins(5)));

        subscription.end_attempt(None, NOW, 0.5);
        subscription.begin_attempt(&LogHead { start: 512, end: 5000, ..LogHead::default() }, NOW);
        assert_eq!((subscription.batch, subscription.missed), (512..1512, 482));
    }
}

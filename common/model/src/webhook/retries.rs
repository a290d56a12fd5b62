//! What an attempt's outcome does to a delivery, and when to try again.

use std::time::Duration;

use super::{Attempt, Delivery, DeliveryState, Endpoint};
use crate::Time;

const ATTEMPTS_KEPT: usize = 30;
const HOUR: u64 = 3600;
const PAUSES: [u64; 12] =
    [2, 10, 60, 300, 1800, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, 12 * HOUR, 20 * HOUR, 24 * HOUR];
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(24);
const LONGEST_SILENCE: Duration = Duration::from_hours(72);

/// How an attempt went.
pub struct Reply {
    /// False if there was no receiver to try, so that another attempt is of no use.
    pub was_tried: bool,
    pub status: Option<u16>,
    /// `None` means delivered.
    pub error: Option<String>,
    pub retry_after: Option<Duration>,
}

impl Reply {
    pub fn unsent(why: String) -> Self {
        Self { was_tried: false, status: None, error: Some(why), retry_after: None }
    }

    pub fn unanswered(why: String) -> Self {
        Self { was_tried: true, ..Self::unsent(why) }
    }

    /// Whether the receiver has asked not to be called again.
    pub fn says_gone(&self) -> bool {
        self.status == Some(410)
    }
}

impl Endpoint {
    /// Disables it if it has asked for that, or has answered nothing for days. Every job would
    /// otherwise add to deliveries that only hang.
    pub fn note_attempt(&mut self, reply: &Reply, now: Time) {
        self.silent_since = if reply.status.is_some() { None } else { self.silent_since.or(Some(now)) };
        let is_long_silent = self.silent_since.is_some_and(|since| now.since(since) >= LONGEST_SILENCE);
        self.disabled |= reply.says_gone() || is_long_silent;
    }
}

impl Delivery {
    pub fn log_attempt(&mut self, at: Time, url: &str, reply: &Reply) {
        if !self.url.is_empty() {
            url.clone_into(&mut self.url);
        }
        self.attempts.push(Attempt { at, status: reply.status, error: reply.error.clone() });
        self.attempts.drain(..self.attempts.len().saturating_sub(ATTEMPTS_KEPT));
    }

    /// Ends the delivery, or sets the time of its next attempt. `chance` is from 0 to 1.
    pub fn schedule_after(&mut self, reply: &Reply, now: Time, chance: f64) {
        if reply.error.is_none() {
            (self.state, self.due_at) = (DeliveryState::Delivered, None);
            return;
        }
        self.failures += 1;
        let is_worth_retrying = reply.was_tried && !reply.says_gone();
        let pause = pause(self.failures, reply.retry_after, chance).filter(|_| is_worth_retrying);
        self.due_at = pause.map(|pause| now + pause);
        self.state = if pause.is_some() { DeliveryState::Pending } else { DeliveryState::Failed };
    }

    /// Forgets where it goes, and with that any attempt that is still to come.
    pub fn give_up_url(&mut self) {
        self.url.clear();
        if self.due_at.take().is_some() {
            self.state = DeliveryState::Failed;
        }
    }

    /// Makes it due now, with a new round of retries.
    pub fn restart(&mut self, now: Time) {
        (self.state, self.due_at, self.failures) = (DeliveryState::Pending, Some(now), 0);
    }
}

/// The pause after this many failures, or `None` to give up. `chance` is from 0 to 1.
pub(super) fn pause(failures: u32, retry_after: Option<Duration>, chance: f64) -> Option<Duration> {
    let planned = Duration::from_secs(*PAUSES.get(failures.checked_sub(1)? as usize)?);
    Some(planned.mul_f64(0.8 + 0.4 * chance).max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)))
}

/// A `Retry-After` header: seconds, or a date.
pub fn retry_after(header: &str, now: Time) -> Option<Duration> {
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok();
    header.trim().parse().ok().map(Duration::from_secs).or_else(|| Some(Time::from(date()?).since(now)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WorkspaceName;
    use crate::samples::{JOB, NOW};
    use crate::webhook::{DeliveryId, EndpointId, EventType};

    fn after(reply: &Reply) -> (DeliveryState, Option<Duration>) {
        let mut delivery = Delivery {
            id: DeliveryId { job: JOB, endpoint: EndpointId::CALLBACK },
            workspace: WorkspaceName::DEFAULT,
            url: String::new(),
            event: EventType::Completed,
            body: String::new(),
            created_at: NOW,
            state: DeliveryState::Pending,
            due_at: Some(NOW),
            failures: 0,
            attempts: Vec::new(),
        };
        delivery.schedule_after(reply, NOW, 0.5);
        (delivery.state, delivery.due_at.map(|due| due.since(NOW)))
    }

    #[test]
    fn only_a_failure_that_may_pass_is_tried_again() {
        let failure = || Reply::unanswered("no".into());
        assert_eq!(after(&Reply { error: None, ..failure() }), (DeliveryState::Delivered, None));
        assert_eq!(after(&failure()), (DeliveryState::Pending, Some(Duration::from_secs(2))));
        assert_eq!(after(&Reply { status: Some(410), ..failure() }), (DeliveryState::Failed, None));
        assert_eq!(after(&Reply::unsent("gone".into())), (DeliveryState::Failed, None));
    }

    #[test]
    fn retries_span_about_three_days_and_are_jittered() {
        let hours = |chance| {
            (1..).map_while(|failures| pause(failures, None, chance)).sum::<Duration>().as_secs() / HOUR
        };
        assert_eq!([hours(0.0), hours(0.5), hours(1.0)], [57, 71, 85]);
    }

    #[test]
    fn retry_after_can_lengthen_a_pause_up_to_a_day() {
        let seconds = |asked| pause(2, Some(Duration::from_secs(asked)), 0.5).unwrap().as_secs();
        assert_eq!([seconds(1), seconds(500), seconds(u64::MAX)], [10, 500, 24 * HOUR]);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = Time::from_seconds(2_208_988_800);
        assert_eq!(retry_after("120", now), Some(Duration::from_secs(120)));
        assert_eq!(retry_after("Sun, 01 Jan 2040 00:01:00 GMT", now), Some(Duration::from_secs(60)));
        assert_eq!(retry_after("soon", now), None);
    }
}

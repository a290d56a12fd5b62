//! How much of the schedule a poll reads.
//!
//! A receiver that hangs leaves thousands of deliveries overdue. Reading them all at every poll would
//! cost more and more, and find nothing that could be sent. So with a long backlog, most polls read
//! only what has become due lately.

use std::time::Duration;

use linkmill_model::Time;

const LONG_BACKLOG: u64 = 1000;
const READ_ALL_EVERY: Duration = Duration::from_mins(1);
/// A delivery can be committed a little after the time at which it is due. If it is later than this,
/// the next full reading finds it.
const OVERLAP: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Polls {
    /// As the last full reading found it.
    backlog: u64,
    read_all_at: Time,
    attempts_by_then: u64,
    polled_at: Time,
}

impl Polls {
    /// From when on the next poll has to read; `None` for everything. `attempts` counts all that this
    /// notifier has finished. Many new ones mean that there is room for more of the backlog.
    pub fn read_since(&self, now: Time, attempts: u64) -> Option<Time> {
        let can_wait = self.backlog >= LONG_BACKLOG
            && attempts - self.attempts_by_then < LONG_BACKLOG
            && (self.read_all_at..self.read_all_at + READ_ALL_EVERY).contains(&now);
        can_wait.then(|| self.polled_at - OVERLAP)
    }

    pub fn note_poll(&mut self, now: Time, since: Option<Time>, found: u64, attempts: u64) {
        self.polled_at = now;
        if since.is_none() {
            (self.backlog, self.read_all_at, self.attempts_by_then) = (found, now, attempts);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_backlog_is_read_again_only_once_it_moves_or_after_a_minute() {
        let (at, mut polls) = (Time::from_seconds, Polls::default());
        polls.note_poll(at(100), None, 999, 0);
        assert_eq!(polls.read_since(at(101), 0), None);

        polls.note_poll(at(101), None, 50_000, 7);
        assert_eq!(polls.read_since(at(102), 9), Some(at(96)));
        polls.note_poll(at(130), Some(at(96)), 3, 9);
        assert_eq!(polls.read_since(at(131), 9), Some(at(125)));
        assert_eq!(polls.read_since(at(131), 1007), None);
        assert_eq!(polls.read_since(at(161), 9), None);
        assert_eq!(polls.read_since(at(50), 9), None, "the clock has stepped back");
    }
}

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use uuid::{ContextV7, Timestamp, Uuid};

use crate::Time;

/// A process's source of the time of day. It is passed to whatever needs it, so that tests can set it.
#[derive(Clone)]
pub struct Clock {
    read: Arc<dyn Fn() -> Time + Send + Sync>,
    make_id: Arc<dyn Fn(Time) -> Uuid + Send + Sync>,
}

impl Clock {
    pub fn new(read: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        // It keeps the ids of one millisecond in the order in which they were made.
        let counter = Mutex::new(ContextV7::new());
        let make_id = move |now: Time| {
            let now = now.since(Time::default());
            Uuid::new_v7(Timestamp::from_unix(&counter, now.as_secs(), now.subsec_nanos()))
        };
        Self { read: Arc::new(read), make_id: Arc::new(make_id) }
    }

    #[expect(clippy::disallowed_methods, reason = "this is the one place that asks the system")]
    pub fn system() -> Self {
        Self::new(|| Time::default() + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    /// For a simulation, whose ids have to be the same in every run.
    pub fn with_ids(self, make_id: impl Fn(Time) -> Uuid + Send + Sync + 'static) -> Self {
        Self { make_id: Arc::new(make_id), ..self }
    }

    pub fn now(&self) -> Time {
        (self.read)()
    }

    /// A UUID that begins with the time, and sorts after every one that this clock has given before.
    pub fn new_id(&self) -> Uuid {
        (self.make_id)(self.now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_begin_with_the_time_and_keep_their_order() {
        let clock = Clock::new(|| Time::from_millis(0x0102_0304_0506));
        let ids: Vec<_> = (0..100).map(|_| clock.new_id()).collect();
        assert!(ids.is_sorted_by(|earlier, later| earlier < later));
        assert_eq!(ids[0].as_bytes()[..6], [1, 2, 3, 4, 5, 6]);
    }
}

//! One process's way to the services.
//!
//! It is also how a process dies. Its tasks stay in the runtime, but no call of theirs is ever sent
//! or answered again, which nobody outside can tell from death.

use std::sync::Arc;

use linkmill_backend::{Error, Result};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::faults::Faults;
use crate::history::{History, Millis, chance, pause, pause_up_to};

/// The time within which every gateway has to show a change.
const PROMISED: Millis = 1000;
const USUAL_DELAY: Millis = 4;
const LONGEST_DELAY: Millis = 2500;

pub struct Network {
    pub history: History,
    pub dead: CancellationToken,
    faults: Arc<Mutex<Faults>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    cut_off_until: Millis,
    troubled_calls: u32,
    untroubled_since: Millis,
    must_know_until: Millis,
}

/// A call that is slow or fails, for as long as it lasts.
pub struct Trouble<'a>(&'a Network);

impl Network {
    pub fn new(history: &History, faults: &Arc<Mutex<Faults>>) -> Self {
        let now = history.now();
        let state = State { untroubled_since: now, must_know_until: now, ..State::default() };
        Self {
            history: history.clone(),
            dead: Default::default(),
            faults: Arc::clone(faults),
            state: state.into(),
        }
    }

    pub fn faults(&self) -> Faults {
        *self.faults.lock()
    }

    pub fn cut_off_for(&self, millis: Millis) {
        self.state.lock().cut_off_until = self.history.now() + millis;
    }

    pub fn is_cut_off(&self) -> bool {
        self.history.now() < self.state.lock().cut_off_until
    }

    /// The process has to know of every change that was answered before this time. It is a second
    /// ago, unless its calls have been slow or failing since.
    pub fn must_know_until(&self) -> Millis {
        let (mut state, now) = (self.state.lock(), self.history.now());
        if state.troubled_calls == 0 && now >= state.untroubled_since + PROMISED {
            state.must_know_until = now - PROMISED;
        }
        state.must_know_until
    }

    pub fn trouble(&self) -> Trouble<'_> {
        self.must_know_until();
        self.state.lock().troubled_calls += 1;
        Trouble(self)
    }

    pub async fn hang_if_dead(&self) {
        if self.dead.is_cancelled() {
            std::future::pending::<()>().await;
        }
    }

    /// Sends a request, and waits for its answer. Once sent, it is served whatever becomes of the caller.
    pub async fn call<T: Send + 'static>(
        &self,
        serve: impl Future<Output = T> + Send + 'static,
    ) -> Result<T> {
        self.hang_if_dead().await;
        let (faults, is_cut_off) = (self.faults(), self.is_cut_off());
        let (is_slow, fails) = (chance(faults.slow_calls), is_cut_off || chance(faults.failed_calls));
        let _trouble = (is_slow || fails).then(|| self.trouble());
        let delay = || fastrand::u64(..=if is_slow || fails { LONGEST_DELAY } else { USUAL_DELAY });

        let one_way = faults.steady_call.map(|millis| millis / 2);
        let (arrives, there) = (!is_cut_off && (!fails || chance(0.6)), one_way.unwrap_or_else(delay));
        let answer = arrives.then(|| {
            tokio::spawn(async move {
                pause(there).await;
                serve.await
            })
        });
        let answer = match answer.filter(|_| !fails) {
            Some(answer) => Ok(answer.await.unwrap()),
            None => Err(Error::unavailable("no answer came")),
        };
        // So a failure can be reported before its request has even arrived.
        match one_way {
            Some(back) => pause(back).await,
            None => pause_up_to(delay()).await,
        }
        self.hang_if_dead().await;
        answer
    }
}

impl Drop for Trouble<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.troubled_calls -= 1;
        state.untroubled_since = self.0.history.now();
    }
}

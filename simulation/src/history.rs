//! What happened in a run, and which promises it broke.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// Milliseconds since the run began. No process's clock affects it.
pub type Millis = u64;
pub const NEVER: Millis = Millis::MAX;

#[derive(Clone)]
pub struct History {
    began: Instant,
    report: Arc<Mutex<Report>>,
}

#[derive(Default)]
pub struct Report {
    pub history: Vec<String>,
    pub violations: Vec<String>,
}

impl History {
    pub fn new() -> Self {
        Self { began: Instant::now(), report: Arc::default() }
    }

    pub fn now(&self) -> Millis {
        self.began.elapsed().as_millis() as Millis
    }

    pub fn note(&self, event: impl Display) {
        self.report.lock().history.push(format!("{:>7} {event}", self.now()));
    }

    pub fn violation(&self, what: String) {
        self.report.lock().violations.push(what);
    }

    pub fn require(&self, holds: bool, otherwise: impl FnOnce() -> String) {
        if !holds {
            self.violation(otherwise());
        }
    }

    pub fn take_report(&self) -> Report {
        std::mem::take(&mut self.report.lock())
    }
}

pub async fn pause(millis: Millis) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

pub async fn pause_up_to(millis: Millis) {
    pause(fastrand::u64(..=millis)).await;
}

pub fn chance(probability: f64) -> bool {
    fastrand::f64() < probability
}

use crate::history::Millis;

/// How often each thing goes wrong, as a probability.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// A call takes up to a few seconds, as when it is throttled.
    pub slow_calls: f64,
    /// A call fails, and may have been applied or be applied later.
    pub failed_calls: f64,
    /// The items of a commit become readable one after another.
    pub torn_commits: f64,
    /// How long the last of them can take.
    pub longest_tear: Millis,
    /// A message is queued twice, or ahead of older ones. An announcement is lost.
    pub odd_messages: f64,
    /// A client hangs up before its answer.
    pub hang_ups: f64,
    pub failed_webhooks: f64,
    /// About twice a second: a process dies, is cut off, or has its clock set.
    pub accidents: f64,
    /// Set if every call takes exactly this long.
    pub steady_call: Option<Millis>,
}

impl Faults {
    /// Each run has only some kinds. With all at once, the common ones would mask the rare.
    pub fn random() -> Self {
        let one_of = |rates: [f64; 3]| rates[fastrand::usize(..rates.len())];
        Self {
            slow_calls: one_of([0.0, 0.005, 0.05]),
            failed_calls: one_of([0.0, 0.003, 0.03]),
            torn_commits: one_of([0.0, 0.2, 0.8]),
            longest_tear: one_of([20.0, 300.0, 1500.0]) as Millis,
            odd_messages: one_of([0.0, 0.05, 0.3]),
            hang_ups: one_of([0.0, 0.01, 0.1]),
            failed_webhooks: one_of([0.0, 0.1, 0.4]),
            accidents: one_of([0.0, 0.15, 0.5]),
            steady_call: None,
        }
    }
}

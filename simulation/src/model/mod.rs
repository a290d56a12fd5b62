//! What the promises allow, worked out from nothing but the clients' requests and answers.
//!
//! Operations overlap and answers get lost, so the model does not know one state. For any moment it
//! knows which states are possible, and a violation is an answer that none of them explains.

mod answers;
mod clicks;
mod inputs;
mod ledger;
mod possible;
mod register;
mod state;

pub use self::answers::{judge_answers, judge_webhooks};
pub use self::clicks::judge_clicks;
pub use self::inputs::{IMPORTED_CLICKS, Input, LABELS, Team, random_campaign};
pub use self::ledger::{Deletion, Job, Ledger, RowResult, Seen, Visit};
pub use self::register::{Span, Write};
pub use self::state::{Survey, TeamSurvey, judge_state};
use crate::history::Millis;

/// How long after its client has given up a request can still take effect.
pub const LONGEST_DOUBT: Millis = 10_000;

//! The click log, and all that is derived from it.
//!
//! Each batch of visits is appended to its workspace's log, and in the same commit to the tallies of the
//! workspace and its campaigns. A link's tally is not written then, since that would cost as much as the
//! redirect. From time to time the log's tail is *folded*: sorted by link into the runs of each block of
//! links. Many runs are at last merged into the links' tallies. A link's figures are the sum of the three.

mod adjust;
mod append;
mod blocks;
mod fold;
mod format_1;
mod groups;
mod links;
pub mod log;
mod repair;
mod retention;
mod tallies;

pub use adjust::{ImportedClicks, RaisedTotals, add_imported, forget_campaign, forget_link};
pub use append::append;
pub use fold::{Folding, fold_if_due, wait_for_last_fold};
pub use format_1::append_batch_of_format_1;
pub use groups::{CampaignTotals, campaign_totals, group_history};
pub use links::{TotalsReader, link_history, link_totals};
pub use repair::{BlockRepair, count_tail_again};
pub use retention::{erase_old_marks, erase_old_visits};

//! Counting clicks, and reading the counts.
//!
//! A campaign's and a workspace's clicks are added to their tallies as they come. A link's are not,
//! since rewriting a record for each click would cost as much as the redirect. They are appended,
//! as sorted runs, to the log of a block of links, and merged into tallies when that log is long.

mod adjust;
mod blocks;
mod count;
mod read;
mod repair;
mod tallies;

pub use adjust::{ImportedClicks, RaisedTotals, add_imported, forget_campaign, forget_link};
pub use count::{count_batch, erase_old_marks};
pub use read::{CampaignTotals, Subject, TotalsReader, campaign_totals, history};
pub use repair::BlockRepair;

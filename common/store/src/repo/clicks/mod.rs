//! Click counts.
//!
//! A campaign's and a workspace's clicks are added to their tallies as they come. A link's are not,
//! since rewriting a record for each click would cost as much as the redirect. They are appended,
//! as sorted runs, to the log of a block of links, and merged into tallies when that log is long.

pub(crate) mod blocks;
pub(crate) mod fold;
mod read;
pub(crate) mod tallies;

use linkmill_model::{Link, Scope, Serial};

pub use read::TotalsReader;

use super::Made;
use crate::scan::Scan;
use crate::transaction::Transaction;
use crate::{Db, Result};

/// What statistics are about.
pub enum Subject {
    Link {
        serial: Serial,
        imported_clicks: u64,
    },
    /// A campaign, or without one a whole workspace.
    Scope(Scope),
}

/// The clicks that imported links bring with them.
#[derive(Clone, Copy, Default)]
pub(super) struct Imports {
    clicks: u64,
    clicked_links: i64,
}

impl Imports {
    pub fn of(link: &Made) -> Self {
        Self { clicks: link.imported_clicks, clicked_links: (link.imported_clicks > 0).into() }
    }
}

impl std::iter::Sum for Imports {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            clicks: a.clicks.saturating_add(b.clicks),
            clicked_links: a.clicked_links + b.clicked_links,
        })
    }
}

pub(super) async fn add_imports(tx: &mut Transaction<'_>, scope: &Scope, imports: Imports) -> Result<()> {
    if imports.clicks > 0 {
        let slot = tallies::own_slot(scope);
        let mut tally = tx.get(&slot).await?.unwrap_or_default();
        tally.totals.clicks = tally.totals.clicks.saturating_add(imports.clicks);
        tally.clicked_links += imports.clicked_links;
        tx.put(&slot, &tally);
    }
    Ok(())
}

/// Keeps a deleted link out of its campaign's `clickedLinks`, also if clicks on it are still on their way.
pub(super) async fn forget_link(tx: &mut Transaction<'_>, link: &Link) -> Result<()> {
    let block_slot = blocks::slot(blocks::number_of(link.serial));
    let mut block = tx.get(&block_slot).await?.unwrap_or_default();
    let was_clicked = !block.mark_clicked(link.serial) || link.imported_clicks > 0;
    tx.put(&block_slot, &block);
    if was_clicked {
        let slot = tallies::own_slot(&link.scope);
        let mut tally = tx.get(&slot).await?.unwrap_or_default();
        tally.clicked_links -= 1;
        tx.put(&slot, &tally);
    }
    Ok(())
}

pub(super) async fn forget_campaign(db: &Db, scope: &Scope) -> Result<()> {
    for slot in tallies::scope_slots(scope) {
        let pages = Scan::ascending(db, [tallies::pages_of(&slot)]).before(&[0xff], usize::MAX).await?;
        db.delete_all(pages.into_iter().map(|page| page.slot.key).chain([slot.key]).collect()).await?;
    }
    Ok(())
}

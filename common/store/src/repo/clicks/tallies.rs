//! A tally's record holds its totals and latest periods, and stays small: older periods move to pages.

use std::sync::LazyLock;
use std::time::Duration;

use linkmill_model::tally::{Figures, History, Periods, Totals};
use linkmill_model::{Scope, Serial, Time};
use serde::{Deserialize, Serialize};

use crate::codec::{Record, records};
use crate::db::Slot;
use crate::repo::campaigns::scope_key;
use crate::repo::time_key;
use crate::scan::{Cursor, Scan};
use crate::transaction::Transaction;
use crate::{Db, Result};
use linkmill_backend::{Order, RecordKind};

/// Each process adds to one shard of a campaign's or workspace's tally, so that workers seldom collide.
const SHARDS: u8 = 4;
const KEPT_BYTES: usize = 2 << 10;
const PAGE_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub totals: Totals,
    pub clicked_links: i64,
    pub periods: Periods,
    /// The sum of its pages.
    pub paged: Figures,
    /// Goes up whenever its pages change.
    pub generation: u32,
    /// The sort key of the last page that is rolled up into days.
    pub rolled_through: Option<Vec<u8>>,
    /// Of a link: the first run of its block that it does not include.
    pub next_run: u64,
}

records! {
    Tally: "tally",
    Periods: "tally page" compressed,
}

pub(crate) fn link_slot(serial: Serial) -> Slot<Tally> {
    Slot::new(RecordKind::Tallies, &[b"l", &serial.to_be_bytes()], &[])
}

fn shard_slot(scope: &Scope, shard: u8) -> Slot<Tally> {
    Slot::new(RecordKind::Tallies, &[b"s", &[shard], &scope_key(scope)], &[])
}

pub(crate) fn scope_slots(scope: &Scope) -> Vec<Slot<Tally>> {
    (0..SHARDS).map(|shard| shard_slot(scope, shard)).collect()
}

pub(super) fn own_slot(scope: &Scope) -> Slot<Tally> {
    static SHARD: LazyLock<u8> = LazyLock::new(|| fastrand::u8(..SHARDS));
    shard_slot(scope, *SHARD)
}

pub(super) fn pages_of(tally: &Slot<Tally>) -> Slot<Periods> {
    Slot::new(RecordKind::TallyPages, &[tally.key.partition()], &[])
}

/// A page sorts by its latest period.
pub(crate) fn page_slot(tally: &Slot<Tally>, latest: Time, generation: u32) -> Slot<Periods> {
    pages_of(tally).with_sort(&[&time_key(latest)[..], &generation.to_be_bytes()].concat())
}

impl Tally {
    /// Writes it, after moving older periods to pages if they have grown and `may_move` allows it.
    /// True if it did.
    pub(super) fn put(
        mut self,
        tx: &mut Transaction<'_>,
        slot: &Slot<Self>,
        may_move: bool,
        now: Time,
    ) -> bool {
        self.periods.compact(now);
        let latest = self.periods.0.pop();
        let has_grown = may_move && self.periods.plain_size() > KEPT_BYTES;
        while has_grown && let Some(last) = self.periods.0.last() {
            let latest = last.at;
            let mut page = Periods::default();
            let mut bytes = 0;
            while bytes < PAGE_BYTES
                && let Some(period) = self.periods.0.pop()
            {
                let single = Periods(vec![period]);
                bytes += single.plain_size();
                page.add(&single);
            }
            self.paged.add(&page.sum());
            self.paged.trim();
            self.generation += 1;
            tx.put(&page_slot(slot, latest, self.generation), &page);
        }
        self.periods.0.extend(latest);
        tx.put(slot, &self);
        has_grown
    }

    pub(super) fn add_to(&self, history: &mut History) {
        history.totals.add(self.totals);
        history.clicked_links += self.clicked_links;
        history.all_time.add(&self.paged);
        history.all_time.add(&self.periods.sum());
        history.periods.add(&self.periods);
    }
}

/// A tally, and those of its pages that reach `since`, as of one moment.
pub(super) async fn read(db: &Db, slot: &Slot<Tally>, since: Time) -> Result<(Tally, Periods)> {
    let mut tally = db.get(slot).await?.unwrap_or_default();
    loop {
        let mut paged = Periods::default();
        if tally.generation == 0 {
            return Ok((tally, paged));
        }
        // A rolled-up day stands at noon, which can be later than its page's key.
        let start = Cursor(time_key(since - Duration::from_hours(24)).to_vec());
        let mut pages = Scan::new(db, [pages_of(slot)], Order::Ascending, Some(start));
        while let Some(page) = pages.next().await? {
            paged.add(&page.record);
        }
        let earlier = std::mem::replace(&mut tally, db.get(slot).await?.unwrap_or_default());
        if earlier.generation == tally.generation {
            return Ok((tally, paged));
        }
    }
}

/// Joins the oldest pages that have outlived their detail into one, by day. It runs whenever a
/// tally gains a page, so it keeps up; a conflict leaves the work to the next time.
pub(super) async fn roll_up(db: &Db, slot: &Slot<Tally>, now: Time) -> Result<()> {
    let mut tx = db.transaction();
    let Some(mut tally) = tx.get(slot).await? else { return Ok(()) };
    let unrolled =
        Scan::new(db, [pages_of(slot)], Order::Ascending, tally.rolled_through.clone().map(Cursor));
    let (mut days, mut last) = (Periods::default(), None);
    for page in unrolled.before(&time_key(Periods::detail_since(now)), 98).await? {
        days.add(&page.record);
        days.compact(now);
        tx.delete(&page.slot);
        last = Some(page.slot);
        if days.plain_size() > PAGE_BYTES {
            break;
        }
    }
    let Some(last) = last else { return Ok(()) };
    tally.rolled_through = Some(last.key.sort().to_vec());
    tally.generation += 1;
    tx.put(&last, &days);
    tx.put(slot, &tally);
    tx.commit().await.map(drop)
}

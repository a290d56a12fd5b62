//! A tally's record holds its totals and latest periods, and stays small: older periods move to pages.

use std::time::Duration;

use linkmill_backend::Order;
use linkmill_model::tally::{Periods, Tally};
use linkmill_model::{LinkGroup, Time};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Cursor, Db, Record, RecordKey, Result, Scan, Transaction, keys};

/// A tally whose earlier periods take more than this moves them to pages.
const KEPT_BYTES: usize = 2 << 10;
const PAGE_BYTES: usize = 128 << 10;

/// The shard of a campaign's or workspace's tally that has its clicks from the log.
pub fn of_clicks(group: &LinkGroup) -> RecordKey<Tally> {
    keys::group_tally(group, 0)
}

/// The shard to which this process adds all else, so that it seldom collides with others.
pub fn own_shard(tx: &Transaction, group: &LinkGroup) -> RecordKey<Tally> {
    keys::group_tally(group, 1 + tx.db().own_shard(keys::TALLY_SHARDS - 1))
}

/// Writes a tally. If it has grown large and no backup is being written, all periods but the latest
/// move to pages first.
pub async fn put(tx: &Transaction, key: &RecordKey<Tally>, mut tally: Tally) -> Result<()> {
    tally.periods.trim();
    let latest = tally.periods.0.pop();
    if tally.periods.plain_size() > KEPT_BYTES && backup_leases::require_none(tx).await? {
        while let Some((page_end, page)) = take_page(&mut tally.periods) {
            tally.paged.add(&page.sum());
            tally.paged.trim();
            tally.generation += 1;
            tx.put(&keys::tally_page(key, page_end, tally.generation), &page);
        }
    }
    tally.periods.0.extend(latest);
    tx.put(key, &tally);
    Ok(())
}

/// Takes as many of the latest periods as fill a page, and gives the time of the very latest.
fn take_page(periods: &mut Periods) -> Option<(Time, Periods)> {
    let page_end = periods.0.last()?.at;
    let (mut page, mut bytes) = (Periods::default(), 0);
    while bytes < PAGE_BYTES {
        let Some(period) = periods.0.pop() else { break };
        let single = Periods(vec![period]);
        bytes += single.plain_size();
        page.add(&single);
    }
    Some((page_end, page))
}

/// A tally, and those of its pages that reach `since`, as of one moment.
pub async fn read(db: &Db, key: &RecordKey<Tally>, since: Time) -> Result<(Tally, Periods)> {
    let mut tally = db.get(key).await?.unwrap_or_default();
    loop {
        let mut paged = Periods::default();
        if tally.generation == 0 {
            return Ok((tally, paged));
        }
        // A day of format 1 is dated at noon, which can be later than its page's key.
        let start = Cursor(keys::time_prefix(since - Duration::from_hours(24)).to_vec());
        let mut pages = Scan::new(db, keys::tally_pages(key), Order::Ascending, Some(start));
        while let Some((_, page)) = pages.next().await? {
            paged.add(&page);
        }
        let generation_before = tally.generation;
        tally = db.get(key).await?.unwrap_or_default();
        if tally.generation == generation_before {
            return Ok((tally, paged));
        }
    }
}

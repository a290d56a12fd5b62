//! A tally's record holds its totals and latest periods, and stays small: older periods move to pages.

use std::time::Duration;

use linkmill_backend::{Order, limits};
use linkmill_model::tally::{Periods, Tally};
use linkmill_model::{LinkGroup, Time};
use linkmill_store::repo::backup_leases;
use linkmill_store::{Actor, Cursor, Db, Record, RecordKey, Result, Scan, Transaction, keys};

/// A tally whose earlier periods take more than this moves them to pages.
const KEPT_BYTES: usize = 2 << 10;
const PAGE_BYTES: usize = 128 << 10;
/// The commit also holds the tally, and a check for backups.
const PAGES_IN_A_ROLL_UP: usize = limits::CHANGES - 2;

/// The shard of a campaign's or workspace's tally that this process adds to.
pub fn own_shard(tx: &Transaction, group: &LinkGroup) -> RecordKey<Tally> {
    keys::group_tally(group, tx.db().own_shard(keys::TALLY_SHARDS))
}

/// Writes a tally. If it has grown large and no backup is being written, all periods but the latest
/// move to pages first. True if they did, and [`roll_up`] should follow.
pub async fn put(tx: &Transaction, key: &RecordKey<Tally>, mut tally: Tally, now: Time) -> Result<bool> {
    tally.periods.compact(now);
    let latest = tally.periods.0.pop();
    let is_paging = tally.periods.plain_size() > KEPT_BYTES && backup_leases::require_none(tx).await?;
    if is_paging {
        while let Some((page_end, page)) = take_page(&mut tally.periods) {
            tally.paged.add(&page.sum());
            tally.paged.trim();
            tally.generation += 1;
            tx.put(&keys::tally_page(key, page_end, tally.generation), &page);
        }
    }
    tally.periods.0.extend(latest);
    tx.put(key, &tally);
    Ok(is_paging)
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
        // A rolled-up day is dated at noon, which can be later than its page's key.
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

/// Joins the oldest pages, whose quarters of an hour are no longer kept, into one page of whole days.
/// It runs whenever a tally gains a page, so it keeps up.
pub async fn roll_up(db: &Db, key: &RecordKey<Tally>, now: Time) -> Result<()> {
    let detail_since = keys::time_prefix(Periods::detail_since(now));
    db.transact(&Actor::System, async |tx| {
        let Some(mut tally) = tx.get(key).await? else { return Ok(()) };
        let after = tally.rolled_through.clone().map(Cursor);
        let unrolled = Scan::new(db, keys::tally_pages(key), Order::Ascending, after);
        let (mut days, mut rolled) = (Periods::default(), Vec::new());
        for (page_key, page) in unrolled.before(&detail_since, PAGES_IN_A_ROLL_UP).await? {
            days.add(&page);
            days.compact(now);
            rolled.push(page_key);
            if days.plain_size() > PAGE_BYTES {
                break;
            }
        }
        let Some(last_key) = rolled.last() else { return Ok(()) };
        if !backup_leases::require_none(&tx).await? {
            return Ok(());
        }
        rolled.iter().for_each(|page_key| tx.delete(page_key));
        tally.rolled_through = Some(last_key.item.sort().to_vec());
        tally.generation += 1;
        tx.put(last_key, &days);
        tx.put(key, &tally);
        Ok(())
    })
    .await
}

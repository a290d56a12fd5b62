//! Links, and what is needed to claim their keys.

use std::ops::Range;

use linkmill_model::{Link, LinkId, Serial};

use super::{Links, meta};
use crate::codec::{Record, records};
use crate::db::{Slot, decode};
use crate::{Result, compute};
use linkmill_backend::{Consistency, RecordKind};

/// Serials that a process takes from the store at a time.
const LEASE: u64 = 16_384;

records! { Link: "link", }

pub(crate) fn slot(id: &LinkId) -> Slot<Link> {
    Slot::new(RecordKind::Links, &[id.key.as_str().as_bytes(), &[0], id.domain.as_str().as_bytes()], &[])
}

pub(crate) fn hint_slot(chain: &[u8; 32]) -> Slot<u64> {
    Slot::new(RecordKind::ChainHints, &[chain], &[])
}

pub(crate) fn spent_slot(serial: Serial) -> Slot<u64> {
    Slot::new(RecordKind::Spent, &[&serial.to_be_bytes()], &[])
}

pub(crate) fn next_serial_slot() -> Slot<u64> {
    meta::slot("next serial")
}

#[derive(Default)]
pub(crate) struct SerialLease(Range<Serial>);

impl Links<'_> {
    /// Deleted links too.
    pub async fn get(self, id: &LinkId) -> Result<Option<Link>> {
        self.0.get(&slot(id)).await
    }

    /// From a replica, if the store has one: the answer may be old, and `None` proves nothing.
    pub async fn get_nearby(self, id: &LinkId) -> Result<Option<Link>> {
        let found = self.0.store().get(&[slot(id).key], Consistency::Eventual).await?;
        decode(found.first().and_then(Option::as_ref))
    }

    pub async fn get_many(self, ids: &[LinkId]) -> Result<Vec<Option<Link>>> {
        let keys: Vec<_> = ids.iter().map(|id| slot(id).key).collect();
        let found = self.0.get_bytes(&keys).await?;
        compute(found.len(), || found.iter().map(|bytes| decode(bytes.as_ref())).collect())
    }

    /// Stores each link whose key is free. For each, `None` or the link in its way.
    pub async fn claim(self, claims: &[(&LinkId, &Link)]) -> Result<Vec<Option<Box<Link>>>> {
        if claims.is_empty() {
            return Ok(Vec::new());
        }
        let items: Vec<_> = claims.iter().map(|(id, link)| (slot(id).key, link.encode())).collect();
        let in_the_way = self.0.store().insert(items).await?;
        in_the_way.iter().map(|bytes| Ok(decode(bytes.as_ref())?.map(Box::new))).collect()
    }

    /// Numbers that no other link has or will get.
    pub async fn take_serials(self, count: usize) -> Result<Range<Serial>> {
        let count = count as u64;
        let mut lease = self.0.serial_lease().lock().await;
        let mut tx = self.0.transaction();
        while lease.0.end - lease.0.start < count {
            let start = tx.get(&next_serial_slot()).await?.unwrap_or(0);
            let end = start + LEASE.max(count);
            tx.put(&next_serial_slot(), &end);
            if tx.commit().await? {
                lease.0 = if start == lease.0.end { lease.0.start..end } else { start..end };
            }
        }
        lease.0.start += count;
        Ok(lease.0.start - count..lease.0.start)
    }

    /// For each chain, an attempt before which every key is known to hold something else.
    pub async fn chain_hints(self, chains: &[[u8; 32]]) -> Result<Vec<u32>> {
        let hints = self.0.get_many(chains.iter().map(hint_slot).collect()).await?;
        Ok(hints.into_iter().map(|hint| hint.unwrap_or(0) as u32).collect())
    }

    pub async fn raise_chain_hint(self, chain: &[u8; 32], attempt: u32) -> Result<()> {
        let mut tx = self.0.transaction();
        while tx.get(&hint_slot(chain)).await?.unwrap_or(0) < attempt.into() {
            tx.put(&hint_slot(chain), &attempt.into());
            tx.commit().await?;
        }
        Ok(())
    }

    /// What has been counted against each link's `maxClicks`. Only links with a limit cost a read.
    pub async fn spent(self, links: &[&Link]) -> Result<Vec<u64>> {
        let is_limited = |link: &Link| link.settings.max_clicks.is_some();
        let slots =
            links.iter().filter(|link| is_limited(link)).map(|link| spent_slot(link.serial)).collect();
        let mut counts = self.0.get_many(slots).await?.into_iter();
        Ok(links.iter().map(|link| is_limited(link).then(|| counts.next()?).flatten().unwrap_or(0)).collect())
    }

    /// Counts one visit against the link's `maxClicks`. False if none is left.
    pub async fn spend(self, link: &Link) -> Result<bool> {
        let slot = spent_slot(link.serial);
        let _turn = self.0.turn(&slot).await;
        let mut tx = self.0.transaction();
        loop {
            let spent = tx.get(&slot).await?.unwrap_or(0);
            if link.clicks_left(spent) == Some(0) {
                return Ok(false);
            }
            tx.put(&slot, &(spent + 1));
            if tx.commit().await? {
                return Ok(true);
            }
        }
    }
}

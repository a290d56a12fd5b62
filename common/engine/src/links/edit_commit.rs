//! All that one commit must write for the links that it edits.

use std::collections::BTreeMap;

use linkmill_backend::limits;
use linkmill_clicks::RaisedTotals;
use linkmill_model::{Link, LinkFacts, LinkGroup, LinkId};
use linkmill_store::repo::{campaigns, change_log, links};
use linkmill_store::{Record, Result, Transaction, keys};

use super::relisting::Relisting;

/// Leaves room for the log's entry, and for tallies.
const BYTES_FOR_LINKS: usize = limits::COMMIT_BYTES - 3 * limits::VALUE_BYTES;

pub struct EditCommit<'a> {
    tx: &'a Transaction,
    /// Under each of their ids.
    changed: BTreeMap<LinkId, Link>,
    totals: RaisedTotals,
    lists: Relisting,
    bytes: usize,
}

/// The old state is sent along as the commit's condition.
fn bytes_of(id: &LinkId, old: &Link, new: &Link) -> usize {
    old.plain_size() + new.plain_size() * new.all_ids(id).len()
}

impl<'a> EditCommit<'a> {
    pub fn new(tx: &'a Transaction) -> Self {
        Self {
            tx,
            changed: BTreeMap::new(),
            totals: RaisedTotals::default(),
            lists: Relisting::default(),
            bytes: 0,
        }
    }

    /// The link with this commit's edits so far.
    pub async fn get(&self, id: &LinkId) -> Result<Option<Link>> {
        match self.changed.get(id) {
            Some(link) => Ok(Some(link.clone())),
            None => self.tx.get(&keys::link(id)).await,
        }
    }

    /// The first link always fits.
    pub fn has_room_for(&self, id: &LinkId, old: &Link, new: &Link) -> bool {
        // Its campaign is checked too.
        let for_totals = if new.imported_clicks > old.imported_clicks {
            RaisedTotals::MOST_CHANGES_FOR_A_LINK + 1
        } else {
            0
        };
        let (for_lists, list_bytes) =
            if LinkFacts::differ(old, new) { Relisting::MOST_FOR_A_LINK } else { (0, 0) };
        let needed =
            for_lists + new.all_ids(id).len() + usize::from(new.has_new_limit_since(old)) + for_totals;
        let used = self.tx.changes()
            + self.totals.changes()
            + self.lists.changes()
            + change_log::CHANGES_IN_AN_APPEND;
        self.changed.is_empty()
            || (used + needed <= limits::CHANGES
                && self.bytes + self.lists.bytes + list_bytes + bytes_of(id, old, new) <= BYTES_FOR_LINKS)
    }

    /// A key that `new` has gained is taken out of it again if another link has that.
    pub async fn put(&mut self, id: &LinkId, old: &Link, new: &mut Link) -> Result<()> {
        for gained in new.ids.clone().iter().filter(|gained| !old.all_ids(id).contains(gained)) {
            if self.get(gained).await?.is_some() {
                new.ids.retain(|kept| kept != gained);
            }
        }
        if new.has_new_limit_since(old) {
            self.tx.delete(&keys::spent_clicks(new.serial));
        }
        if new.imported_clicks > old.imported_clicks {
            let mut groups = vec![LinkGroup::of_workspace(&new.group.workspace)];
            if campaigns::keeping(self.tx, &new.group, new.generation, new.created_at).await?.is_some() {
                self.tx.check(&keys::campaign(&new.group));
                groups.push(new.group.clone());
            }
            self.totals.add(self.tx, old, new, groups).await?;
        }
        if LinkFacts::differ(old, new) {
            self.lists.add(self.tx, id, new).await?;
        }
        self.bytes += bytes_of(id, old, new);
        links::put(self.tx, id, new);
        self.changed.extend(new.all_ids(id).iter().map(|id| (id.clone(), new.clone())));
        Ok(())
    }

    pub async fn finish(self) -> Result<()> {
        self.totals.write(self.tx).await?;
        self.lists.write(self.tx).await?;
        change_log::append(self.tx, self.changed.into_keys().collect()).await
    }
}

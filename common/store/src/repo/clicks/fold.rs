//! Adding a batch of clicks to the counts, exactly once.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashSet;
use linkmill_model::clicks::{Click, ClickBatch, ClickKind, Clicks};
use linkmill_model::{Code, Scope, Time};

use super::blocks::{self, number_of};
use super::tallies::{self, own_slot};
use crate::Result;
use crate::db::Slot;
use crate::repo::{ClickCounts, backup, campaigns, time_key};
use crate::scan::Scan;
use crate::transaction::Transaction;
use linkmill_backend::RecordKind;

const MARK_SHARDS: u8 = 4;
/// How long a part's mark is kept. A batch is refused a day earlier, as it could be a replay.
const MARKS_KEPT: Duration = Duration::from_hours(31 * 24);
/// A part's blocks take two changes each, and its scopes up to four: a tally and a page, for the
/// campaign and for the workspace. Changing this would count a batch that is under way twice.
const CHANGES_IN_A_PART: usize = 96;

pub(crate) fn mark_slot(batch: &[u8; 16], part: u32) -> Slot<()> {
    Slot::new(RecordKind::ClickMarks, &[&[batch[15] % MARK_SHARDS]], &[batch, &part.to_be_bytes()])
}

/// Cuts the entries into parts that each fit one commit, always in the same way.
fn parts(entries: &[Click]) -> Vec<&[Click]> {
    let mut parts = Vec::new();
    let (mut start, mut changes, mut scopes) = (0, 0, HashSet::default());
    for (index, click) in entries.iter().enumerate() {
        let before = entries[start..index].last();
        if before.is_some_and(|before| {
            (number_of(before.serial), before.scope) == (number_of(click.serial), click.scope)
        }) {
            continue;
        }
        let is_new_block = before.is_none_or(|before| number_of(before.serial) != number_of(click.serial));
        changes += 2 * usize::from(is_new_block) + 4 * usize::from(scopes.insert(click.scope));
        if changes > CHANGES_IN_A_PART {
            parts.push(&entries[start..index]);
            (start, changes, scopes) = (index, 6, HashSet::from_iter([click.scope]));
        }
    }
    parts.push(&entries[start..]);
    parts
}

fn by_block(entries: &[Click]) -> impl Iterator<Item = (u64, &[Click])> {
    entries
        .chunk_by(|a, b| number_of(a.serial) == number_of(b.serial))
        .map(|entries| (number_of(entries[0].serial), entries))
}

impl ClickCounts<'_> {
    /// Each part is committed with a mark, so that a replay adds only the parts that are missing.
    pub async fn add(self, batch: &ClickBatch, now: Time) -> Result<()> {
        if now.since(batch.clicks.start) > MARKS_KEPT - Duration::from_hours(24) {
            return Err(Code::Conflict.because("the batch is too old to be told from a replay").into());
        }
        for (entries, part) in parts(&batch.clicks.entries).into_iter().zip(0..) {
            self.add_part(&mark_slot(batch.id.as_bytes(), part), &batch.clicks, entries, now).await?;
        }
        Ok(())
    }

    async fn add_part(self, mark: &Slot<()>, clicks: &Clicks, entries: &[Click], now: Time) -> Result<()> {
        let mut by_scope = BTreeMap::<u32, Vec<Click>>::new();
        for entries in entries.chunk_by(|a, b| a.scope == b.scope) {
            by_scope.entry(entries[0].scope).or_default().extend(entries);
        }
        let scope_of = |index: &u32| &clicks.scopes[*index as usize];
        let mut keys = vec![mark.key.clone(), backup::lease_slot().key];
        keys.extend(by_block(entries).map(|(block, _)| blocks::slot(block).key));
        for scope in by_scope.keys().map(scope_of) {
            keys.extend([
                campaigns::slot(scope).key,
                own_slot(scope).key,
                own_slot(&workspace_of(scope)).key,
            ]);
        }

        let mut tx = self.0.transaction();
        loop {
            tx.prefetch(keys.clone()).await?;
            if tx.get(mark).await?.is_some() {
                return Ok(());
            }
            tx.put(mark, &());
            let may_move = !backup::is_running(&mut tx, now).await?;
            let (due, newly_clicked) = append_runs(&mut tx, clicks, entries).await?;

            let mut changed = BTreeMap::new();
            for (index, entries) in &by_scope {
                let scope = scope_of(index);
                // Clicks from before a campaign was deleted belong to no later one of its name.
                let is_current =
                    |created: Time| created.seconds() <= clicks.time_of(&entries[0]).seconds() + 1;
                let campaign = tx.get(&campaigns::slot(scope)).await?;
                let counts_for_campaign =
                    campaign.is_some_and(|found| !found.hold.deleting && is_current(found.created_at));
                for subject in
                    [workspace_of(scope)].into_iter().chain(counts_for_campaign.then(|| scope.clone()))
                {
                    let stored = tx.get(&own_slot(&subject)).await?;
                    let tally: &mut tallies::Tally =
                        changed.entry(subject).or_insert_with(|| stored.unwrap_or_default());
                    tally.add_clicks(clicks, entries);
                    tally.clicked_links += newly_clicked.get(index).unwrap_or(&0);
                }
            }
            let mut grown = Vec::new();
            for (scope, tally) in changed {
                if tally.put(&mut tx, &own_slot(&scope), may_move, now) {
                    grown.push(own_slot(&scope));
                }
            }
            if tx.commit().await? {
                for slot in grown {
                    tallies::roll_up(self.0, &slot, now).await?;
                }
                for block in due.into_iter().filter(|_| may_move) {
                    blocks::merge(self.0, block, now).await?;
                }
                return Ok(());
            }
        }
    }

    pub async fn sweep_marks(self, now: Time) -> Result<()> {
        loop {
            let marks = Scan::ascending(self.0, (0..MARK_SHARDS).map(|shard| mark_slot(&[shard; 16], 0)));
            let old = marks.before(&time_key(now - MARKS_KEPT), 10_000).await?;
            if old.is_empty() {
                return Ok(());
            }
            self.0.delete_all(old.into_iter().map(|mark| mark.slot.key).collect()).await?;
        }
    }
}

fn workspace_of(scope: &Scope) -> Scope {
    Scope { workspace: scope.workspace.clone(), campaign: None }
}

/// Tells which blocks are due for merging, and how many links of each scope got their first click.
async fn append_runs(
    tx: &mut Transaction<'_>,
    clicks: &Clicks,
    entries: &[Click],
) -> Result<(Vec<u64>, BTreeMap<u32, i64>)> {
    let (mut due, mut newly_clicked) = (Vec::new(), BTreeMap::new());
    for (number, entries) in by_block(entries) {
        let mut block = tx.get(&blocks::slot(number)).await?.unwrap_or_default();
        for click in entries.iter().filter(|click| click.kind == ClickKind::Person) {
            if block.mark_clicked(click.serial) {
                *newly_clicked.entry(click.scope).or_default() += 1;
            }
        }
        block.append(tx, number, clicks.subset(entries));
        due.extend(block.is_due(number).then_some(number));
    }
    Ok((due, newly_clicked))
}

//! Changing many links, in as few commits as they fit.

use std::ops::Range;

use foldhash::HashMap;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::limits;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Link, LinkId, Problem};
use linkmill_store::records::LogPosition;
use linkmill_store::repo::change_log;
use linkmill_store::{Actor, Db, Record, Result, Transaction, keys};

const LINKS_IN_A_COMMIT: usize = limits::CHANGES - change_log::CHANGES_IN_AN_APPEND;
/// Leaves room for the link that passes it, in its old and its new state, and for the log's entry.
const BYTES_IN_A_COMMIT: usize = limits::COMMIT_BYTES - 3 * limits::VALUE_BYTES;

/// A link after its edit, or why that was refused.
pub type Edited = Result<Link, Problem>;

pub struct EditBatch<'a, F> {
    pub db: &'a Db,
    pub actor: &'a Actor,
    /// If an id is repeated, its edits are made in no certain order.
    pub ids: &'a [LinkId],
    /// The chunk that the edits belong to. Once that is done they are not made, since they could undo later ones.
    pub chunk: Option<&'a ChunkMessage>,
    /// What becomes of the link at this index of `ids`. `None` leaves it alone.
    pub change: F,
}

impl<F: Fn(usize, &Link) -> Option<Edited> + Sync> EditBatch<'_, F> {
    /// One answer for each id.
    pub async fn run(&self) -> Result<Vec<Option<Edited>>> {
        let count = self.ids.len();
        let groups = (0..count)
            .step_by(LINKS_IN_A_COMMIT)
            .map(|start| self.commit(start..count.min(start + LINKS_IN_A_COMMIT)));
        stream::iter(Vec::from_iter(groups)).buffered(LogPosition::SHARDS).try_concat().await
    }

    /// In one commit, unless the links are so large that it takes several.
    async fn commit(&self, indexes: Range<usize>) -> Result<Vec<Option<Edited>>> {
        let mut answers = Vec::with_capacity(indexes.len());
        while answers.len() < indexes.len() {
            let left = indexes.start + answers.len()..indexes.end;
            answers.extend(
                self.db.transact(self.actor, async |tx| self.edit_what_fits(&tx, left.clone()).await).await?,
            );
        }
        Ok(answers)
    }

    async fn edit_what_fits(&self, tx: &Transaction, indexes: Range<usize>) -> Result<Vec<Option<Edited>>> {
        tx.prefetch(self.ids[indexes.clone()].iter().map(|id| keys::link(id).item).collect()).await?;
        // This comes after the links were read. If another worker edits them and finishes later, the commit fails.
        if !self.is_still_wanted(tx).await? {
            return Ok(vec![None; indexes.len()]);
        }
        let (mut answers, mut changed, mut bytes) = (Vec::new(), HashMap::<&LinkId, Link>::default(), 0);
        for index in indexes {
            let id = &self.ids[index];
            let old = match changed.get(id) {
                Some(link) => Some(link.clone()),
                None => tx.get(&keys::link(id)).await?,
            };
            let new = old.as_ref().and_then(|old| (self.change)(index, old));
            // It is written even if it is the same. The commit that made it so may not be whole yet.
            if let (Some(old), Some(Ok(new))) = (&old, &new) {
                bytes += old.plain_size() + new.plain_size();
                // Only the edit of a single link can set a limit, so the commit has room for this.
                if new.has_new_limit_since(old) {
                    tx.delete(&keys::spent_clicks(new.serial));
                }
                changed.insert(id, new.clone());
            }
            answers.push(new);
            if bytes > BYTES_IN_A_COMMIT {
                break;
            }
        }
        changed.iter().for_each(|(id, link)| tx.put(&keys::link(id), link));
        change_log::append(tx, changed.into_keys().cloned().collect()).await?;
        Ok(answers)
    }

    async fn is_still_wanted(&self, tx: &Transaction) -> Result<bool> {
        let Some(chunk) = self.chunk else { return Ok(true) };
        Ok(tx.get(&keys::job(&chunk.workspace, chunk.job)).await?.is_some_and(|job| job.needs(chunk.chunk)))
    }
}

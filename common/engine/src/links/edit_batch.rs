//! Changing many links, in as few commits as they fit.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::limits;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Link, LinkId, Problem};
use linkmill_store::records::LogPosition;
use linkmill_store::repo::change_log;
use linkmill_store::{Actor, Db, Result, Transaction, keys};

use super::edit_commit::EditCommit;
use crate::audit::LinkAuditor;

/// As many as can share a commit, if none of them needs more than its own record.
const LINKS_IN_A_GROUP: usize = limits::CHANGES - change_log::CHANGES_IN_AN_APPEND;

/// A link after its edit, with whatever else the caller wants to know of that; or why it was refused.
pub type Edited<T = ()> = Result<(Link, T), Problem>;

pub struct EditBatch<'a, F> {
    pub db: &'a Db,
    pub actor: &'a Actor,
    /// If an id is repeated, its edits are made in no certain order.
    pub ids: &'a [LinkId],
    /// The chunk that the edits belong to. Once that is done they are not made, since they could undo later ones.
    pub chunk: Option<&'a ChunkMessage>,
    /// For the edit of one link. A job has one entry in the audit trail for all its links.
    pub auditor: Option<&'a LinkAuditor<'a>>,
    /// What becomes of the link at this index of `ids`. `None` leaves it alone.
    pub change: F,
}

impl<T: Send, F: Fn(usize, &Link) -> Option<Edited<T>> + Sync> EditBatch<'_, F> {
    /// One answer for each id.
    pub async fn run(&self) -> Result<Vec<Option<Edited<T>>>> {
        let count = self.ids.len();
        let groups = (0..count)
            .step_by(LINKS_IN_A_GROUP)
            .map(|start| self.commit(start..count.min(start + LINKS_IN_A_GROUP)));
        stream::iter(Vec::from_iter(groups)).buffered(LogPosition::SHARDS).try_concat().await
    }

    /// The same, for edits that all write one tally, and would only be in each other's way.
    pub async fn run_in_turn(&self) -> Result<Vec<Option<Edited<T>>>> {
        self.commit(0..self.ids.len()).await
    }

    /// In as few commits as it takes, one after another.
    async fn commit(&self, indexes: Range<usize>) -> Result<Vec<Option<Edited<T>>>> {
        let mut answers = Vec::with_capacity(indexes.len());
        while answers.len() < indexes.len() {
            let next = indexes.start + answers.len();
            let left = next..indexes.end.min(next + LINKS_IN_A_GROUP);
            answers.extend(
                self.db.transact(self.actor, async |tx| self.edit_what_fits(&tx, left.clone()).await).await?,
            );
        }
        Ok(answers)
    }

    async fn edit_what_fits(
        &self,
        tx: &Transaction,
        indexes: Range<usize>,
    ) -> Result<Vec<Option<Edited<T>>>> {
        tx.prefetch(self.ids[indexes.clone()].iter().map(|id| keys::link(id).item).collect()).await?;
        // This comes after the links were read. If another worker edits them and finishes later, the commit fails.
        if !self.is_still_wanted(tx).await? {
            return Ok(indexes.map(|_| None).collect());
        }
        let (mut answers, mut commit) = (Vec::new(), EditCommit::new(tx));
        for index in indexes {
            let id = &self.ids[index];
            let old = commit.get(id).await?;
            let mut edited = old.as_ref().and_then(|old| (self.change)(index, old));
            // It is written even if it is the same. The commit that made it so may not be whole yet.
            if let (Some(old), Some(Ok((new, _)))) = (&old, &mut edited) {
                if !commit.has_room_for(id, old, new) {
                    break;
                }
                commit.put(id, old, new).await?;
                self.auditor.into_iter().for_each(|auditor| auditor.put(tx, id, old, new));
            }
            answers.push(edited);
        }
        commit.finish().await?;
        Ok(answers)
    }

    async fn is_still_wanted(&self, tx: &Transaction) -> Result<bool> {
        let Some(chunk) = self.chunk else { return Ok(true) };
        Ok(tx.get(&keys::job(&chunk.workspace, chunk.job)).await?.is_some_and(|job| job.needs(chunk.chunk)))
    }
}

//! Changing links. Every change is committed with an entry in the change log.

use std::ops::Range;

use foldhash::HashMap;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_model::{Link, LinkId, Problem, WorkspaceName};

use super::changes::Log;
use super::links::slot;
use super::{Links, campaigns, clicks, not_found};
use crate::Result;
use crate::codec::Record;
use linkmill_backend::limits;

/// A commit also holds the log's head and entry.
const LINKS_IN_A_COMMIT: usize = limits::CHANGES - 2;
/// Leaves room for the link that passes it, in both its states, and for the log's entry.
const BYTES_IN_A_COMMIT: usize = limits::COMMIT_BYTES - 3 * limits::VALUE_BYTES;

type Edited = std::result::Result<Link, Problem>;

impl Links<'_> {
    /// Replaces a link of the workspace by what `change` makes of it. `change` may run more than once.
    pub async fn edit(
        self,
        workspace: &WorkspaceName,
        id: &LinkId,
        change: impl Fn(&Link) -> Edited + Sync,
    ) -> Result<Link> {
        let mut edited = self.edit_many(workspace, std::slice::from_ref(id), |_, link| change(link)).await?;
        Ok(edited.pop().flatten().ok_or_else(|| not_found("link"))??)
    }

    /// Edits each link on its own; `change` is also given its index. `None` where the workspace has
    /// no such link. The edits of a repeated id are made in no certain order.
    pub async fn edit_many(
        self,
        workspace: &WorkspaceName,
        ids: &[LinkId],
        change: impl Fn(usize, &Link) -> Edited + Sync,
    ) -> Result<Vec<Option<Edited>>> {
        let starts = (0..ids.len()).step_by(LINKS_IN_A_COMMIT);
        let groups = starts.map(|start| {
            self.edit_group(workspace, ids, start..ids.len().min(start + LINKS_IN_A_COMMIT), &change)
        });
        stream::iter(groups.collect::<Vec<_>>()).buffered(Log::SHARDS).try_concat().await
    }

    async fn edit_group(
        self,
        workspace: &WorkspaceName,
        ids: &[LinkId],
        mut left: Range<usize>,
        change: &(impl Fn(usize, &Link) -> Edited + Sync),
    ) -> Result<Vec<Option<Edited>>> {
        let mut answers = Vec::with_capacity(left.len());
        let mut tx = self.0.transaction();
        while !left.is_empty() {
            tx.prefetch(ids[left.clone()].iter().map(|id| slot(id).key).collect()).await?;
            let (mut round, mut changed, mut bytes) = (Vec::new(), HashMap::<&LinkId, Link>::default(), 0);
            for index in left.clone() {
                let id = &ids[index];
                let old = match changed.get(id) {
                    Some(link) => Some(link.clone()),
                    None => tx.get(&slot(id)).await?.filter(|link| link.belongs_to(workspace)),
                };
                let new = old.as_ref().map(|old| change(index, old));
                if let (Some(old), Some(Ok(new))) = (&old, &new)
                    && old != new
                {
                    bytes += old.plain_size() + new.plain_size();
                    changed.insert(id, new.clone());
                }
                round.push(new);
                if bytes > BYTES_IN_A_COMMIT {
                    break;
                }
            }
            changed.iter().for_each(|(id, link)| tx.put(&slot(id), link));
            if Log::commit(&mut tx, changed.into_keys().cloned().collect()).await? {
                left.start += round.len();
                answers.append(&mut round);
            }
        }
        Ok(answers)
    }

    /// Deletes a link, and takes it out of its campaign's counts. Its key stays taken.
    pub async fn delete(self, workspace: &WorkspaceName, id: &LinkId) -> Result<()> {
        let mut tx = self.0.transaction();
        loop {
            let link = tx.get(&slot(id)).await?.filter(|link| link.belongs_to(workspace));
            let link = link.ok_or_else(|| not_found("link"))?;
            tx.put(&slot(id), &link.deleted());
            if link.scope.campaign.is_some() {
                campaigns::add_links(&mut tx, &link.scope, -1, link.created_at).await?;
                clicks::forget_link(&mut tx, &link).await?;
            }
            if Log::commit(&mut tx, vec![id.clone()]).await? {
                return Ok(());
            }
        }
    }
}

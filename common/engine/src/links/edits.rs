//! Changing links. Every change is committed with an entry in the change log.

use std::ops::Range;

use foldhash::HashMap;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::limits;
use linkmill_model::api::{LinkPatch, LinkView};
use linkmill_model::dates::DateStyle;
use linkmill_model::{Edit, Editable, Link, LinkId, Precondition, Problem, Versioned, WorkspaceName};
use linkmill_store::records::LogPosition;
use linkmill_store::repo::{campaigns, change_log};
use linkmill_store::{Actor, Record, Result, Transaction, keys};

use super::{LinkName, Links, passwords};
use crate::caller::Caller;

const LINKS_IN_A_COMMIT: usize = limits::CHANGES - change_log::CHANGES_IN_AN_APPEND;
/// Leaves room for the link that passes it, in its old and its new state, and for the log's entry.
const BYTES_IN_A_COMMIT: usize = limits::COMMIT_BYTES - 3 * limits::VALUE_BYTES;

/// A link after its edit, or why that was refused.
type Edited = Result<Link, Problem>;

impl Links<'_> {
    pub async fn edit(
        self,
        caller: &Caller,
        name: &LinkName,
        patch: LinkPatch,
        precondition: &Precondition,
    ) -> Result<Versioned<LinkView>> {
        let id = self.id_of(name)?;
        let mut edit = Edit::new(patch.values, &DateStyle::default())?;
        let config = self.0.config.fresh().await?;
        edit.destinations().try_for_each(|url| config.check_destination(url))?;
        edit.paused = patch.paused;
        edit.password_hash = match patch.password {
            Some(Some(password)) => Some(Some(passwords::hash(&self.0.permits, &password).await?)),
            Some(None) => Some(None),
            None => None,
        };
        let apply = |_, link: &Link| precondition.check(link).and_then(|()| edit.apply(link));
        let ids = std::slice::from_ref(&id);
        let mut edited = self.edit_many(&caller.actor, &caller.workspace, ids, apply).await?;
        let link = edited.pop().flatten().ok_or_else(|| Problem::not_found("link"))??;
        self.0.changes.catch_up_with_edit(&id).await;
        Ok(Versioned { version: link.version(), view: self.view(id, link, false).await? })
    }

    /// Deletes a link, and takes it out of its campaign's counts. Its key stays taken.
    pub async fn delete(self, caller: &Caller, name: &LinkName, precondition: &Precondition) -> Result<()> {
        let id = self.id_of(name)?;
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                let link = tx.get(&keys::link(&id)).await?.filter(|link| link.belongs_to(&caller.workspace));
                let link = link.ok_or_else(|| Problem::not_found("link"))?;
                precondition.check(&link)?;
                tx.put(&keys::link(&id), &link.deleted());
                if link.group.campaign.is_some() {
                    campaigns::add_to_link_count(&tx, &link.group, -1, link.created_at).await?;
                    linkmill_clicks::forget_link(&tx, &link).await?;
                }
                change_log::append(&tx, vec![id.clone()]).await
            })
            .await?;
        self.0.changes.catch_up_with_edit(&id).await;
        Ok(())
    }

    /// Replaces each link by what `change` makes of it and its index. `change` may run more than once.
    ///
    /// It gives `None` where the workspace has no such link. If an id is repeated, its edits are
    /// made in no certain order.
    pub async fn edit_many(
        self,
        actor: &Actor,
        workspace: &WorkspaceName,
        ids: &[LinkId],
        change: impl Fn(usize, &Link) -> Edited + Sync,
    ) -> Result<Vec<Option<Edited>>> {
        let batch = EditBatch { links: self, actor, workspace, ids, change };
        let groups = (0..ids.len())
            .step_by(LINKS_IN_A_COMMIT)
            .map(|start| batch.commit(start..ids.len().min(start + LINKS_IN_A_COMMIT)));
        stream::iter(groups.collect::<Vec<_>>()).buffered(LogPosition::SHARDS).try_concat().await
    }
}

struct EditBatch<'a, F> {
    links: Links<'a>,
    actor: &'a Actor,
    workspace: &'a WorkspaceName,
    ids: &'a [LinkId],
    change: F,
}

impl<F: Fn(usize, &Link) -> Edited + Sync> EditBatch<'_, F> {
    /// In one commit, unless the links are so large that it takes several.
    async fn commit(&self, indexes: Range<usize>) -> Result<Vec<Option<Edited>>> {
        let mut answers = Vec::with_capacity(indexes.len());
        while answers.len() < indexes.len() {
            let left = indexes.start + answers.len()..indexes.end;
            let db = &self.links.0.db;
            answers.extend(
                db.transact(self.actor, async |tx| self.edit_what_fits(&tx, left.clone()).await).await?,
            );
        }
        Ok(answers)
    }

    async fn edit_what_fits(&self, tx: &Transaction, indexes: Range<usize>) -> Result<Vec<Option<Edited>>> {
        tx.prefetch(self.ids[indexes.clone()].iter().map(|id| keys::link(id).item).collect()).await?;
        let (mut answers, mut changed, mut bytes) = (Vec::new(), HashMap::<&LinkId, Link>::default(), 0);
        for index in indexes {
            let id = &self.ids[index];
            let old = match changed.get(id) {
                Some(link) => Some(link.clone()),
                None => tx.get(&keys::link(id)).await?.filter(|link| link.belongs_to(self.workspace)),
            };
            let new = old.as_ref().map(|old| (self.change)(index, old));
            if let (Some(old), Some(Ok(new))) = (&old, &new)
                && old != new
            {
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
}

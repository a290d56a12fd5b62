//! Changing links. Every change is committed with an entry in the change log.

use linkmill_model::api::{LinkPatch, LinkView};
use linkmill_model::dates::DateStyle;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{
    Edit, Editable, Link, LinkGroup, LinkId, Precondition, Problem, Versioned, WorkspaceName,
};
use linkmill_store::repo::{campaigns, change_log, link_lists, links};
use linkmill_store::{Actor, Result, keys};

use super::edit_batch::{EditBatch, Edited};
use super::{LinkName, Links, passwords};
use crate::caller::Caller;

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
        let change = |_, link: &Link| {
            link.belongs_to(&caller.workspace).then(|| {
                precondition.check(link).and_then(|()| Ok((edit.apply(link, self.0.clock.now())?, ())))
            })
        };
        let batch = EditBatch {
            db: &self.0.db,
            actor: &caller.actor,
            ids: std::slice::from_ref(&id),
            chunk: None,
            change,
        };
        let mut edited = batch.run().await?;
        let (link, ()) = edited.pop().flatten().ok_or_else(|| Problem::not_found("link"))??;
        self.0.changes.catch_up_with_edit(&id).await;
        Ok(Versioned { version: link.version(), view: self.view(id, link, false).await? })
    }

    /// Deletes a link, and takes it out of its campaign's counts. Its key stays taken.
    pub async fn delete(self, caller: &Caller, name: &LinkName, precondition: &Precondition) -> Result<()> {
        let id = self.id_of(name)?;
        let deleted = self.0.db.transact(&caller.actor, async |tx| {
            let link = tx.get(&keys::link(&id)).await?.filter(|link| link.belongs_to(&caller.workspace));
            let link = link.ok_or_else(|| Problem::not_found("link"))?;
            precondition.check(&link)?;
            links::put(&tx, &id, &link.deleted());
            if let Some(mut campaign) =
                campaigns::keeping(&tx, &link.group, link.generation, link.created_at).await?
            {
                campaign.links -= 1;
                tx.put(&keys::campaign(&link.group), &campaign);
                linkmill_clicks::forget_link(&tx, &link).await?;
            }
            change_log::append(&tx, link.all_ids(&id).to_vec()).await?;
            Ok(link)
        });
        let link = deleted.await?;
        tokio::join!(biased; self.0.changes.catch_up_with_edit(&id), self.mark_deleted_in_lists(link.listed_id(&id), &link));
        Ok(())
    }

    /// Lists are right without it, only slower. So a failure is not the caller's concern.
    async fn mark_deleted_in_lists(self, id: &LinkId, link: &Link) {
        let mut lists = vec![LinkGroup::of_workspace(&link.group.workspace), link.group.clone()];
        lists.dedup();
        for list in lists {
            let (job, chunk) = (link.origin.job, link.listed_in_chunk());
            if let Err(error) =
                link_lists::mark_deleted(&self.0.db, &list, job, chunk, std::slice::from_ref(id)).await
            {
                tracing::debug!(%error, "a deleted link stays in its list");
            }
        }
    }

    /// Deletes links whose campaign is being deleted, and so no longer counts them.
    ///
    /// Those that seem deleted already are written again. Their entry in the change log may not be
    /// readable yet, and gateways have to know of it before the campaign stops closing its links.
    pub(crate) async fn delete_with_campaign(self, workspace: &WorkspaceName, ids: &[LinkId]) -> Result<()> {
        let change = |_, link: &Link| (link.group.workspace == *workspace).then(|| Ok((link.deleted(), ())));
        EditBatch { db: &self.0.db, actor: &Actor::System, ids, chunk: None, change }.run().await.map(drop)
    }

    /// For a chunk of an update job: replaces each link by what `change` makes of it and its index.
    /// `change` may run more than once.
    ///
    /// It gives `None` where the workspace has no such link, and once another worker has finished the chunk.
    pub async fn update<T: Send>(
        self,
        chunk: &ChunkMessage,
        ids: &[LinkId],
        change: impl Fn(usize, &Link) -> Edited<T> + Sync,
    ) -> Result<Vec<Option<Edited<T>>>> {
        let change = |index, link: &Link| link.belongs_to(&chunk.workspace).then(|| change(index, link));
        EditBatch { db: &self.0.db, actor: &Actor::System, ids, chunk: Some(chunk), change }.run().await
    }
}

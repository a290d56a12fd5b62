//! Changing links. Every change is committed with an entry in the change log.

use linkmill_model::api::{LinkPatch, LinkView};
use linkmill_model::dates::DateStyle;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Edit, Editable, Link, LinkId, Precondition, Problem, Versioned, WorkspaceName};
use linkmill_store::repo::{campaigns, change_log, links};
use linkmill_store::{Actor, Result, keys};

use super::edit_batch::{EditBatch, Edited};
use super::relisting::Relisting;
use super::{LinkName, Links};
use crate::audit::LinkAuditor;
use crate::caller::Caller;
use crate::passwords;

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
        let auditor = LinkAuditor { auditor: self.0.auditor(caller), config: &config };
        let batch = EditBatch {
            db: &self.0.db,
            actor: &caller.actor,
            ids: std::slice::from_ref(&id),
            chunk: None,
            auditor: Some(&auditor),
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
        let config = self.0.config.peek().clone();
        let auditor = LinkAuditor { auditor: self.0.auditor(caller), config: &config };
        self.delete_if(&caller.actor, Some(&auditor), &id, |link| {
            let is_there = link.belongs_to(&caller.workspace);
            if is_there { precondition.check(link) } else { Err(Problem::not_found("link")) }
        })
        .await?;
        self.0.changes.catch_up_with_edit(&id).await;
        Ok(())
    }

    pub(crate) async fn delete_if(
        self,
        actor: &Actor,
        auditor: Option<&LinkAuditor<'_>>,
        id: &LinkId,
        check: impl Fn(&Link) -> Result<(), Problem>,
    ) -> Result<()> {
        let delete = self.0.db.transact(actor, async |tx| {
            let link = tx.get(&keys::link(id)).await?.ok_or_else(|| Problem::not_found("link"))?;
            check(&link)?;
            let (deleted, mut lists) = (link.deleted(), Relisting::default());
            links::put(&tx, id, &deleted);
            auditor.into_iter().for_each(|auditor| auditor.put(&tx, id, &link, &deleted));
            lists.add(&tx, id, &deleted).await?;
            lists.write(&tx).await?;
            if let Some(mut campaign) =
                campaigns::keeping(&tx, &link.group, link.generation, link.created_at).await?
            {
                campaign.links -= 1;
                tx.put(&keys::campaign(&link.group), &campaign);
                linkmill_clicks::forget_link(&tx, &link).await?;
            }
            change_log::append(&tx, link.all_ids(id).to_vec()).await
        });
        delete.await
    }

    /// Deletes links whose campaign is being deleted, and so no longer counts them.
    ///
    /// Those that seem deleted already are written again. Their entry in the change log may not be
    /// readable yet, and gateways have to know of it before the campaign stops closing its links.
    pub(crate) async fn delete_with_campaign(self, workspace: &WorkspaceName, ids: &[LinkId]) -> Result<()> {
        let change = |_, link: &Link| (link.group.workspace == *workspace).then(|| Ok((link.deleted(), ())));
        EditBatch { db: &self.0.db, actor: &Actor::System, ids, chunk: None, auditor: None, change }
            .run()
            .await
            .map(drop)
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
        EditBatch { db: &self.0.db, actor: &Actor::System, ids, chunk: Some(chunk), auditor: None, change }
            .run()
            .await
    }
}

//! Adding a chunk's new links to the lists of their campaigns, and of their workspace.

use std::borrow::Cow;

use foldhash::HashSet;
use linkmill_backend::Consistency;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Link, LinkGroup, LinkId, LinkState, Time};
use linkmill_store::repo::link_lists;
use linkmill_store::{Actor, Record, Result, Transaction, keys, with_retries};

use super::Jobs;
use crate::campaigns::Campaigns;
use crate::parts::created_links::CreatedLink;

/// For a page that is nearly sure not to be there yet.
pub(super) async fn add_as_new_page(
    tx: &Transaction,
    chunk: &ChunkMessage,
    created: &[CreatedLink],
) -> Result<()> {
    tx.guess(&keys::workspace_page(chunk), None);
    add(tx, chunk, created.iter().filter(|link| !link.facts.is_deleted)).await
}

async fn add<'a>(
    tx: &Transaction,
    chunk: &ChunkMessage,
    links: impl IntoIterator<Item = &'a CreatedLink>,
) -> Result<()> {
    let added = link_lists::add(tx, &keys::workspace_page(chunk), links, CreatedLink::entry).await?;
    let imported = added.iter().map(|link| link.imported_clicks()).sum();
    linkmill_clicks::add_imported(tx, &LinkGroup::of_workspace(&chunk.workspace), imported).await
}

impl Jobs<'_> {
    /// Whoever sees that a job has ended must find all its links in an export. A remote store could show the page
    /// later than the job in one commit, and DynamoDB would bill both double. So few links are listed with their results.
    pub(super) fn lists_with_results(self, chunk: &ChunkMessage, created: &[CreatedLink]) -> bool {
        let has_campaign = created.iter().any(|link| link.facts.campaign.is_some());
        chunk.job.is_single() && self.0.db.store().is_local() && !has_campaign
    }

    /// It deletes the links that their campaign's deletion has overtaken, and gives their ids.
    ///
    /// The campaigns come first. Wherever a worker dies, a deletion then finds every link that the workspace lists.
    pub async fn add_to_lists(
        self,
        chunk: &ChunkMessage,
        created: &[CreatedLink],
        created_at: Time,
        is_replay: bool,
    ) -> Result<Vec<LinkId>> {
        let overtaken = with_retries(|| Campaigns(self.0).add_links(chunk, created, created_at)).await?;
        let mut left = Cow::Borrowed(created);
        if !overtaken.is_empty() {
            let overtaken = HashSet::from_iter(&overtaken);
            left.to_mut().retain(|link| !overtaken.contains(&link.id));
        }
        self.list_in_workspace(chunk, &left, is_replay).await?;
        Ok(overtaken)
    }

    async fn list_in_workspace(
        self,
        chunk: &ChunkMessage,
        created: &[CreatedLink],
        is_replay: bool,
    ) -> Result<()> {
        if created.is_empty() || (!is_replay && self.lists_with_results(chunk, created)) {
            return Ok(());
        }
        let first_attempt = async |tx: Transaction| {
            if !tx.is_retry() {
                add_as_new_page(&tx, chunk, created).await?;
            }
            Ok(!tx.is_retry())
        };
        if !is_replay && self.0.db.transact(&Actor::System, first_attempt).await.unwrap_or(false) {
            return Ok(());
        }
        with_retries(|| self.list_again(chunk, created)).await
    }

    /// Another attempt may have listed these links, and they may have been deleted since. So they are read again.
    async fn list_again(self, chunk: &ChunkMessage, created: &[CreatedLink]) -> Result<()> {
        let (db, page) = (&self.0.db, keys::workspace_page(chunk));
        link_lists::keep(db, &page).await?;
        let list = async |tx: Transaction| {
            // A worker that died may have left a commit whose page is readable before its filter.
            if let Some(filter) = keys::list_filter(&page) {
                tx.get_serializable(&filter).await?;
            }
            // The page is read before the links, so a deletion after that makes this commit fail.
            tx.get(&page).await?;
            let keys = Vec::from_iter(created.iter().map(|link| keys::link(&link.id).item));
            let mut live = Vec::new();
            for (link, stored) in created.iter().zip(db.store().get(&keys, Consistency::Serializable).await?)
            {
                let stored = stored.as_deref().map(Link::decode).transpose()?;
                live.extend(stored.filter(|it| it.state != LinkState::Deleted).map(|_| link));
            }
            add(&tx, chunk, live).await
        };
        db.transact(&Actor::System, list).await
    }
}

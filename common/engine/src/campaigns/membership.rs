//! Adding new links to their campaigns' lists and counts.

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_model::job::ChunkMessage;
use linkmill_model::{CampaignName, LinkGroup, Time};
use linkmill_store::records::ListPage;
use linkmill_store::repo::campaigns;
use linkmill_store::{Actor, Error, Result, keys};
use tokio::sync::oneshot;

use super::Campaigns;
use crate::parts::created_links::{CreatedLink, PendingPage};

const CAMPAIGNS_AT_ONCE: usize = 64;

impl Campaigns<'_> {
    /// Lists and counts a chunk's new links in their campaigns. Doing it again adds nothing.
    pub async fn add_links(
        self,
        chunk: &ChunkMessage,
        links: &[CreatedLink],
        created_at: Time,
    ) -> Result<()> {
        let mut by_campaign = BTreeMap::<&CampaignName, Vec<&CreatedLink>>::default();
        for link in links {
            if let Some(campaign) = link.campaign() {
                by_campaign.entry(campaign).or_default().push(link);
            }
        }
        let additions = by_campaign.into_iter().map(|(name, links)| {
            self.add_page(LinkGroup::of_campaign(&chunk.workspace, name.clone()), chunk, links, created_at)
        });
        stream::iter(additions.collect::<Vec<_>>()).buffer_unordered(CAMPAIGNS_AT_ONCE).try_collect().await
    }

    async fn add_page(
        self,
        group: LinkGroup,
        chunk: &ChunkMessage,
        links: Vec<&CreatedLink>,
        now: Time,
    ) -> Result<()> {
        let (committed, mut is_committed) = oneshot::channel();
        let page = PendingPage {
            key: keys::list_page(&group, chunk.job, chunk.chunk),
            page: ListPage(links.iter().map(|link| link.id.clone()).collect()),
            imported: links.iter().map(|link| link.imported_clicks()).sum(),
            committed,
        };
        self.0.pending_pages.push(&group, page);
        let campaign_key = keys::campaign(&group);
        // Either another task commits this page, or this one gets the lock and commits those that wait.
        loop {
            let _lock = tokio::select! {
                biased;
                answer = &mut is_committed => return answer.map_err(|_| Error::unavailable("a shared commit failed")),
                lock = self.0.db.lock(&campaign_key) => lock,
            };
            let pages = self.0.pending_pages.take(&group);
            self.commit_pages(&group, &pages, now).await?;
            for page in pages {
                let _ = page.committed.send(());
            }
        }
    }

    async fn commit_pages(self, group: &LinkGroup, pages: &[PendingPage], now: Time) -> Result<()> {
        self.0
            .db
            .transact(&Actor::System, async |tx| {
                let page_keys = pages.iter().map(|pending| pending.key.item.clone());
                tx.prefetch(page_keys.chain([keys::campaign(group).item]).collect()).await?;
                let mut new_pages: Vec<&PendingPage> = Vec::new();
                for pending in pages {
                    // A page that is stored already has had its links counted.
                    let is_repeat = new_pages.iter().any(|other| other.key.item == pending.key.item);
                    if !is_repeat && tx.get(&pending.key).await?.is_none() {
                        tx.put(&pending.key, &pending.page);
                        new_pages.push(pending);
                    }
                }
                if !new_pages.is_empty() {
                    let links = new_pages.iter().map(|pending| pending.page.0.len() as i64).sum();
                    campaigns::add_to_link_count(&tx, group, links, now).await?;
                    let imported = new_pages.iter().map(|pending| pending.imported).sum();
                    linkmill_clicks::add_imported(&tx, group, imported).await?;
                }
                Ok(())
            })
            .await
    }
}

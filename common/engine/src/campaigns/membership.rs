//! Adding new links to their campaigns' lists and counts.
//!
//! Keys are claimed without a look at the campaign, so its deletion can overtake a chunk. Whichever
//! comes second cleans up: the deletion finds the chunk's page, or the chunk finds the deletion.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::Consistency;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Campaign, CampaignName, LinkGroup, LinkId, Time, WorkspaceName};
use linkmill_store::repo::{campaigns, link_lists};
use linkmill_store::{Actor, Error, Result, Transaction, keys};
use tokio::sync::oneshot;

use super::Campaigns;
use crate::links::Links;
use crate::parts::created_links::{CreatedLink, PendingPage};

const CAMPAIGNS_AT_ONCE: usize = 64;

impl Campaigns<'_> {
    /// The campaigns of these names as new links would join them, also those that are still to be made.
    pub async fn to_join(
        self,
        workspace: &WorkspaceName,
        names: BTreeSet<&CampaignName>,
    ) -> Result<BTreeMap<CampaignName, Campaign>> {
        let key = |name: &CampaignName| keys::campaign(&LinkGroup::of_campaign(workspace, name.clone()));
        let all_stored = self.0.db.get_many(names.iter().map(|name| key(name)).collect()).await?;
        let mut campaigns = BTreeMap::new();
        for (name, mut stored) in names.into_iter().zip(all_stored) {
            // The deletion's job may have been seen to end, in the same commit.
            if stored.as_ref().is_some_and(|campaign| campaign.state.deleting) {
                stored = self.0.db.get_with(&key(name), Consistency::Serializable).await?;
            }
            campaigns.insert(name.clone(), Campaign::or_new(stored, name, self.0.clock.now()));
        }
        Ok(campaigns)
    }

    /// Lists and counts a chunk's new links in their campaigns. Doing it again adds nothing.
    ///
    /// It deletes those whose campaign's deletion has begun, and gives their ids.
    pub async fn add_links(
        self,
        chunk: &ChunkMessage,
        links: &[CreatedLink],
        created_at: Time,
    ) -> Result<Vec<LinkId>> {
        let mut by_campaign = BTreeMap::<&CampaignName, Vec<CreatedLink>>::new();
        for link in links {
            if let Some(campaign) = &link.campaign {
                by_campaign.entry(campaign).or_default().push(link.clone());
            }
        }
        let names = by_campaign.keys().copied().collect();
        let additions = by_campaign.into_iter().map(|(name, links)| {
            self.add_page(LinkGroup::of_campaign(&chunk.workspace, name.clone()), chunk, links, created_at)
        });
        stream::iter(Vec::from_iter(additions))
            .buffer_unordered(CAMPAIGNS_AT_ONCE)
            .try_collect::<()>()
            .await?;

        // Only now is each page sure to be readable, so only a deletion that begins later is sure to find it.
        let campaigns = self.to_join(&chunk.workspace, names).await?;
        let is_overtaken = |link: &&CreatedLink| {
            link.campaign.as_ref().is_some_and(|name| !campaigns[name].keeps_links_of(link.generation))
        };
        let overtaken: Vec<_> = links.iter().filter(is_overtaken).map(|link| link.id.clone()).collect();
        Links(self.0).delete_with_campaign(&chunk.workspace, &overtaken).await?;
        Ok(overtaken)
    }

    async fn add_page(
        self,
        group: LinkGroup,
        chunk: &ChunkMessage,
        links: Vec<CreatedLink>,
        now: Time,
    ) -> Result<()> {
        let (committed, mut is_committed) = oneshot::channel();
        let key = keys::list_page(&group, chunk.job, chunk.chunk);
        self.0.pending_pages.push(&group, PendingPage { key, links, committed });
        let campaign_key = keys::campaign(&group);
        // Either another task commits this page, or this one gets the lock and commits those that wait.
        loop {
            let _lock = tokio::select! {
                biased;
                answer = &mut is_committed => return answer.map_err(|_| Error::unavailable("a shared commit failed")),
                lock = self.0.db.lock(&campaign_key) => lock,
            };
            let pages = self.0.pending_pages.take(&group);
            self.0.db.transact(&Actor::System, async |tx| add_pages(&tx, &group, &pages, now).await).await?;
            for page in pages {
                let _ = page.committed.send(());
            }
        }
    }
}

async fn add_pages(tx: &Transaction, group: &LinkGroup, pages: &[PendingPage], now: Time) -> Result<()> {
    let page_keys = pages.iter().map(|page| page.key.item.clone());
    tx.prefetch(page_keys.chain([keys::campaign(group).item]).collect()).await?;
    let (mut campaign, mut added) = (None, Vec::new());
    for page in pages {
        // A job's links are all of one generation.
        let generation = page.links.first().map_or(0, |link| link.generation);
        if let Some(keeping) = campaigns::keeping(tx, group, generation, now).await? {
            added.extend(link_lists::add(tx, &page.key, &page.links, |link| &link.id).await?);
            campaign = Some(keeping);
        }
    }
    if let Some(mut campaign) = campaign.filter(|_| !added.is_empty()) {
        campaign.links += added.len() as i64;
        tx.put(&keys::campaign(group), &campaign);
        linkmill_clicks::add_imported(tx, group, added.iter().map(|link| link.imported_clicks()).sum())
            .await?;
    }
    Ok(())
}

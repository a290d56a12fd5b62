//! Adding new links to their campaigns' lists and counts.
//!
//! Keys are claimed without a look at the campaign, so its deletion can overtake a chunk. Whichever
//! comes second cleans up: the deletion finds the chunk's page, or the chunk finds the deletion.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_backend::Consistency;
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Campaign, CampaignName, LinkGroup, LinkId, Time, WorkspaceName};
use linkmill_store::{Result, keys};

use super::Campaigns;
use crate::links::Links;
use crate::parts::created_links::{CampaignPage, CreatedLink};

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
    pub(crate) async fn add_links(
        self,
        chunk: &ChunkMessage,
        links: &[CreatedLink],
        created_at: Time,
    ) -> Result<Vec<LinkId>> {
        let mut by_campaign = BTreeMap::<&CampaignName, Vec<CreatedLink>>::new();
        for link in links {
            if let Some(campaign) = &link.facts.campaign {
                by_campaign.entry(campaign).or_default().push(link.clone());
            }
        }
        let names = by_campaign.keys().copied().collect();
        let additions = by_campaign.into_iter().map(async |(name, links): (&CampaignName, _)| {
            let campaign = LinkGroup::of_campaign(&chunk.workspace, name.clone());
            let (record, key) =
                (keys::campaign(&campaign), keys::list_page(&campaign, chunk.job, chunk.chunk));
            let page = CampaignPage { campaign, key, links, now: created_at };
            self.0.campaign_pages.commit(&self.0.db, &record, page).await
        });
        stream::iter(Vec::from_iter(additions))
            .buffer_unordered(CAMPAIGNS_AT_ONCE)
            .try_collect::<()>()
            .await?;

        // Only now is each page sure to be readable, so only a deletion that begins later is sure to find it.
        let campaigns = self.to_join(&chunk.workspace, names).await?;
        let is_overtaken = |link: &&CreatedLink| {
            link.facts.campaign.as_ref().is_some_and(|name| !campaigns[name].keeps_links_of(link.generation))
        };
        let overtaken: Vec<_> = links.iter().filter(is_overtaken).map(|link| link.id.clone()).collect();
        Links(self.0).delete_with_campaign(&chunk.workspace, &overtaken).await?;
        Ok(overtaken)
    }
}

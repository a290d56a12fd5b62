//! New links on their way into their campaign's list.

use std::sync::Arc;

use linkmill_backend::limits;
use linkmill_clicks::ImportedClicks;
use linkmill_model::{Generation, Link, LinkFacts, LinkGroup, LinkId, Time};
use linkmill_store::records::ListPage;
use linkmill_store::repo::{campaigns, link_lists};
use linkmill_store::{RecordKey, Result, Transaction, keys};

use super::shared_commits::SharedChange;

/// The commit also holds the campaign, its count and its tally.
const PAGES_IN_A_COMMIT: usize = 90;
/// A page may be there already, and is then sent twice: as the condition, and as the new value.
const BYTES_IN_A_COMMIT: usize = 1 << 20;

/// What lists and counts need to know of a link that a chunk has made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreatedLink {
    pub id: LinkId,
    /// A replay can find that its link has been deleted since.
    pub(crate) facts: LinkFacts,
    pub(crate) generation: Generation,
    imported_clicks: u64,
}

impl CreatedLink {
    pub fn new(id: LinkId, link: &Link) -> Self {
        Self {
            id,
            facts: LinkFacts::of(link),
            generation: link.generation,
            imported_clicks: link.imported_clicks,
        }
    }

    pub(crate) fn entry(&self) -> (&LinkId, &LinkFacts) {
        (&self.id, &self.facts)
    }

    pub(crate) fn imported_clicks(&self) -> ImportedClicks {
        ImportedClicks::of_link(self.imported_clicks)
    }
}

/// The links that one chunk adds to one campaign.
pub struct CampaignPage {
    pub campaign: LinkGroup,
    pub key: RecordKey<ListPage>,
    pub links: Vec<CreatedLink>,
    /// When the campaign was made, if this makes it.
    pub now: Time,
}

impl CampaignPage {
    /// At most.
    fn bytes(&self) -> usize {
        let of_link = |CreatedLink { id, facts, .. }: &CreatedLink| {
            let tags: usize = facts.tags.iter().map(|tag| tag.len() + 3).sum();
            id.key.as_str().len() + id.domain.as_str().len() + tags + 24
        };
        limits::VALUE_BYTES.min(self.links.iter().map(of_link).sum::<usize>() + 1024)
    }
}

impl SharedChange for CampaignPage {
    type Answer = ();

    fn fits_beside(&self, others: &[Arc<Self>]) -> bool {
        // Two tasks can work on one chunk, and a commit can write a page only once.
        others.len() < PAGES_IN_A_COMMIT
            && others.iter().all(|other| other.key.item != self.key.item)
            && self.bytes() + others.iter().map(|other| other.bytes()).sum::<usize>() <= BYTES_IN_A_COMMIT
    }

    async fn apply(tx: &Transaction, pages: &[Arc<Self>]) -> Result<Vec<()>> {
        let (group, page_keys) = (&pages[0].campaign, pages.iter().map(|page| page.key.item.clone()));
        tx.prefetch(page_keys.chain([keys::campaign(group).item]).collect()).await?;
        let (mut campaign, mut added) = (None, Vec::new());
        for page in pages {
            // A job's links are all of one generation.
            let generation = page.links.first().map_or(0, |link| link.generation);
            if let Some(keeping) = campaigns::keeping(tx, group, generation, page.now).await? {
                added.extend(link_lists::add(tx, &page.key, &page.links, CreatedLink::entry).await?);
                campaign = Some(keeping);
            }
        }
        if let Some(campaign) = campaign.filter(|_| !added.is_empty()) {
            campaigns::count_links(tx, group, &campaign, added.len()).await?;
            linkmill_clicks::add_imported(tx, group, added.iter().map(|link| link.imported_clicks()).sum())
                .await?;
        }
        Ok(vec![(); pages.len()])
    }
}

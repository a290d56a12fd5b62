//! New links on their way into their campaign's list.

use std::collections::VecDeque;

use foldhash::HashMap;
use linkmill_clicks::ImportedClicks;
use linkmill_model::{CampaignName, Generation, Link, LinkGroup, LinkId, LinkState};
use linkmill_store::RecordKey;
use linkmill_store::records::ListPage;
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// The commit also holds the campaign and its tally.
const PAGES_IN_A_COMMIT: usize = 90;
/// The last page can take it past this, which still fits a commit with the longest keys.
const LINKS_IN_A_COMMIT: usize = 3000;

/// What lists and counts need to know of a link that a chunk has made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreatedLink {
    pub id: LinkId,
    pub(crate) campaign: Option<CampaignName>,
    pub(crate) generation: Generation,
    /// A replay can find that its link has been deleted since.
    pub(crate) is_deleted: bool,
    imported_clicks: u64,
}

impl CreatedLink {
    pub fn new(id: LinkId, link: &Link) -> Self {
        Self {
            id,
            campaign: link.group.campaign.clone(),
            generation: link.generation,
            is_deleted: link.state == LinkState::Deleted,
            imported_clicks: link.imported_clicks,
        }
    }

    pub(crate) fn imported_clicks(&self) -> ImportedClicks {
        ImportedClicks::of_link(self.imported_clicks)
    }
}

/// Pages that wait for their campaign's record. Whoever gets its lock commits the others' pages too,
/// so that a campaign can take more single links a second than the store takes commits of one record.
#[derive(Default)]
pub struct PendingPages(Mutex<HashMap<LinkGroup, VecDeque<PendingPage>>>);

pub struct PendingPage {
    pub key: RecordKey<ListPage>,
    pub links: Vec<CreatedLink>,
    pub committed: oneshot::Sender<()>,
}

impl PendingPages {
    pub fn push(&self, campaign: &LinkGroup, page: PendingPage) {
        self.0.lock().entry(campaign.clone()).or_default().push_back(page);
    }

    /// As many as fit one commit.
    pub fn take(&self, campaign: &LinkGroup) -> Vec<PendingPage> {
        let mut pending = self.0.lock();
        let Some(queue) = pending.get_mut(campaign) else { return Vec::new() };
        let (mut taken, mut links) = (Vec::<PendingPage>::new(), 0);
        while taken.len() < PAGES_IN_A_COMMIT && links < LINKS_IN_A_COMMIT {
            // Two tasks can work on one chunk, and a commit can write a page only once.
            let is_new = |next: &mut PendingPage| taken.iter().all(|page| page.key.item != next.key.item);
            let Some(next) = queue.pop_front_if(is_new) else { break };
            links += next.links.len();
            taken.push(next);
        }
        if queue.is_empty() {
            pending.remove(campaign);
        }
        taken
    }
}

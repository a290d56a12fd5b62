//! New links on their way into their campaign's list.

use std::collections::VecDeque;

use foldhash::HashMap;
use linkmill_clicks::ImportedClicks;
use linkmill_model::{CampaignName, Link, LinkGroup, LinkId};
use linkmill_store::records::ListPage;
use linkmill_store::{Record, RecordKey};
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// The commit also holds the campaign and its tally.
const PAGES_IN_A_COMMIT: usize = 90;
const BYTES_IN_A_COMMIT: usize = 2 << 20;

/// What lists and counts need to know of a link that a chunk has made.
#[derive(Debug, PartialEq, Eq)]
pub struct CreatedLink {
    pub id: LinkId,
    campaign: Option<CampaignName>,
    imported_clicks: u64,
}

impl CreatedLink {
    pub fn new(id: LinkId, link: &Link) -> Self {
        Self { id, campaign: link.group.campaign.clone(), imported_clicks: link.imported_clicks }
    }

    pub(crate) fn campaign(&self) -> Option<&CampaignName> {
        self.campaign.as_ref()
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
    pub page: ListPage,
    pub imported: ImportedClicks,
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
        let (mut taken, mut bytes) = (Vec::new(), 0);
        while taken.len() < PAGES_IN_A_COMMIT && bytes < BYTES_IN_A_COMMIT {
            let Some(next) = queue.pop_front() else { break };
            bytes += next.page.plain_size();
            taken.push(next);
        }
        if queue.is_empty() {
            pending.remove(campaign);
        }
        taken
    }
}

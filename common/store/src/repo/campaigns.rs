//! Campaigns, with their lists and their numbers of links.

use std::collections::VecDeque;

use foldhash::HashMap;
use futures_util::{StreamExt, TryStreamExt, stream};
use linkmill_model::job::ChunkMessage;
use linkmill_model::{Campaign, CampaignName, Code, Hold, Scope, Time, WorkspaceName};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::clicks::{self, Imports};
use super::lists::{self, ListPage, Made};
use super::{Campaigns, directory, not_found};
use crate::codec::{Record, records};
use crate::db::Slot;
use crate::scan::{Cursor, Page, Scan};
use crate::transaction::Transaction;
use crate::{Error, Result};
use linkmill_backend::{Order, RecordKind};

records! { Campaign: "campaign", }

pub(crate) fn scope_key(scope: &Scope) -> Vec<u8> {
    let campaign = scope.campaign.as_ref().map_or("", CampaignName::as_str);
    [scope.workspace.as_str().as_bytes(), &[0], campaign.as_bytes()].concat()
}

pub(crate) fn slot(scope: &Scope) -> Slot<Campaign> {
    let campaign = scope.campaign.as_ref().map_or("", CampaignName::as_str);
    Slot::new(RecordKind::Campaigns, &[scope.workspace.as_str().as_bytes()], &[campaign.as_bytes()])
}

/// Changes the campaign's number of links, and makes the campaign if this is the first mention of it.
pub(super) async fn add_links(tx: &mut Transaction<'_>, scope: &Scope, links: i64, now: Time) -> Result<()> {
    let Some(name) = &scope.campaign else { return Ok(()) };
    let mut campaign = tx.get(&slot(scope)).await?.unwrap_or_else(|| Campaign::new(name.clone(), now));
    campaign.links += links;
    tx.put(&slot(scope), &campaign);
    Ok(())
}

/// Pages that wait for their campaign's record. Whoever gets the turn commits the others' too, so
/// that a campaign can take more single links a second than the store takes commits of one record.
#[derive(Default)]
pub(crate) struct PendingPages(Mutex<HashMap<Scope, VecDeque<PendingPage>>>);

struct PendingPage {
    slot: Slot<ListPage>,
    page: ListPage,
    imports: Imports,
    committed: oneshot::Sender<()>,
}

impl PendingPages {
    /// As many as fit one commit.
    fn take(&self, scope: &Scope) -> Vec<PendingPage> {
        let mut pending = self.0.lock();
        let Some(queue) = pending.get_mut(scope) else { return Vec::new() };
        let (mut taken, mut bytes) = (Vec::new(), 0);
        while taken.len() < 90
            && bytes < 2 << 20
            && let Some(next) = queue.pop_front()
        {
            bytes += next.page.plain_size();
            taken.push(next);
        }
        if queue.is_empty() {
            pending.remove(scope);
        }
        taken
    }
}

impl Campaigns<'_> {
    pub async fn get(self, scope: &Scope) -> Result<Campaign> {
        Ok(self.0.get(&slot(scope)).await?.ok_or_else(|| not_found("campaign"))?)
    }

    /// By name.
    pub async fn list(
        self,
        workspace: &WorkspaceName,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<Campaign>> {
        let partition = slot(&Scope { workspace: workspace.clone(), campaign: None });
        Scan::new(self.0, [partition], Order::Ascending, after).page(limit, |_| true).await
    }

    /// Makes the campaign, unless it exists.
    pub async fn create(self, workspace: &WorkspaceName, name: CampaignName) -> Result<Campaign> {
        let scope = Scope { workspace: workspace.clone(), campaign: Some(name.clone()) };
        self.0.get_or_insert(&slot(&scope), Campaign::new(name, Time::now())).await
    }

    pub async fn change_hold(self, scope: &Scope, change: impl Fn(&mut Hold)) -> Result<Campaign> {
        let mut tx = self.0.transaction();
        loop {
            let campaign = change_hold(&mut tx, scope, &change).await?;
            if tx.commit().await? {
                return Ok(campaign);
            }
        }
    }

    /// Lists and counts a chunk's new links in their campaigns. Doing it again adds nothing.
    pub async fn add(self, chunk: &ChunkMessage, made: &[Made], now: Time) -> Result<()> {
        let mut by_campaign = HashMap::<&CampaignName, Vec<&Made>>::default();
        for (campaign, link) in made.iter().filter_map(|link| Some((link.campaign.as_ref()?, link))) {
            by_campaign.entry(campaign).or_default().push(link);
        }
        let additions = by_campaign.into_iter().map(|(campaign, links)| {
            let scope = Scope { workspace: chunk.workspace.clone(), campaign: Some(campaign.clone()) };
            self.add_page(scope, chunk, links, now)
        });
        stream::iter(additions.collect::<Vec<_>>()).buffer_unordered(64).try_collect().await
    }

    async fn add_page(self, scope: Scope, chunk: &ChunkMessage, links: Vec<&Made>, now: Time) -> Result<()> {
        let (committed, mut answer) = oneshot::channel();
        let page = PendingPage {
            slot: lists::slot(&scope, chunk.job, chunk.chunk),
            page: ListPage(links.iter().map(|link| link.id.clone()).collect()),
            imports: links.iter().map(|link| Imports::of(link)).sum(),
            committed,
        };
        self.0.pending_pages().0.lock().entry(scope.clone()).or_default().push_back(page);
        let campaign = slot(&scope);
        loop {
            let _turn = tokio::select! {
                biased;
                answer = &mut answer => return answer.map_err(|_| Error::unavailable("a shared commit failed")),
                turn = self.0.turn(&campaign) => turn,
            };
            let pages = self.0.pending_pages().take(&scope);
            self.commit_pages(&scope, &pages, now).await?;
            for page in pages {
                let _ = page.committed.send(());
            }
        }
    }

    async fn commit_pages(self, scope: &Scope, pages: &[PendingPage], now: Time) -> Result<()> {
        let mut tx = self.0.transaction();
        loop {
            tx.prefetch(pages.iter().map(|page| page.slot.key.clone()).chain([slot(scope).key]).collect())
                .await?;
            let mut new: Vec<&PendingPage> = Vec::new();
            for page in pages {
                // The page is the marker that its links have been counted.
                if tx.get(&page.slot).await?.is_none()
                    && new.iter().all(|other| other.slot.key != page.slot.key)
                {
                    tx.put(&page.slot, &page.page);
                    new.push(page);
                }
            }
            if !new.is_empty() {
                add_links(&mut tx, scope, new.iter().map(|page| page.page.0.len() as i64).sum(), now).await?;
                clicks::add_imports(&mut tx, scope, new.iter().map(|page| page.imports).sum()).await?;
            }
            if tx.commit().await? {
                return Ok(());
            }
        }
    }
}

pub(super) async fn change_hold(
    tx: &mut Transaction<'_>,
    scope: &Scope,
    change: impl Fn(&mut Hold),
) -> Result<Campaign> {
    let mut campaign = tx.get(&slot(scope)).await?.ok_or_else(|| not_found("campaign"))?;
    if campaign.hold.deleting {
        return Err(Code::Conflict.because("the campaign is being deleted").into());
    }
    change(&mut campaign.hold);
    tx.put(&slot(scope), &campaign);
    directory::set_hold(tx, scope, campaign.hold).await?;
    Ok(campaign)
}

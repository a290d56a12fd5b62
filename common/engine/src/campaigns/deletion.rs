//! The job that deletes a campaign. Its links end at once, and are then deleted page by page.

use futures_util::future::try_join_all;
use linkmill_model::api::JobView;
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{
    Campaign, CampaignName, CampaignState, LinkGroup, LinkId, Precondition, Problem, WorkspaceName,
};
use linkmill_store::records::JobEnded;
use linkmill_store::repo::{campaigns, jobs, link_lists};
use linkmill_store::{Actor, Error, Result, Scan, keys};

use super::{Campaigns, audited, change_state, publish_state};
use crate::audit::Auditor;
use crate::caller::Caller;
use crate::jobs::Jobs;
use crate::links::Links;
use crate::parts::chunk_steps::put_with_event;

const LINKS_IN_A_STEP: usize = 1000;
/// The commit also holds the job.
const PAGES_IN_A_STEP: usize = 90;

/// One page of a campaign's list.
struct ChunkLinks {
    job: JobId,
    chunk: u32,
    /// Those that had not been deleted one by one.
    ids: Vec<LinkId>,
}

impl Campaigns<'_> {
    pub async fn begin_deletion(
        self,
        caller: &Caller,
        name: &str,
        precondition: &Precondition,
    ) -> Result<JobView> {
        let name = CampaignName::parse(name).map_err(|_| Problem::not_found("campaign"))?;
        let group = LinkGroup::of_campaign(&caller.workspace, name.clone());
        let (id, now) = (JobId::bulk(&self.0.clock), self.0.clock.now());
        let is_coming = self.is_about_to_be_made(&group, &name).await?;
        let job = self.0.db.transact(&caller.actor, async |tx| {
            let stored = tx.get(&keys::campaign(&group)).await?;
            let stored = if is_coming { Some(Campaign::or_new(stored, &name, now)) } else { stored };
            let campaign =
                change_state(&tx, &group, stored, precondition, |state| state.deleting = true).await?;
            let links =
                campaigns::link_counts(tx.db(), &caller.workspace, std::slice::from_ref(&campaign)).await?;
            let total = links[0].try_into().unwrap_or(u32::MAX);
            let mut job =
                Job::new(id, caller.workspace.clone(), Task::DeleteCampaign(name.clone()), total, 1, now);
            job.name = Some(name.to_string());
            job.config_version = campaign.generation;
            jobs::put_new(&tx, &job);
            let mut before = audited(&campaign);
            before["links"] = total.into();
            let (auditor, values) = (Auditor::of_job(&caller.actor, &job), Values::of_removed(before));
            auditor.put(&tx, Some(&caller.workspace), Action::CampaignDeleted, &name, values);
            Ok(job)
        });
        let job = job.await?;
        Jobs(self.0).publish(&job).await;
        self.0.changes.catch_up().await;
        Ok(Jobs(self.0).view_of_new(&job))
    }

    /// Whether a job that names the campaign has been accepted, and has not made it yet. Its sender
    /// takes the campaign for made, and must be able to delete it.
    async fn is_about_to_be_made(self, group: &LinkGroup, name: &CampaignName) -> Result<bool> {
        let (db, now) = (&self.0.db, self.0.clock.now());
        let stored = db.get(&keys::campaign(group)).await?;
        if stored.as_ref().is_some_and(|campaign| !campaign.is_deleted) {
            return Ok(false);
        }
        let campaign = Campaign::or_new(stored, name, now);
        let markers = jobs::open_in(db, &group.workspace).await?;
        for job in jobs::read_open(db, &markers).await?.into_iter().filter(|job| campaign.is_open_to(job)) {
            let named = match job.task {
                Task::Link { draft, .. } => draft.campaign,
                Task::Rows { .. } => {
                    db.get_expected(&keys::manifest(job.id)).await?.and_then(|it| it.defaults.campaign)
                }
                Task::DeleteCampaign(_) | Task::EraseRecipient { .. } => None,
            };
            if named.as_ref() == Some(name) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deletes some of the campaign's links, or at last the campaign itself. True once the job has ended.
    pub async fn continue_deletion(self, job: &Job, group: &LinkGroup) -> Result<bool> {
        let db = &self.0.db;
        let ended = db.transact(&Actor::System, async |tx| {
            // Until the campaign says that it is being deleted, a chunk can add a page and miss the deletion.
            tx.get_serializable(&keys::campaign(group)).await?;
            let pages = self.first_pages(group).await?;
            // If the deletion has ended meanwhile, they could be those of a new campaign of the same name.
            let campaign = tx.get_serializable(&keys::campaign(group)).await?;
            let campaign = campaign
                .filter(|campaign| campaign.state.deleting && campaign.generation == job.config_version);
            let stored = tx.get(&keys::job(&group.workspace, job.id)).await?;
            let Some(mut job) = stored.filter(|job| !job.status.has_ended()) else {
                return Ok(Some(JobEnded {
                    workspace: group.workspace.clone(),
                    job: job.id,
                    has_event: false,
                }));
            };
            match campaign {
                Some(_) if !pages.is_empty() => {
                    let deleted = self.delete_links_of(&pages, &group.workspace).await?;
                    pages.iter().for_each(|page| tx.delete(&keys::list_page(group, page.job, page.chunk)));
                    job.counts.updated = job.total.min(job.counts.updated + deleted);
                    job.touched_at = self.0.clock.now();
                    return put_with_event(&tx, &job).await;
                }
                Some(campaign) => {
                    linkmill_clicks::forget_campaign(db, group, &campaign).await?;
                    keys::link_counts(&campaign.membership(&group.workspace))
                        .iter()
                        .for_each(|key| tx.delete(key));
                    let config_version = publish_state(&tx, group, CampaignState::default()).await?;
                    tx.put(&keys::campaign(group), &campaign.deleted(config_version));
                }
                // A restore has finished the deletion.
                None => {}
            }
            job.counts.updated = job.total;
            job.finish(0, &[], self.0.clock.now());
            put_with_event(&tx, &job).await
        });
        Ok(Jobs(self.0).announce(ended.await?))
    }

    async fn first_pages(self, group: &LinkGroup) -> Result<Vec<ChunkLinks>> {
        let mut list = Scan::ascending(&self.0.db, keys::list_pages(group));
        let (mut pages, mut links) = (Vec::new(), 0);
        while links < LINKS_IN_A_STEP && pages.len() < PAGES_IN_A_STEP {
            let Some((key, page)) = list.next().await? else { break };
            let (_, job, chunk) = keys::parse_list_page(&key.item).ok_or(Error::Corrupt("list page"))?;
            links += page.ids.len();
            let live = page.ids.iter().enumerate().filter(|(index, _)| !page.is_deleted(*index));
            let ids = live.map(|(_, id)| id.clone()).collect();
            pages.push(ChunkLinks { job, chunk, ids });
        }
        Ok(pages)
    }

    /// Tells how many they are.
    async fn delete_links_of(self, pages: &[ChunkLinks], workspace: &WorkspaceName) -> Result<u32> {
        let ids: Vec<_> = pages.iter().flat_map(|page| page.ids.iter().cloned()).collect();
        Links(self.0).delete_with_campaign(workspace, &ids).await?;
        let list = LinkGroup::of_workspace(workspace);
        let marks = pages.iter().map(async |page| {
            link_lists::mark_deleted(&self.0.db, &keys::list_page(&list, page.job, page.chunk), &page.ids)
                .await
        });
        try_join_all(marks).await?;
        Ok(ids.len() as u32)
    }
}

//! The job that deletes a campaign. Its links end at once, and are then deleted page by page.

use linkmill_model::api::JobView;
use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{CampaignName, CampaignState, LinkGroup, LinkId, Precondition, Problem};
use linkmill_store::records::{JobEnded, ListPage};
use linkmill_store::repo::jobs;
use linkmill_store::{Actor, RecordKey, Result, Scan, keys};

use super::{Campaigns, change_state, publish_state};
use crate::caller::Caller;
use crate::jobs::{Jobs, put_with_event};
use crate::links::Links;

const LINKS_IN_A_STEP: usize = 1000;
/// The commit also holds the job.
const PAGES_IN_A_STEP: usize = 90;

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
        let job = self.0.db.transact(&caller.actor, async |tx| {
            let campaign = change_state(&tx, &group, precondition, |state| state.deleting = true).await?;
            let total = campaign.link_count().try_into().unwrap_or(u32::MAX);
            let mut job =
                Job::new(id, caller.workspace.clone(), Task::DeleteCampaign(name.clone()), total, 1, now);
            job.name = Some(name.to_string());
            jobs::put_new(&tx, &job);
            Ok(job)
        });
        let job = job.await?;
        Jobs(self.0).publish(&job).await;
        self.0.changes.catch_up().await;
        Ok(Jobs(self.0).view_of_new(&job))
    }

    /// Deletes some of the campaign's links, or at last the campaign itself. True once the job has ended.
    pub async fn continue_deletion(self, id: JobId, group: &LinkGroup) -> Result<bool> {
        let db = &self.0.db;
        let ended = db.transact(&Actor::System, async |tx| {
            // Adding a page changes the campaign's record. Reading that first means that the last
            // commit, which deletes it, fails if a page has come since the list was found empty.
            tx.get(&keys::campaign(group)).await?;
            let (pages, ids) = self.first_pages(group).await?;
            // Had the job ended, these could be the pages of a new campaign of the same name.
            let job = tx.get(&keys::job(&group.workspace, id)).await?;
            let Some(mut job) = job.filter(|job| !job.status.has_ended()) else {
                return Ok(Some(JobEnded { workspace: group.workspace.clone(), job: id, has_event: false }));
            };
            if pages.is_empty() {
                linkmill_clicks::forget_campaign(db, group).await?;
                tx.delete(&keys::campaign(group));
                publish_state(&tx, group, CampaignState::default()).await?;
                job.counts.updated = job.total;
                job.finish(0, &[], self.0.clock.now());
            } else {
                Links(self.0)
                    .edit_many(&Actor::System, &group.workspace, &ids, |_, link| Ok(link.deleted()))
                    .await?;
                pages.iter().for_each(|page| tx.delete(page));
                job.counts.updated = job.total.min(job.counts.updated + ids.len() as u32);
                job.touched_at = self.0.clock.now();
            }
            put_with_event(&tx, &job).await
        });
        Ok(Jobs(self.0).announce(ended.await?))
    }

    async fn first_pages(self, group: &LinkGroup) -> Result<(Vec<RecordKey<ListPage>>, Vec<LinkId>)> {
        let mut list = Scan::ascending(&self.0.db, keys::list_pages(group));
        let (mut pages, mut ids) = (Vec::new(), Vec::new());
        while ids.len() < LINKS_IN_A_STEP && pages.len() < PAGES_IN_A_STEP {
            let Some((key, ListPage(page))) = list.next().await? else { break };
            pages.push(key);
            ids.extend(page);
        }
        Ok((pages, ids))
    }
}

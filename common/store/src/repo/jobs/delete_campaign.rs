//! The job that deletes a campaign. Its links end at once, and are then deleted page by page.

use linkmill_model::job::{Job, JobId, Task};
use linkmill_model::{CampaignName, Hold, Scope, Time, WorkspaceName};

use super::{progress, seal, slot};
use crate::repo::{Jobs, campaigns, clicks, directory, lists};
use crate::{JobEnded, Result};
use linkmill_backend::Order;

const LINKS_IN_A_STEP: usize = 1000;
const PAGES_IN_A_STEP: usize = 90;

impl Jobs<'_> {
    pub async fn begin_campaign_deletion(self, workspace: &WorkspaceName, name: CampaignName) -> Result<Job> {
        let scope = Scope { workspace: workspace.clone(), campaign: Some(name.clone()) };
        let mut job =
            Job::new(JobId::bulk(), workspace.clone(), Task::DeleteCampaign(name.clone()), 0, 1, Time::now());
        job.name = Some(name.to_string());
        let mut tx = self.0.transaction();
        loop {
            let campaign = campaigns::change_hold(&mut tx, &scope, |hold| hold.deleting = true).await?;
            job.total = campaign.link_count().try_into().unwrap_or(u32::MAX);
            seal::put_new(&mut tx, &job);
            if tx.commit().await? {
                return Ok(job);
            }
        }
    }

    /// Deletes some of the campaign's links, or at last the campaign. Gives `Some` once the job has ended.
    pub async fn continue_campaign_deletion(self, id: JobId, scope: &Scope) -> Result<Option<JobEnded>> {
        let mut tx = self.0.transaction();
        // Read first: a page that is added from now on changes this record, and spoils the last commit.
        tx.get(&campaigns::slot(scope)).await?;
        let mut scan = lists::scan(self.0, scope, Order::Ascending, None);
        let (mut pages, mut ids) = (Vec::new(), Vec::new());
        while ids.len() < LINKS_IN_A_STEP
            && pages.len() < PAGES_IN_A_STEP
            && let Some(page) = scan.next().await?
        {
            pages.push(page.slot);
            ids.extend(page.record.0);
        }
        // Had the job ended, these could be the pages of a new campaign of the same name.
        let Some(mut job) = tx.get(&slot(&scope.workspace, id)).await?.filter(|job| !job.status.has_ended())
        else {
            return Ok(Some(JobEnded { workspace: scope.workspace.clone(), job: id, has_event: false }));
        };
        if pages.is_empty() {
            clicks::forget_campaign(self.0, scope).await?;
            tx.delete(&campaigns::slot(scope));
            directory::set_hold(&mut tx, scope, Hold::default()).await?;
            job.counts.updated = job.total;
            job.finish(0, &[], Time::now());
        } else {
            self.0.links().edit_many(&scope.workspace, &ids, |_, link| Ok(link.deleted())).await?;
            pages.iter().for_each(|page| tx.delete(page));
            job.counts.updated = job.total.min(job.counts.updated + ids.len() as u32);
            job.touched_at = Time::now();
        }
        let ended = progress::put(&mut tx, &job).await?;
        Ok(if tx.commit().await? { ended } else { None })
    }
}

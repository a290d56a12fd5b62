use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::{CampaignName, LinkGroup, LongUrl, Time, WorkspaceName};

/// Tells apart the campaigns that have had one name. It is the version of the site's configuration
/// at which the one before was deleted, and 0 for the first.
pub type Generation = u64;

/// A link's workspace and campaign, and which of the campaigns of that name it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Membership {
    pub group: LinkGroup,
    #[serde(default)]
    pub generation: Generation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Campaign {
    pub name: CampaignName,
    pub created_at: Time,
    /// The links that an upgrade or a restore found, less those deleted. New links have counters of their own.
    pub links: i64,
    pub state: CampaignState,
    #[serde(default)]
    pub generation: Generation,
    /// The name is free. The record stays, so that no job from before the deletion brings the campaign back.
    #[serde(default)]
    pub is_deleted: bool,
}

/// What a campaign imposes on all its links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CampaignState {
    pub paused: bool,
    pub deleting: bool,
    pub expires_at: Option<Time>,
    /// For its links that have none of their own.
    pub fallback_url: Option<LongUrl>,
}

impl CampaignState {
    pub const OPEN: Self = Self { paused: false, deleting: false, expires_at: None, fallback_url: None };

    /// A link's own expiry or the campaign's, whichever comes first.
    pub fn earlier_expiry(&self, of_link: Option<Time>) -> Option<Time> {
        of_link.into_iter().chain(self.expires_at).min()
    }
}

impl Campaign {
    pub fn new(name: CampaignName, created_at: Time) -> Self {
        Self { name, created_at, links: 0, state: CampaignState::default(), generation: 0, is_deleted: false }
    }

    /// The stored campaign, or a new one if its name is free.
    pub fn or_new(stored: Option<Self>, name: &CampaignName, now: Time) -> Self {
        match stored {
            Some(campaign) if !campaign.is_deleted => campaign,
            _ => Self {
                generation: stored.map_or(0, |deleted| deleted.generation),
                ..Self::new(name.clone(), now)
            },
        }
    }

    /// What stays of it. `config_version` is that of the commit that ends its deletion.
    pub fn deleted(self, config_version: u64) -> Self {
        Self { generation: config_version, is_deleted: true, ..Self::new(self.name, self.created_at) }
    }

    /// False once the deletion of that generation has begun.
    pub fn keeps_links_of(&self, generation: Generation) -> bool {
        generation == self.generation && !self.state.deleting
    }

    /// A job may add links only if it was submitted after the last deletion had ended.
    pub fn is_open_to(&self, job: &Job) -> bool {
        job.config_version >= self.generation && !self.state.deleting
    }

    pub fn membership(&self, workspace: &WorkspaceName) -> Membership {
        Membership {
            group: LinkGroup::of_campaign(workspace, self.name.clone()),
            generation: self.generation,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Task;
    use crate::samples::{JOB, NOW};

    #[test]
    fn a_deleted_campaign_stays_closed_to_older_jobs_and_links_even_once_its_name_is_used_again() {
        let name = CampaignName::parse("spring").unwrap();
        let job_at = |config_version| {
            let mut job =
                Job::new(JOB, WorkspaceName::DEFAULT, Task::DeleteCampaign(name.clone()), 1, 1, NOW);
            job.config_version = config_version;
            job
        };
        let mut first = Campaign::or_new(None, &name, NOW);
        assert!(first.is_open_to(&job_at(0)) && first.keeps_links_of(0));
        first.state.deleting = true;
        assert!(!first.is_open_to(&job_at(6)) && !first.keeps_links_of(0));

        let deleted = first.deleted(7);
        let second = Campaign::or_new(Some(deleted.clone()), &name, NOW);
        assert!(!second.is_deleted);
        for campaign in [deleted, second] {
            assert_eq!([6, 7].map(|version| campaign.is_open_to(&job_at(version))), [false, true]);
            assert_eq!([0, 7].map(|generation| campaign.keeps_links_of(generation)), [false, true]);
        }
    }
}

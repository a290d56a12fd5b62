//! The queue's message, which a worker adds to the log in one commit.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{LinkLine, Visit, Visits, VisitsBuilder};
use crate::WorkspaceName;

const VISITS: usize = 4096;
/// Each has a tally in the commit, and perhaps a page of that.
const CAMPAIGNS: u32 = 32;
/// Of keys and variants. With the other names, a batch then fits one stored value.
const TEXT_BYTES: usize = 128 << 10;

/// Visits of one workspace and one day. A batch that is delivered twice is recognised by its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VisitBatch {
    pub id: Uuid,
    pub visits: Visits,
}

impl Visits {
    /// What fits a [`VisitBatch`], each oldest first. The same visits are always cut in the same way.
    pub fn cut_into_batches(&self) -> Vec<Self> {
        let mut workspaces = HashMap::<&WorkspaceName, (usize, u32)>::default();
        let mut set_of_campaigns = Vec::new();
        for membership in &self.memberships {
            let next_number = workspaces.len();
            let (number, seen) = workspaces.entry(&membership.group.workspace).or_insert((next_number, 0));
            set_of_campaigns.push((*number, *seen / CAMPAIGNS));
            *seen += 1;
        }
        let place = |visit: &Visit| (set_of_campaigns[visit.membership as usize], self.time_of(visit).day());
        let mut all: Vec<_> = self.iter().collect();
        all.sort_by_key(|(visit, _)| (set_of_campaigns[visit.membership as usize], visit.millis));

        let mut batches = Vec::new();
        for mut together in all.chunk_by(|(a, _), (b, _)| place(a) == place(b)) {
            while !together.is_empty() {
                let (first, rest) = together.split_at(self.how_many_fit(together));
                let mut batch = VisitsBuilder::default();
                batch.add(self, first.iter().copied());
                batches.push(batch.finish());
                together = rest;
            }
        }
        batches
    }

    fn how_many_fit(&self, visits: &[(&Visit, LinkLine)]) -> usize {
        let mut bytes = 0;
        let fits = |(visit, LinkLine(line)): &&(&Visit, LinkLine)| {
            bytes += line.len() + self.variants[visit.variant as usize].len();
            bytes <= TEXT_BYTES
        };
        visits.iter().take(VISITS).take_while(fits).count().max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::super::VisitOutcome;
    use super::*;
    use crate::clicks::ClickKind;
    use crate::{CampaignName, LinkGroup, Membership};

    /// Each as the index of its campaign, and its time. The odd campaigns are another workspace's.
    fn lengths(visits: impl Iterator<Item = (u32, i64)>) -> Vec<usize> {
        let membership = |index: u32| {
            let workspace = WorkspaceName::parse(["even", "odd"][index as usize % 2]).unwrap();
            let group = LinkGroup::of_campaign(&workspace, CampaignName::parse(&index.to_string()).unwrap());
            Membership { group, generation: 0 }
        };
        let visit = |(membership, millis)| Visit {
            serial: 1,
            millis,
            kind: ClickKind::Person,
            outcome: VisitOutcome::Redirected,
            membership,
            variant: 0,
            agent: 0,
            referrer: 0,
            country: None,
        };
        let entries: Vec<_> = visits.map(visit).collect();
        let all = Visits {
            memberships: (0..100).map(membership).collect(),
            variants: vec!["".into()],
            agents: vec![Default::default()],
            referrers: vec!["".into()],
            links: "key\n".repeat(entries.len()),
            entries,
            ..Visits::default()
        };
        let batches = all.cut_into_batches();
        assert!(batches.iter().all(|batch| batch.entries.is_sorted_by_key(|visit| visit.millis)));
        batches.iter().map(|batch| batch.iter().count()).collect()
    }

    #[test]
    fn a_batch_has_one_workspace_one_day_and_few_enough_visits_and_campaigns() {
        assert_eq!(lengths((0..5000).map(|n| (0, 5000 - n))), [4096, 904]);
        assert_eq!(lengths((0..100).map(|n| (n, 0))), [32, 18, 32, 18]);
        assert_eq!(lengths([86_399_999, 86_400_000, 5].into_iter().map(|millis| (0, millis))), [2, 1]);
    }
}

use std::sync::Arc;

use linkmill_clicks::{group_history, link_history};
use linkmill_model::LinkGroup;
use linkmill_model::api::{CampaignView, Stats, StatsQuery};
use linkmill_model::tally::StatsRange;
use linkmill_store::Result;

use crate::caller::Caller;
use crate::campaigns::Campaigns;
use crate::context::Context;
use crate::links::{LinkName, Links};

#[derive(Clone, Copy)]
pub struct Statistics<'a>(pub(crate) &'a Arc<Context>);

impl Statistics<'_> {
    pub async fn of_link(self, caller: &Caller, name: &LinkName, query: &StatsQuery) -> Result<Stats> {
        let (_, link) = Links(self.0).find(caller, name).await?;
        let range = StatsRange::new(query, self.0.clock.now())?;
        Ok(range.report(link_history(&self.0.db, &link, range.since()).await?))
    }

    pub async fn of_campaign(self, caller: &Caller, name: &str, query: &StatsQuery) -> Result<Stats> {
        let group = caller.group(Some(name))?;
        let campaign = Campaigns(self.0).find(&group).await?;
        let stats = self.of_group(&group, query).await?;
        let CampaignView { links, clicked_links, .. } = Campaigns(self.0).view(caller, campaign).await?;
        let rate = clicked_links.min(links) as f64 / links.max(1) as f64;
        Ok(Stats { links: Some(links), clicked_links: Some(clicked_links), click_rate: Some(rate), ..stats })
    }

    pub async fn of_workspace(self, caller: &Caller, query: &StatsQuery) -> Result<Stats> {
        self.of_group(&caller.group(None)?, query).await
    }

    async fn of_group(self, group: &LinkGroup, query: &StatsQuery) -> Result<Stats> {
        let range = StatsRange::new(query, self.0.clock.now())?;
        Ok(range.report(group_history(&self.0.db, group, range.since()).await?))
    }
}

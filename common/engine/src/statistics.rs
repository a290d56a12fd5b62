use std::sync::Arc;

use linkmill_clicks::Subject;
use linkmill_model::api::{Stats, StatsQuery};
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
        let subject = Subject::Link { serial: link.serial, imported_clicks: link.imported_clicks };
        let (stats, _) = self.report(&subject, query).await?;
        Ok(stats)
    }

    pub async fn of_campaign(self, caller: &Caller, name: &str, query: &StatsQuery) -> Result<Stats> {
        let group = caller.group(Some(name))?;
        let links = Campaigns(self.0).find(&group).await?.link_count();
        let (stats, clicked_links) = self.report(&Subject::Group(group), query).await?;
        let rate = clicked_links.min(links) as f64 / links.max(1) as f64;
        Ok(Stats { links: Some(links), clicked_links: Some(clicked_links), click_rate: Some(rate), ..stats })
    }

    pub async fn of_workspace(self, caller: &Caller, query: &StatsQuery) -> Result<Stats> {
        let (stats, _) = self.report(&Subject::Group(caller.group(None)?), query).await?;
        Ok(stats)
    }

    /// The statistics, and how many of the subject's links have been clicked.
    async fn report(self, subject: &Subject, query: &StatsQuery) -> Result<(Stats, u64)> {
        let range = StatsRange::new(query, self.0.clock.now())?;
        let history = linkmill_clicks::history(&self.0.db, subject, range.since()).await?;
        let clicked_links = history.clicked_links.try_into().unwrap_or(0);
        Ok((range.report(history), clicked_links))
    }
}

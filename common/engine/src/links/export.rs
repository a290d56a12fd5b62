//! All of a workspace's or a campaign's links, with their clicks, as a file.

use std::io::Write;
use std::sync::Arc;

use linkmill_clicks::TotalsReader;
use linkmill_files::ExportWriter;
use linkmill_model::api::{ExportQuery, LinkView, OutputFormat};
use linkmill_model::{LinkGroup, Problem};
use linkmill_store::Result;
use linkmill_store::repo::campaigns;
use linkmill_store::repo::list_reader::ListReader;

use super::Links;
use crate::caller::Caller;
use crate::context::Context;

const LINKS_IN_A_READ: usize = 1000;

/// An export that is ready to be written.
pub struct Export {
    pub format: OutputFormat,
    context: Arc<Context>,
    group: LinkGroup,
    clicked: Option<bool>,
}

impl Links<'_> {
    pub async fn export(self, caller: &Caller, query: ExportQuery) -> Result<Export> {
        let group = caller.group(query.campaign.as_deref())?;
        if group.campaign.is_some() && campaigns::get(&self.0.db, &group).await?.is_none() {
            return Err(Problem::not_found("campaign").into());
        }
        Ok(Export {
            format: query.format.unwrap_or_default(),
            context: Arc::clone(self.0),
            group,
            clicked: query.clicked,
        })
    }
}

impl Export {
    /// Oldest first. `is_abandoned` stops it early: with a filter it may write nothing for a long
    /// time, and so not notice that its reader has gone.
    pub async fn write_to(self, out: impl Write + Send, is_abandoned: impl Fn() -> bool) -> Result<()> {
        let (db, config) = (&self.context.db, self.context.config.fresh().await?);
        let mut writer = ExportWriter::new(out, self.format)?;
        let (mut list, mut clicks) = (ListReader::oldest_first(db, self.group), TotalsReader::new(db));
        let is_wanted =
            |view: &&LinkView| self.clicked.is_none_or(|wanted| wanted == (view.clicks.clicks > Some(0)));

        let mut batch = list.next(LINKS_IN_A_READ).await?;
        while !batch.is_empty() && !is_abandoned() {
            let mut links: Vec<_> = batch.into_iter().filter_map(|listed| listed.link).collect();
            for (_, link) in &mut links {
                // A campaign's expiry has to travel with each link, or an import would bring it back open.
                link.settings.expires_at = link.ends_at(&config);
            }
            let write = async {
                let totals = clicks.totals(&Vec::from_iter(links.iter().map(|(_, link)| link))).await?;
                let views = Links(&self.context).views_with(links, totals).await?;
                Result::Ok(views.iter().filter(is_wanted).try_for_each(|view| writer.write(view))?)
            };
            // The next batch is read while this one is written.
            (batch, ()) = tokio::try_join!(biased; list.next(LINKS_IN_A_READ), write)?;
        }
        Ok(writer.finish()?)
    }
}

//! All of a workspace's or a campaign's links, with their clicks, as a file.

use std::io::Write;
use std::sync::Arc;

use linkmill_clicks::TotalsReader;
use linkmill_files::ExportWriter;
use linkmill_model::api::{ExportContent, ExportQuery, LinkView};
use linkmill_model::audit::Action;
use linkmill_model::{LinkGroup, Problem};
use linkmill_store::Result;
use linkmill_store::repo::campaigns;
use linkmill_store::repo::list_reader::ListReader;
use serde_json::json;

use super::Links;
use super::qr_codes::QrCodes;
use crate::audit::Audit;
use crate::caller::Caller;
use crate::context::Context;

const LINKS_IN_A_READ: usize = 1000;

/// An export that is ready to be written.
pub struct Export {
    pub content: ExportContent,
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
        Audit(self.0)
            .note_export(caller, Action::LinksExported, query.campaign.as_deref(), json!(query))
            .await?;
        Ok(Export {
            content: query.format.unwrap_or_default().content(),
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
        match self.content {
            ExportContent::Row(format) => {
                let mut writer = ExportWriter::new(out, format)?;
                self.for_each(is_abandoned, |link| writer.write(link)).await?;
                Ok(writer.finish()?)
            }
            ExportContent::QrCode(format) => {
                let mut codes = QrCodes::default();
                self.for_each(is_abandoned, |link| codes.add(link)).await?;
                codes.write_to(out, format, &*self.context.threads).await
            }
        }
    }

    async fn for_each(
        &self,
        is_abandoned: impl Fn() -> bool,
        mut take: impl FnMut(&LinkView) -> Result<(), Problem>,
    ) -> Result<()> {
        let (db, config) = (&self.context.db, self.context.config.fresh().await?);
        let (mut list, mut clicks) =
            (ListReader::oldest_first(db, self.group.clone()), TotalsReader::new(db));
        let is_wanted =
            |view: &&LinkView| self.clicked.is_none_or(|wanted| wanted == (view.clicks.clicks > Some(0)));

        let mut batch = list.next(LINKS_IN_A_READ).await?;
        while !batch.is_empty() && !is_abandoned() {
            let links: Vec<_> = batch.into_iter().filter_map(|listed| listed.link).collect();
            // A campaign's expiry and fallback have to travel with each link, or an import would lose them.
            let in_force = Vec::from_iter(
                links.iter().map(|(_, link)| (link.ends_at(&config), link.fallback(&config).cloned())),
            );
            let write = async {
                let totals = clicks.totals(&Vec::from_iter(links.iter().map(|(_, link)| link))).await?;
                let mut views = Links(&self.context).views_with(links, totals).await?;
                for (settings, in_force) in
                    views.iter_mut().map(|view| &mut view.fields.settings).zip(in_force)
                {
                    (settings.expires_at, settings.fallback_url) = in_force;
                }
                Result::Ok(views.iter().filter(is_wanted).try_for_each(&mut take)?)
            };
            // The next batch is read while this one is written.
            (batch, ()) = tokio::try_join!(biased; list.next(LINKS_IN_A_READ), write)?;
        }
        Ok(())
    }
}

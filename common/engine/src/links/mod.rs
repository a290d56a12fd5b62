//! Links that exist: reading, searching, changing and exporting them. Workers make them.

mod edit_batch;
mod edit_commit;
mod edits;
mod export;
mod imports;
mod lookup;
mod qr_codes;
mod relisting;
mod search;
mod with_ref;

use std::sync::Arc;

use linkmill_clicks::link_totals;
use linkmill_model::api::LinkView;
use linkmill_model::tally::Totals;
use linkmill_model::{Domain, Editable, Key, Link, LinkId, Problem, Versioned};
use linkmill_store::Result;
use linkmill_store::repo::links;

pub use self::export::Export;
use crate::caller::Caller;
use crate::context::Context;

#[derive(Clone, Copy)]
pub struct Links<'a>(pub(crate) &'a Arc<Context>);

/// A link as a request names it.
pub struct LinkName {
    pub key: String,
    /// `None` is the default domain.
    pub domain: Option<String>,
}

impl Links<'_> {
    pub async fn get(
        self,
        caller: &Caller,
        name: &LinkName,
        with_clicks: bool,
    ) -> Result<Versioned<LinkView>> {
        let (id, link) = self.find(caller, name).await?;
        Ok(Versioned { version: link.version(), view: self.view(id, link, with_clicks).await? })
    }

    pub async fn short_url(self, caller: &Caller, name: &LinkName) -> Result<String> {
        let (id, _) = self.find(caller, name).await?;
        Ok(self.0.config.peek().site.short_url(&id))
    }

    pub(crate) fn id_of(self, name: &LinkName) -> Result<LinkId, Problem> {
        let domain = self.stored_domain(name.domain.as_deref().unwrap_or(""))?;
        Ok(LinkId { domain, key: Key::parse(&name.key).map_err(|_| Problem::not_found("link"))? })
    }

    /// A domain as links store it, whoever owns it.
    fn stored_domain(self, name: &str) -> Result<Domain, Problem> {
        if name.is_empty() {
            return Ok(Domain::DEFAULT);
        }
        let domain = Domain::parse(name).map_err(|problem| problem.with_field("domain"))?;
        Ok(self.0.config.peek().site.stored_form(domain))
    }

    pub(crate) async fn view(self, id: LinkId, link: Link, with_clicks: bool) -> Result<LinkView> {
        Ok(self.views(vec![(id, link)], with_clicks).await?.swap_remove(0))
    }

    pub(crate) async fn views(self, found: Vec<(LinkId, Link)>, with_clicks: bool) -> Result<Vec<LinkView>> {
        let records: Vec<_> = found.iter().map(|(_, link)| link).collect();
        let totals = if with_clicks { link_totals(&self.0.db, &records).await? } else { Vec::new() };
        self.views_with(found, totals).await
    }

    /// There are `totals` for each link, or for none.
    async fn views_with(self, found: Vec<(LinkId, Link)>, totals: Vec<Totals>) -> Result<Vec<LinkView>> {
        let records: Vec<_> = found.iter().map(|(_, link)| link).collect();
        let spent = links::spent_clicks(&self.0.db, &records).await?;
        let (config, now) = (self.0.config.peek(), self.0.clock.now());
        let mut totals = totals.into_iter();
        let view = |((id, link), spent)| LinkView {
            clicks: totals.next().map(Into::into).unwrap_or_default(),
            ..LinkView::new(id, link, &config, spent, now)
        };
        Ok(found.into_iter().zip(spent).map(view).collect())
    }
}

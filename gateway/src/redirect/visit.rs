use std::net::IpAddr;
use std::sync::Arc;

use axum::response::Response;
use http::{HeaderMap, Method};
use linkmill_model::visits::VisitOutcome;
use linkmill_model::{LinkId, SiteConfig, Time};

use super::address::Address;
use super::clicks::Served;
use super::notice::Notice;
use super::state::Redirects;
use super::target::Target;
use crate::visitor::Peer;

/// A visit that the hot path could not answer.
pub struct Visit<'a> {
    pub state: &'a Redirects,
    pub peer: Peer,
    /// The visitor's own address, as far as trusted proxies vouch for it.
    pub client: IpAddr,
    pub method: Method,
    pub headers: HeaderMap,
    pub address: Address,
    pub now: Time,
    /// From before its link is read. A later one may no longer close a deleted campaign's links, and so
    /// would not fit a link that was read before its deletion.
    pub config: Arc<SiteConfig>,
}

impl Visit<'_> {
    pub fn is_read(&self) -> bool {
        [Method::GET, Method::HEAD].contains(&self.method)
    }

    /// Whether it only asks about the link, as a browser does before it sends another site's request.
    pub fn is_probe(&self) -> bool {
        [Method::HEAD, Method::OPTIONS].contains(&self.method)
    }

    /// Where a page's form is sent: to the link itself, with the visitor's query.
    pub fn form_action(&self, id: &LinkId) -> String {
        let short_url = self.config.site.short_url(id);
        if self.address.query.is_empty() { short_url } else { format!("{short_url}?{}", self.address.query) }
    }

    /// Logs the visit, and gives its answer.
    pub fn count(
        &self,
        id: &LinkId,
        target: Target,
        Decision { outcome, variant, answer }: Decision,
    ) -> Result<Response, Notice> {
        if !self.is_probe() {
            self.state.clicks.count(
                Served { id, target, outcome, variant },
                self.peer,
                &self.headers,
                self.now,
            );
        }
        answer
    }
}

/// What a visitor to a link gets.
pub struct Decision<'a> {
    pub outcome: VisitOutcome,
    pub variant: Option<&'a str>,
    pub answer: Result<Response, Notice>,
}

impl Decision<'_> {
    pub fn redirect(outcome: VisitOutcome, response: Response) -> Self {
        Self { outcome, variant: None, answer: Ok(response) }
    }

    pub fn notice(outcome: VisitOutcome, notice: Notice) -> Self {
        Self { outcome, variant: None, answer: Err(notice) }
    }
}

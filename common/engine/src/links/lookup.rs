//! From text that names a link to that link. Reads accept what a visit accepts. Changes do not come this way.

use linkmill_model::{Domain, Link, LinkId, Problem, ShortUrl, VisitedText};
use linkmill_store::repo::spellings;
use linkmill_store::{Error, Result, keys};
use percent_encoding::percent_decode_str;

use super::{LinkName, Links};
use crate::caller::Caller;

impl Links<'_> {
    pub(crate) async fn find(self, caller: &Caller, name: &LinkName) -> Result<(LinkId, Link)> {
        let as_named = async {
            let id = self.id_of(name)?;
            self.find_by_id(caller, &id).await.map(|link| (id, link))
        };
        let refusal = match as_named.await {
            Err(refusal @ Error::Refused(_)) => refusal,
            found => return found,
        };
        let host = name.domain.as_deref().filter(|host| !host.is_empty());
        let meant = match host {
            Some(_) => self.meant_by_url(ShortUrl { host, path: &name.key, query: "" }).await?,
            None => self.meant_by(&name.key).await?,
        };
        let id = meant.ok_or(refusal)?;
        self.find_by_id(caller, &id).await.map(|link| (id, link))
    }

    pub(crate) async fn find_by_id(self, caller: &Caller, id: &LinkId) -> Result<Link> {
        let link = self.0.db.get(&keys::link(id)).await?;
        Ok(link
            .filter(|link| link.belongs_to(&caller.workspace))
            .ok_or_else(|| Problem::not_found("link"))?)
    }

    /// The link, of any workspace, that a visit to this key or short URL would find.
    pub(super) async fn meant_by(self, text: &str) -> Result<Option<LinkId>> {
        let url = self.0.config.peek().parse_short_url(text);
        self.meant_by_url(url).await
    }

    async fn meant_by_url(self, url: ShortUrl<'_>) -> Result<Option<LinkId>> {
        let config = self.0.config.peek().clone();
        // A visit with any host reaches the default domain, but here another host names another service's link.
        let is_ours =
            |host: &str| config.is_own_host(host) || config.is_own_host(host.trim_start_matches("www."));
        if !url.host.is_none_or(is_ours) {
            return Ok(None);
        }
        let domain = config.domain_serving(|| url.host).map_or(Domain::DEFAULT, |entry| entry.name.clone());
        let text = percent_decode_str(url.path).decode_utf8_lossy();
        Ok(spellings::meant_by(&self.0.db, &domain, VisitedText::new(&text)).await?.map(|meant| meant.id))
    }
}

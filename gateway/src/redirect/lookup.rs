//! Finding a visit's link: by its exact key, or else by the key that was meant.

use std::time::Duration;

use linkmill_backend::Rate;
use linkmill_model::{Domain, Key, LinkId, VisitedText};
use linkmill_store::{Error, Result};
use percent_encoding::percent_decode_str;

use super::cache::READ_TIMEOUT;
use super::mangled_urls::Remembered;
use super::notice::Notice;
use super::state::Redirects;
use super::target::Target;
use super::visit::Visit;
use crate::visitor::limited_network_of;

const UNKNOWN_KEYS: Rate = Rate { interval: Duration::from_millis(50), burst: 1000 };

type Found = (LinkId, Target);

pub async fn find(visit: &Visit<'_>) -> Result<Found, Notice> {
    let Redirects { engine, links, mangled_urls, limiter, .. } = visit.state;
    let domain = visit.address.stored_domain();
    let exact = Key::from_path(&visit.address.path).map(|key| LinkId { domain: domain.clone(), key });
    let cached = |id: &LinkId| Some((id.clone(), links.cached(id)?)).inspect(|_| _ = links.hits.inc());
    if let Some(found) = exact.as_ref().and_then(cached) {
        return Ok(found);
    }
    let text = percent_decode_str(&visit.address.path).decode_utf8_lossy();
    let text = VisitedText::new(&text);
    let remembered = mangled_urls.remembered(engine, &domain, text);
    if let Some(Remembered { id, is_fresh: true }) = &remembered
        && let Some(found) = cached(id)
    {
        return Ok(found);
    }

    let guesses = limited_network_of(visit.client)
        .map(|network| limiter.bucket("unknown keys", &network, UNKNOWN_KEYS));
    if let Some(bucket) = &guesses {
        limiter.check_failures(bucket).map_err(Notice::TooMany)?;
    }
    match in_store(visit.state, exact, &domain, text).await {
        Ok(Some(found)) => Ok(found),
        Ok(None) => {
            if let Some(bucket) = &guesses {
                limiter.count_failure(bucket).await.map_err(Notice::TooMany)?;
            }
            Err(Notice::NotFound)
        }
        // While the store is down, no key that fits better can be made.
        Err(error) => remembered.and_then(|old| cached(&old.id)).ok_or_else(|| error.into()),
    }
}

async fn in_store(
    state: &Redirects,
    exact: Option<LinkId>,
    domain: &Domain,
    text: VisitedText<'_>,
) -> Result<Option<Found>> {
    if let Some(id) = exact
        && let Some(target) = state.links.load(&id).await?
    {
        return Ok(Some((id, target)));
    }
    let meant = tokio::time::timeout(READ_TIMEOUT, state.mangled_urls.ask_store(&state.engine, domain, text));
    let Some(id) = meant.await.map_err(Error::unavailable)?? else { return Ok(None) };
    let target = match state.links.cached(&id) {
        None => state.links.load(&id).await?,
        cached => cached,
    };
    Ok(target.map(|target| (id, target)))
}

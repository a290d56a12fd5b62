//! What a request's headers say of who has sent it.

use std::sync::Arc;

use http::header::USER_AGENT;
use http::{HeaderMap, HeaderName};
use linkmill_model::clicks::Agent;
use quick_cache::sync::Cache;

use super::bots::is_bot;
use super::names::describe;

const AGENT_BYTES: usize = 512;
const AGENTS_KEPT: usize = 20_000;

const PURPOSE_HEADERS: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

pub fn user_agent(headers: &HeaderMap) -> &[u8] {
    let agent = headers.get(USER_AGENT).map_or(&[][..], |value| value.as_bytes());
    &agent[..agent.len().min(AGENT_BYTES)]
}

/// Whether the browser says that nobody has asked for the page yet.
pub fn is_prefetch(headers: &HeaderMap) -> bool {
    // The values are "prefetch", "prerender" and "preview". Testing every header's value for that start
    // costs less than looking up four names.
    headers.iter().any(|(name, value)| value.as_bytes().starts_with(b"pre") && PURPOSE_HEADERS.contains(name))
}

pub struct AgentCache(Cache<Vec<u8>, Option<Arc<Agent>>>);

impl Default for AgentCache {
    fn default() -> Self {
        Self(Cache::new(AGENTS_KEPT))
    }
}

impl AgentCache {
    pub fn has(&self, user_agent: &[u8]) -> bool {
        self.0.contains_key(user_agent)
    }

    /// `None` for a bot.
    pub fn person(&self, user_agent: &[u8]) -> Option<Arc<Agent>> {
        self.0.get(user_agent).unwrap_or_else(|| {
            let text = String::from_utf8_lossy(user_agent);
            let person = (!is_bot(&text)).then(|| Arc::new(describe(&text)));
            self.0.insert(user_agent.to_vec(), person.clone());
            person
        })
    }
}

/// A user agent that stands for all people, or all bots, when there is no time to name each.
pub fn stand_in_for(agent: &[u8]) -> &'static [u8] {
    if is_bot(&String::from_utf8_lossy(agent)) { b"" } else { b"Mozilla/5.0 (like Gecko)" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_is_a_person_or_a_bot_as_its_agent_is() {
        let is_person = |agent: &str| AgentCache::default().person(stand_in_for(agent.as_bytes())).is_some();
        assert_eq!(["Mozilla/5.0 (iPhone) Mobile/15E148", "curl/8.0"].map(is_person), [true, false]);
    }
}

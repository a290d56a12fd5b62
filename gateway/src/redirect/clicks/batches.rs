//! From a second's visits to the queue's messages. Addresses and raw user agents end here.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use linkmill_model::Interner;
use linkmill_model::clicks::{Agent, ClickKind};
use linkmill_model::tally::OTHER;
use linkmill_model::visits::{Visit, Visits};

use super::agents::AgentCache;
use super::buffer::{Hits, Texts};
use crate::settings::GatewaySettings;

/// Distinct referrers in a second. Any more count as [`OTHER`].
const MAX_REFERRERS: usize = 1000;
const MAX_HOST_BYTES: usize = 100;
/// The index of the empty variant, agent and referrer.
const NOTHING: u32 = 0;

/// The meaning of each text, at the index of its number.
fn translate<T: Clone + Default>(texts: &Texts, mut meaning: impl FnMut(&[u8]) -> T) -> Vec<T> {
    let mut meanings = vec![T::default(); texts.numbers.len()];
    texts.numbers.iter().for_each(|(text, &number)| meanings[number as usize] = meaning(text));
    meanings
}

fn host_of_referrer(origin: &[u8]) -> CompactString {
    if origin.is_empty() {
        return CompactString::default();
    }
    let url = str::from_utf8(origin).ok().and_then(|origin| url::Url::parse(origin).ok());
    // A referrer that is an address could be the visitor's own.
    let host = url.as_ref().and_then(url::Url::domain).filter(|host| host.len() <= MAX_HOST_BYTES);
    host.map_or(OTHER.into(), |host| {
        CompactString::new(host.strip_prefix("www.").unwrap_or(host)).to_ascii_lowercase()
    })
}

/// Names each visit's agent, referrer and country.
pub fn name(shards: &[Hits], known_agents: &AgentCache, settings: &GatewaySettings) -> Visits {
    let (mut memberships, mut variants, mut agents, mut referrers) =
        <(Interner<_>, Interner<_>, Interner<_>, Interner<_>)>::default();
    variants.index(CompactString::default());
    agents.index(Agent::default());
    referrers.index(CompactString::default());
    let other_referrer = referrers.index(OTHER.into());
    let mut memberships_by_address = HashMap::default();
    let mut entries = Vec::with_capacity(shards.iter().map(|shard| shard.hits.len()).sum());

    for shard in shards {
        let sides = translate(&shard.variants, |text| variants.index(CompactString::from_utf8_lossy(text)));
        let people =
            translate(&shard.agents, |text| Some(agents.index((*known_agents.person(text)?).clone())));
        let hosts = translate(&shard.referrers, |text| {
            referrers.index_within(MAX_REFERRERS, host_of_referrer(text), || OTHER.into())
        });
        for hit in &shard.hits {
            let new_membership = || memberships.index((*hit.membership).clone());
            let bot = Visit {
                serial: hit.serial,
                millis: hit.at.millis(),
                kind: ClickKind::Bot,
                outcome: hit.outcome,
                membership: *memberships_by_address
                    .entry(Arc::as_ptr(&hit.membership))
                    .or_insert_with(new_membership),
                variant: hit.variant.map_or(NOTHING, |number| sides[number as usize]),
                agent: NOTHING,
                referrer: NOTHING,
                country: None,
            };
            entries.push(match hit.agent.and_then(|number| people[number as usize]) {
                None => bot,
                Some(agent) => Visit {
                    kind: if hit.has_imported_clicks {
                        ClickKind::PersonOnImportedLink
                    } else {
                        ClickKind::Person
                    },
                    agent,
                    referrer: hit.referrer.map_or(other_referrer, |number| hosts[usize::from(number)]),
                    country: settings.country(hit.country_source),
                    ..bot
                },
            });
        }
    }
    Visits {
        start: Default::default(),
        memberships: memberships.values,
        variants: variants.values,
        agents: agents.values,
        referrers: referrers.values,
        entries,
        links: shards.iter().map(|shard| shard.links.as_str()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_referrer_is_kept_as_its_host_name_only() {
        let host = |origin: &str| host_of_referrer(origin.as_bytes());
        assert_eq!(host("https://ann:secret@WWW.Example.com:8443"), "example.com");
        assert_eq!(host("android-app://com.google.android.gm"), "com.google.android.gm");
        assert_eq!([host(""), host("http://198.51.100.7"), host("<script>")], ["", OTHER, OTHER]);
    }
}

//! From a second's visits to the queue's messages. Addresses and raw user agents end here.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use linkmill_model::clicks::{Agent, Click, ClickBatch, ClickKind, Clicks};
use linkmill_model::tally::OTHER;
use linkmill_model::{Clock, Membership, Time};
use linkmill_store::PackedClicks;

use super::agents::AgentCache;
use super::buffer::{Hits, Texts};
use crate::settings::GatewaySettings;

/// Distinct agents, and distinct referrers, in a second. Any more count as [`OTHER`].
const MAX_NAMES: usize = 1000;
const MAX_HOST_BYTES: usize = 100;
/// Well within what a store takes as one value, which a batch may become.
const BATCH_ENTRIES: usize = 12_000;
const BATCH_BYTES: usize = 128 << 10;

/// Gives each distinct value an index.
struct Interner<T> {
    values: Vec<T>,
    indexes: HashMap<T, usize>,
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn new(first: impl IntoIterator<Item = T>) -> Self {
        let values: Vec<T> = first.into_iter().collect();
        Self { indexes: values.iter().cloned().zip(0..).collect(), values }
    }

    /// `None` if the value is new and there are `most` values already.
    fn index(&mut self, value: T, most: usize) -> Option<usize> {
        match self.indexes.entry(value) {
            Entry::Occupied(known) => Some(*known.get()),
            Entry::Vacant(new) => (self.values.len() < most).then(|| {
                self.values.push(new.key().clone());
                *new.insert(self.values.len() - 1)
            }),
        }
    }
}

/// The first two indexes of the agents, and of the referrers.
const NOTHING: u16 = 0;
const TOO_MANY: u16 = 1;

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

/// Names each visit's agent, referrer and country, and merges the visits that are then alike.
pub fn summarize(shards: &[Hits], known_agents: &AgentCache, settings: &GatewaySettings) -> Clicks {
    let start = shards.iter().flat_map(|shard| &shard.hits).map(|hit| hit.at.seconds()).min().unwrap_or(0);
    let mut agents = Interner::new([
        Agent::default(),
        Agent { browser: OTHER.into(), os: OTHER.into(), ..Agent::default() },
    ]);
    let mut referrers = Interner::new([CompactString::default(), OTHER.into()]);
    let mut groups = Interner::<Membership>::new([]);
    let mut groups_by_address = HashMap::default();
    let mut entries = Vec::with_capacity(shards.iter().map(|shard| shard.hits.len()).sum());

    for shard in shards {
        let index = |found: Option<usize>| found.map_or(TOO_MANY, |index| index as u16);
        let people = translate(&shard.agents, |text| {
            Some(index(agents.index((*known_agents.person(text)?).clone(), MAX_NAMES)))
        });
        let hosts =
            translate(&shard.referrers, |text| index(referrers.index(host_of_referrer(text), MAX_NAMES)));
        for hit in &shard.hits {
            let new_group = || groups.index((*hit.membership).clone(), usize::MAX).unwrap_or(0) as u32;
            let bot = Click {
                serial: hit.serial,
                second: (hit.at.seconds() - start) as u32,
                kind: ClickKind::Bot,
                group: *groups_by_address.entry(Arc::as_ptr(&hit.membership)).or_insert_with(new_group),
                agent: NOTHING,
                referrer: NOTHING,
                country: None,
                count: 1,
            };
            entries.push(match hit.agent.and_then(|number| people[number as usize]) {
                None => bot,
                Some(agent) => Click {
                    kind: if hit.has_imported_clicks {
                        ClickKind::PersonOnImportedLink
                    } else {
                        ClickKind::Person
                    },
                    agent,
                    referrer: hit.referrer.map_or(TOO_MANY, |number| hosts[usize::from(number)]),
                    country: settings.country(hit.country_source),
                    ..bot
                },
            });
        }
    }

    entries.sort_unstable();
    entries.dedup_by(|next, kept| {
        let is_alike = Click { count: kept.count, ..*next } == *kept;
        kept.count += u32::from(is_alike);
        is_alike
    });
    Clicks {
        start: Time::from_seconds(start),
        groups: groups.values,
        agents: agents.values,
        referrers: referrers.values,
        entries,
    }
}

pub fn pack(all: &Clicks, clock: &Clock) -> Vec<PackedClicks> {
    let mut packed = Vec::new();
    all.entries.chunks(BATCH_ENTRIES).for_each(|entries| pack_within_size(all, entries, clock, &mut packed));
    packed
}

fn pack_within_size(all: &Clicks, entries: &[Click], clock: &Clock, packed: &mut Vec<PackedClicks>) {
    let batch = PackedClicks::new(&ClickBatch::new(all.subset(entries), clock));
    if batch.size() <= BATCH_BYTES {
        return packed.push(batch);
    }
    entries.chunks(entries.len().div_ceil(2)).for_each(|half| pack_within_size(all, half, clock, packed));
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

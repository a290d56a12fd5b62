//! Where visits wait, for a second, to be counted.

use std::sync::Arc;

use foldhash::HashMap;
use http::HeaderMap;
use http::header::REFERER;
use linkmill_model::visits::{LinkLine, VisitOutcome};
use linkmill_model::{LinkId, Membership, Serial, Time};
use parking_lot::Mutex;

use super::agents::{AgentCache, is_prefetch, stand_in_for, user_agent};
use crate::redirect::target::Target;
use crate::visitor::CountrySource;

/// There is a shard for each core, and this is about two seconds of all that a core can answer.
const LEAST_SHARD_BYTES: usize = 16 << 20;
/// A new user agent takes far longer to name than a visit takes. So only this many are named in a second, and any
/// more are only told apart as people and bots.
const NEW_AGENTS: usize = 5000;
const MAX_REFERRERS: usize = 5000;
/// A scheme, the longest host that is kept, and a port.
const REFERRER_BYTES: usize = 128;

pub struct ClickBuffer {
    shards: Vec<Mutex<Hits>>,
    shard_bytes: usize,
}

/// Visits. Each user agent and referrer is kept once, and is parsed only later.
#[derive(Default)]
pub struct Hits {
    pub hits: Vec<Hit>,
    /// A [`LinkLine`] for each.
    pub links: String,
    pub variants: Texts,
    pub agents: Texts,
    pub referrers: Texts,
}

/// What a visitor asked for, and got.
pub struct Served<'a> {
    pub id: &'a LinkId,
    pub target: Target,
    pub outcome: VisitOutcome,
    pub variant: Option<&'a str>,
}

pub struct Hit {
    pub membership: Arc<Membership>,
    pub serial: Serial,
    pub at: Time,
    pub has_imported_clicks: bool,
    pub outcome: VisitOutcome,
    pub variant: Option<u32>,
    /// `None` for a prefetch.
    pub agent: Option<u32>,
    /// `None` if there were too many others.
    pub referrer: Option<u16>,
    pub country_source: CountrySource,
}

/// Numbers texts from 0, in the order in which they first come.
#[derive(Default)]
pub struct Texts {
    pub numbers: HashMap<Box<[u8]>, u32>,
    bytes: usize,
}

impl Texts {
    fn number(&mut self, text: &[u8], has_room: bool) -> Option<u32> {
        if let Some(&number) = self.numbers.get(text) {
            return Some(number);
        }
        let number = has_room.then_some(self.numbers.len() as u32)?;
        self.bytes += text.len() + 48;
        self.numbers.insert(text.into(), number);
        Some(number)
    }
}

impl ClickBuffer {
    pub fn new(bytes: usize, cores: usize) -> Self {
        let shards: Vec<_> = (0..cores).map(|_| Mutex::default()).collect();
        Self { shard_bytes: LEAST_SHARD_BYTES.max(bytes / shards.len()), shards }
    }

    pub fn count(&self) -> u64 {
        self.shards.iter().map(|shard| shard.lock().hits.len() as u64).sum()
    }

    /// False if the buffer is full. The visits of one connection go to one shard.
    pub fn add(
        &self,
        connection: usize,
        Served { id, target, outcome, variant }: Served,
        headers: &HeaderMap,
        known_agents: &AgentCache,
        country_source: CountrySource,
        at: Time,
    ) -> bool {
        let agent = (!is_prefetch(headers)).then(|| user_agent(headers));
        let referrer = referring_origin(headers);
        let mut shard = self.shards[connection % self.shards.len()].lock();
        let Hits { hits, links, variants, agents, referrers } = &mut *shard;
        if hits.len() * size_of::<Hit>() + links.len() >= self.shard_bytes {
            return false;
        }
        let agent = agent.and_then(|agent| {
            let has_room = agents.numbers.len() < NEW_AGENTS / self.shards.len()
                || (agents.bytes < self.shard_bytes / 4 && known_agents.has(agent));
            agents.number(agent, has_room).or_else(|| agents.number(stand_in_for(agent), true))
        });
        let has_room = referrers.numbers.len() < MAX_REFERRERS || referrer.is_empty();
        LinkLine::write(links, id);
        hits.push(Hit {
            outcome,
            variant: variant.and_then(|name| variants.number(name.as_bytes(), true)),
            membership: target.membership,
            serial: target.serial,
            at,
            has_imported_clicks: target.has_imported_clicks,
            agent,
            referrer: referrers.number(referrer, has_room).map(|number| number as u16),
            country_source,
        });
        true
    }

    pub fn take(&self) -> Vec<Hits> {
        let take = |shard: &Mutex<Hits>| {
            let mut shard = shard.lock();
            let fresh = Hits { hits: Vec::with_capacity(shard.hits.len() * 5 / 4), ..Hits::default() };
            std::mem::replace(&mut *shard, fresh)
        };
        self.shards.iter().map(take).filter(|taken| !taken.hits.is_empty()).collect()
    }
}

/// A referrer up to the end of its host. The rest can be personal, and is never kept.
fn referring_origin(headers: &HeaderMap) -> &[u8] {
    let referrer = headers.get(REFERER).map_or(&[][..], |value| value.as_bytes());
    let referrer = &referrer[..referrer.len().min(REFERRER_BYTES)];
    let mut slashes = referrer.iter().enumerate().filter(|(_, byte)| matches!(byte, b'/' | b'?' | b'#'));
    slashes.nth(2).map_or(referrer, |(end, _)| &referrer[..end])
}

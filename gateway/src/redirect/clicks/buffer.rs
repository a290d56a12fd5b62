//! Where visits wait, for a second, to be counted.

use std::sync::Arc;

use foldhash::HashMap;
use http::HeaderMap;
use http::header::REFERER;
use linkmill_model::visits::{LinkLine, VisitOutcome};
use linkmill_model::{LinkId, Membership, Serial, Time};
use parking_lot::Mutex;

use super::agents::{is_prefetch, user_agent};
use crate::redirect::target::Target;
use crate::visitor::CountrySource;

/// There is a shard for each core, and this is many seconds of all that a core can answer.
const MAX_HITS: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 48 << 20;
const MAX_REFERRERS: usize = 5000;
/// A scheme, the longest host that is kept, and a port.
const REFERRER_BYTES: usize = 128;

pub struct ClickBuffer(Vec<Mutex<Hits>>);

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

impl Default for ClickBuffer {
    fn default() -> Self {
        Self((0..linkmill_engine::cores()).map(|_| Mutex::default()).collect())
    }
}

impl ClickBuffer {
    /// False if the buffer is full. The visits of one connection go to one shard.
    pub fn add(
        &self,
        connection: usize,
        Served { id, target, outcome, variant }: Served,
        headers: &HeaderMap,
        country_source: CountrySource,
        at: Time,
    ) -> bool {
        let agent = (!is_prefetch(headers)).then(|| user_agent(headers));
        let referrer = referring_origin(headers);
        let mut shard = self.0[connection % self.0.len()].lock();
        let Hits { hits, links, variants, agents, referrers } = &mut *shard;
        if hits.len() >= MAX_HITS || agents.bytes + links.len() >= MAX_TEXT_BYTES {
            return false;
        }
        let has_room = referrers.numbers.len() < MAX_REFERRERS || referrer.is_empty();
        LinkLine::write(links, id);
        hits.push(Hit {
            outcome,
            variant: variant.and_then(|name| variants.number(name.as_bytes(), true)),
            membership: target.membership,
            serial: target.serial,
            at,
            has_imported_clicks: target.has_imported_clicks,
            agent: agent.and_then(|agent| agents.number(agent, true)),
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
        self.0.iter().map(take).filter(|taken| !taken.hits.is_empty()).collect()
    }
}

/// A referrer up to the end of its host. The rest can be personal, and is never kept.
fn referring_origin(headers: &HeaderMap) -> &[u8] {
    let referrer = headers.get(REFERER).map_or(&[][..], |value| value.as_bytes());
    let referrer = &referrer[..referrer.len().min(REFERRER_BYTES)];
    let mut slashes = referrer.iter().enumerate().filter(|(_, byte)| matches!(byte, b'/' | b'?' | b'#'));
    slashes.nth(2).map_or(referrer, |(end, _)| &referrer[..end])
}

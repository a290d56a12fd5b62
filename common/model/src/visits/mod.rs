//! Single visits, as the queue carries them and the click log keeps them. They hold no ref, no address and
//! no raw user agent, so erasing a recipient leaves them as they are.

mod batch;
mod builder;
mod log;
mod outcome;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

pub use self::batch::VisitBatch;
pub use self::builder::VisitsBuilder;
pub use self::log::{Epoch, FeedCursor, LogHead, Position, Segment};
pub use self::outcome::VisitOutcome;
use crate::clicks::{Agent, Click, ClickKind, Clicks, Country, Picker};
use crate::{Domain, Key, LinkId, Membership, Serial, Time};

/// The indexes point into its [`Visits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub serial: Serial,
    /// From [`Visits::start`].
    pub millis: i64,
    pub kind: ClickKind,
    pub outcome: VisitOutcome,
    pub membership: u32,
    pub variant: u32,
    pub agent: u32,
    pub referrer: u32,
    pub country: Option<Country>,
}

/// Visits, with each name that they use given once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visits {
    pub start: Time,
    pub memberships: Vec<Membership>,
    /// Empty for a visit that no named rule or side has served.
    pub variants: Vec<CompactString>,
    pub agents: Vec<Agent>,
    /// Hosts; empty for a visit without a referrer.
    pub referrers: Vec<CompactString>,
    pub entries: Vec<Visit>,
    /// A line for each entry, as [`LinkLine`] reads it. As one text, it costs those who only count next to nothing.
    pub links: String,
}

/// The key that was visited, and after a space its domain if that is not the default one. No key holds a space.
/// It is empty for a click that format 1 had queued.
#[derive(Clone, Copy)]
pub struct LinkLine<'a>(&'a str);

impl LinkLine<'_> {
    pub fn write(text: &mut String, link: &LinkId) {
        text.push_str(link.key.as_str());
        if !link.domain.is_default() {
            text.extend([" ", link.domain.as_str()]);
        }
        text.push('\n');
    }

    pub fn link(self) -> Option<LinkId> {
        let (key, domain) = self.0.split_once(' ').unwrap_or((self.0, ""));
        (!key.is_empty())
            .then(|| LinkId { domain: Domain::as_stored(domain), key: Key::generated(key.into()) })
    }
}

impl Visit {
    /// Whether it adds to `clicks`.
    pub fn is_click(&self) -> bool {
        self.outcome == VisitOutcome::Redirected && self.kind != ClickKind::Bot
    }
}

impl Visits {
    pub fn iter(&self) -> impl Iterator<Item = (&Visit, LinkLine<'_>)> {
        self.entries.iter().zip(self.links.split_terminator('\n').map(LinkLine))
    }

    pub fn time_of(&self, visit: &Visit) -> Time {
        Time::from_millis(self.start.millis().saturating_add(visit.millis))
    }

    pub fn membership_of(&self, visit: &Visit) -> &Membership {
        &self.memberships[visit.membership as usize]
    }

    /// Whether every index is in range, as the other methods assume.
    pub fn is_well_formed(&self) -> bool {
        self.entries.iter().all(|visit| {
            (visit.membership as usize) < self.memberships.len()
                && (visit.variant as usize) < self.variants.len()
                && (visit.agent as usize) < self.agents.len()
                && (visit.referrer as usize) < self.referrers.len()
        })
    }

    /// Those of these visits that are counted, in their order. They must be 65,536 at most.
    pub fn as_clicks<'a>(&self, visits: impl Iterator<Item = &'a Visit> + Clone) -> Clicks {
        let counted = visits.filter(|visit| visit.outcome.is_counted());
        let start = counted.clone().map(|visit| self.time_of(visit).seconds()).min().unwrap_or(0);
        let (mut agents, mut referrers) = (Picker::new(&self.agents), Picker::new(&self.referrers));
        let click = |visit: &Visit| Click {
            serial: visit.serial,
            second: (self.time_of(visit).seconds() - start) as u32,
            kind: visit.kind,
            group: 0,
            agent: agents.pick(visit.agent as usize) as u16,
            referrer: referrers.pick(visit.referrer as usize) as u16,
            country: visit.country,
            count: 1,
        };
        let entries = counted.map(click).collect();
        let (agents, referrers) = (agents.picked, referrers.picked);
        Clicks { start: Time::from_seconds(start), groups: Vec::new(), agents, referrers, entries }
    }
}

/// Its clicks one by one, without the keys that it never had.
impl From<(&Clicks, &[Click])> for Visits {
    fn from((clicks, entries): (&Clicks, &[Click])) -> Self {
        let visits = |click: &Click| {
            let visit = Visit {
                serial: click.serial,
                millis: i64::from(click.second) * 1000,
                kind: click.kind,
                outcome: VisitOutcome::Redirected,
                membership: click.group,
                variant: 0,
                agent: click.agent.into(),
                referrer: click.referrer.into(),
                country: click.country,
            };
            std::iter::repeat_n(visit, click.count as usize)
        };
        let entries: Vec<_> = entries.iter().flat_map(visits).collect();
        let first_of_its_name = |group: &crate::LinkGroup| Membership { group: group.clone(), generation: 0 };
        Self {
            start: clicks.start,
            memberships: clicks.groups.iter().map(first_of_its_name).collect(),
            variants: vec![CompactString::default()],
            agents: clicks.agents.clone(),
            referrers: clicks.referrers.clone(),
            links: "\n".repeat(entries.len()),
            entries,
        }
    }
}

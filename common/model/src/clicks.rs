//! Clicks on their way from a gateway to the counts. They hold no address and no raw user agent.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Scope, Serial, Time};

/// An ISO 3166 code in upper case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Country([u8; 2]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Device {
    #[default]
    Unknown,
    Mobile,
    Tablet,
    Desktop,
}

/// What a user agent says about a visitor. Names are empty where it says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Agent {
    pub device: Device,
    pub browser: CompactString,
    pub os: CompactString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ClickKind {
    Bot,
    Person,
    /// A person, on a link that was imported with clicks and so counts as clicked already.
    PersonAgain,
}

/// Clicks that are alike in every way. The indexes point into their [`Clicks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Click {
    pub serial: Serial,
    /// Seconds after [`Clicks::start`].
    pub second: u32,
    pub kind: ClickKind,
    pub scope: u32,
    pub agent: u16,
    pub referrer: u16,
    pub country: Option<Country>,
    pub count: u32,
}

/// Clicks sorted by link, with each name that they use given once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clicks {
    pub start: Time,
    pub scopes: Vec<Scope>,
    pub agents: Vec<Agent>,
    /// Hosts; empty for a visit without a referrer.
    pub referrers: Vec<CompactString>,
    pub entries: Vec<Click>,
}

/// The queue's message. It never changes, so its id tells a replay from new clicks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClickBatch {
    pub id: Uuid,
    pub clicks: Clicks,
}

impl Country {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let letters: [u8; 2] = text.try_into().ok()?;
        letters
            .iter()
            .all(u8::is_ascii_alphabetic)
            .then(|| Self(letters.map(|letter| letter.to_ascii_uppercase())))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or("")
    }
}

impl Device {
    pub fn name(self) -> &'static str {
        ["", "mobile", "tablet", "desktop"][self as usize]
    }
}

impl ClickBatch {
    pub fn new(clicks: Clicks) -> Self {
        Self { id: Uuid::now_v7(), clicks }
    }
}

/// Copies the entries of a table that are asked for, and gives their new indexes.
struct Picker<'a, T> {
    from: &'a [T],
    places: foldhash::HashMap<usize, usize>,
    picked: Vec<T>,
}

impl<'a, T: Clone> Picker<'a, T> {
    fn new(from: &'a [T]) -> Self {
        Self { from, places: Default::default(), picked: Vec::new() }
    }

    fn pick(&mut self, index: usize) -> usize {
        *self.places.entry(index).or_insert_with(|| {
            self.picked.push(self.from[index].clone());
            self.picked.len() - 1
        })
    }
}

impl Clicks {
    pub fn time_of(&self, click: &Click) -> Time {
        Time::from_seconds(self.start.seconds() + i64::from(click.second))
    }

    /// Whether the entries are in order and every index is in range, as the other methods assume.
    pub fn is_sound(&self) -> bool {
        self.entries.is_sorted_by_key(|click| click.serial)
            && self.entries.iter().all(|click| {
                (click.scope as usize) < self.scopes.len()
                    && usize::from(click.agent) < self.agents.len()
                    && usize::from(click.referrer) < self.referrers.len()
            })
    }

    /// Some of the entries, with only the names that those use.
    pub fn subset(&self, entries: &[Click]) -> Self {
        let mut scopes = Picker::new(&self.scopes);
        let mut agents = Picker::new(&self.agents);
        let mut referrers = Picker::new(&self.referrers);
        let renumber = |click: &Click| Click {
            scope: scopes.pick(click.scope as usize) as u32,
            agent: agents.pick(click.agent.into()) as u16,
            referrer: referrers.pick(click.referrer.into()) as u16,
            ..*click
        };
        let entries = entries.iter().map(renumber).collect();
        Self {
            start: self.start,
            scopes: scopes.picked,
            agents: agents.picked,
            referrers: referrers.picked,
            entries,
        }
    }

    pub fn of_link(&self, serial: Serial) -> &[Click] {
        let rest = &self.entries[self.entries.partition_point(|click| click.serial < serial)..];
        &rest[..rest.partition_point(|click| click.serial == serial)]
    }
}

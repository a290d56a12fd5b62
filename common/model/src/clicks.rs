//! Clicks in the form in which they are counted. They hold no address and no raw user agent.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{LinkGroup, Serial, Time};

/// An ISO 3166 code in upper case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Country([u8; 2]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Device {
    #[default]
    #[strum(serialize = "")]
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
    PersonOnImportedLink,
}

/// Clicks that are alike in every way. The indexes point into their [`Clicks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Click {
    pub serial: Serial,
    /// Seconds after [`Clicks::start`].
    pub second: u32,
    pub kind: ClickKind,
    pub group: u32,
    pub agent: u16,
    pub referrer: u16,
    pub country: Option<Country>,
    pub count: u32,
}

/// Clicks sorted by link, with each name that they use given once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clicks {
    pub start: Time,
    /// Only a batch of format 1 needs them.
    pub groups: Vec<LinkGroup>,
    pub agents: Vec<Agent>,
    /// Hosts; empty for a visit without a referrer.
    pub referrers: Vec<CompactString>,
    pub entries: Vec<Click>,
}

/// The queue's message of format 1, which an upgraded queue can still hold.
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
    /// Empty if it is not known.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Copies the names that a subset uses, and gives each its index in the copy.
pub(crate) struct Picker<'a, T> {
    from: &'a [T],
    new_indexes: foldhash::HashMap<usize, usize>,
    pub picked: Vec<T>,
}

impl<'a, T: Clone> Picker<'a, T> {
    pub fn new(from: &'a [T]) -> Self {
        Self { from, new_indexes: Default::default(), picked: Vec::new() }
    }

    pub fn pick(&mut self, index: usize) -> usize {
        *self.new_indexes.entry(index).or_insert_with(|| {
            self.picked.push(self.from[index].clone());
            self.picked.len() - 1
        })
    }
}

impl Clicks {
    /// People's and bots' together.
    pub fn count(&self) -> u64 {
        self.entries.iter().map(|click| u64::from(click.count)).sum()
    }

    pub fn time_of(&self, click: &Click) -> Time {
        Time::from_seconds(self.start.seconds() + i64::from(click.second))
    }

    /// Whether the entries are in order and every index is in range, as the other methods assume.
    pub fn is_well_formed(&self) -> bool {
        self.entries.is_sorted_by_key(|click| click.serial)
            && self.entries.iter().all(|click| {
                usize::from(click.agent) < self.agents.len()
                    && usize::from(click.referrer) < self.referrers.len()
            })
    }

    /// Sorts the entries, and joins those that are alike.
    pub fn sorted(mut self) -> Self {
        self.entries.sort_unstable();
        self.entries.dedup_by(|next, kept| {
            let is_alike = Click { count: kept.count, ..*next } == *kept;
            kept.count += u32::from(is_alike);
            is_alike
        });
        self
    }

    pub fn of_link(&self, serial: Serial) -> &[Click] {
        let rest = &self.entries[self.entries.partition_point(|click| click.serial < serial)..];
        &rest[..rest.partition_point(|click| click.serial == serial)]
    }
}

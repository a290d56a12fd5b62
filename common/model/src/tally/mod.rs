//! Counted clicks. A link, a campaign and a workspace each have the same kind of tally.

mod breakdown;
mod records;
mod report;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use breakdown::{Breakdown, OTHER};
pub use records::{Block, Run, Tally};
pub use report::StatsRange;

use crate::Time;
use crate::clicks::{Click, ClickKind, Clicks, Country};

/// Every time zone's hours and days begin on a quarter of an hour.
const QUARTER_SECONDS: i64 = 900;

/// Numbers of clicks. The breakdowns count people only.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub clicks: u64,
    pub bot_clicks: u64,
    pub countries: Breakdown,
    pub referrers: Breakdown,
    pub devices: Breakdown,
    pub browsers: Breakdown,
    pub systems: Breakdown,
}

/// The clicks of a quarter of an hour. Format 1 has joined those that were 60 days old into days.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    /// Its start; for a day, noon UTC, which has that date in nearly every time zone.
    pub at: Time,
    pub figures: Figures,
}

/// Periods in order of time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Periods(pub Vec<Period>);

/// A link's clicks over all time, without breakdowns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub clicks: u64,
    pub bot_clicks: u64,
    /// The first and the last click of a person.
    pub span: Option<(Time, Time)>,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.clicks = self.clicks.saturating_add(other.clicks);
        self.bot_clicks += other.bot_clicks;
        let spans = self.span.into_iter().chain(other.span);
        self.span = spans.reduce(|(first, last), (other_first, other_last)| {
            (first.min(other_first), last.max(other_last))
        });
    }

    pub fn of(kind: ClickKind, count: u64, at: Time) -> Self {
        match kind {
            ClickKind::Bot => Self { bot_clicks: count, ..Self::default() },
            _ => Self { clicks: count, bot_clicks: 0, span: Some((at, at)) },
        }
    }

    pub fn add_click(&mut self, clicks: &Clicks, click: &Click) {
        self.add(Self::of(click.kind, click.count.into(), clicks.time_of(click)));
    }
}

impl Figures {
    fn breakdowns(&mut self) -> [&mut Breakdown; 5] {
        [&mut self.countries, &mut self.referrers, &mut self.devices, &mut self.browsers, &mut self.systems]
    }

    pub fn add(&mut self, other: &Self) {
        self.clicks += other.clicks;
        self.bot_clicks += other.bot_clicks;
        let theirs = [&other.countries, &other.referrers, &other.devices, &other.browsers, &other.systems];
        self.breakdowns().into_iter().zip(theirs).for_each(|(own, their)| own.merge(their));
    }

    /// Bounds the breakdowns whose names visitors choose.
    pub fn trim(&mut self) {
        [&mut self.referrers, &mut self.browsers, &mut self.systems].into_iter().for_each(Breakdown::trim);
    }

    fn add_facet(&mut self, clicks: &Clicks, facet: Facet, count: u64) {
        match facet {
            Facet::Bot => self.bot_clicks += count,
            Facet::Country(country) => {
                self.countries.add(country.as_ref().map_or("", Country::as_str), count)
            }
            Facet::Referrer(index) => self.referrers.add(&clicks.referrers[usize::from(index)], count),
            Facet::Agent(index) => {
                let agent = &clicks.agents[usize::from(index)];
                self.clicks += count;
                self.devices.add(agent.device.name(), count);
                self.browsers.add(&agent.browser, count);
                self.systems.add(&agent.os, count);
            }
        }
    }
}

/// One of the figures that a click adds to. A bot's click adds to the first, and a person's to the other three.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Facet {
    Bot,
    Country(Option<Country>),
    Referrer(u16),
    Agent(u16),
}

fn for_each_facet(clicks: &Clicks, entries: &[Click], mut add: impl FnMut(Time, Facet, u64)) {
    for click in entries {
        let seconds = clicks.time_of(click).seconds();
        let quarter = Time::from_seconds(seconds - seconds % QUARTER_SECONDS);
        let mut add = |facet| add(quarter, facet, click.count.into());
        if click.kind == ClickKind::Bot {
            add(Facet::Bot);
        } else {
            add(Facet::Country(click.country));
            add(Facet::Referrer(click.referrer));
            add(Facet::Agent(click.agent));
        }
    }
}

impl Periods {
    fn at(&mut self, at: Time) -> &mut Figures {
        let index = self.0.binary_search_by_key(&at, |period| period.at).unwrap_or_else(|index| {
            self.0.insert(index, Period { at, figures: Figures::default() });
            index
        });
        &mut self.0[index].figures
    }

    /// Adds some of the entries of `clicks`.
    pub fn add_clicks(&mut self, clicks: &Clicks, entries: &[Click]) {
        if entries.len() < 64 {
            return for_each_facet(clicks, entries, |at, facet, count| {
                self.at(at).add_facet(clicks, facet, count)
            });
        }
        // Summing by index first looks each name up once, not once for each click.
        let mut sums = HashMap::<(Time, Facet), u64>::default();
        for_each_facet(clicks, entries, |at, facet, count| *sums.entry((at, facet)).or_default() += count);
        sums.into_iter().for_each(|((at, facet), count)| self.at(at).add_facet(clicks, facet, count));
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|period| self.at(period.at).add(&period.figures));
    }

    pub fn sum(&self) -> Figures {
        let mut sum = Figures::default();
        self.0.iter().for_each(|period| sum.add(&period.figures));
        sum
    }

    /// Bounds every period's names.
    pub fn trim(&mut self) {
        self.0.iter_mut().for_each(|period| period.figures.trim());
    }
}

/// All that is known of a subject's clicks, as read from the store.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub totals: Totals,
    pub all_time: Figures,
    /// The periods of the range that was asked for, and perhaps more.
    pub periods: Periods,
}

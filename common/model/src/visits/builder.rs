use std::hash::Hash;

use compact_str::CompactString;

use super::{LinkLine, Visit, Visits};
use crate::clicks::Agent;
use crate::{Interner, Membership, Time};

/// Gathers visits from any number of [`Visits`], with only the names that they use.
#[derive(Default)]
pub struct VisitsBuilder {
    start: Option<Time>,
    memberships: Interner<Membership>,
    variants: Interner<CompactString>,
    agents: Interner<Agent>,
    referrers: Interner<CompactString>,
    entries: Vec<Visit>,
    links: String,
}

/// Turns an index into `from` into one into `to`. Each name is looked up only once.
fn renumbering<'a, T: Clone + Eq + Hash>(from: &'a [T], to: &'a mut Interner<T>) -> impl FnMut(u32) -> u32 {
    let mut known = vec![None; from.len()];
    move |index| *known[index as usize].get_or_insert_with(|| to.index(from[index as usize].clone()))
}

impl VisitsBuilder {
    pub fn add<'a>(&mut self, from: &Visits, visits: impl IntoIterator<Item = (&'a Visit, LinkLine<'a>)>) {
        let mut membership = renumbering(&from.memberships, &mut self.memberships);
        let mut variant = renumbering(&from.variants, &mut self.variants);
        let mut agent = renumbering(&from.agents, &mut self.agents);
        let mut referrer = renumbering(&from.referrers, &mut self.referrers);
        for (visit, LinkLine(line)) in visits {
            let at = from.time_of(visit);
            self.entries.push(Visit {
                millis: at.millis().saturating_sub(self.start.get_or_insert(at).millis()),
                membership: membership(visit.membership),
                variant: variant(visit.variant),
                agent: agent(visit.agent),
                referrer: referrer(visit.referrer),
                ..*visit
            });
            self.links.push_str(line);
            self.links.push('\n');
        }
    }

    pub fn finish(self) -> Visits {
        Visits {
            start: self.start.unwrap_or_default(),
            memberships: self.memberships.values,
            variants: self.variants.values,
            agents: self.agents.values,
            referrers: self.referrers.values,
            entries: self.entries,
            links: self.links,
        }
    }
}

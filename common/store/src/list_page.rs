//! The links that one chunk added to a list, with what searches and reports need to know of each.

use bytes::Bytes;
use foldhash::HashSet;
use linkmill_model::{CampaignName, Interner, LinkFacts, LinkId, LinkLabel, RefHash, Serial};
use serde::{Deserialize, Serialize};

/// Edits can give a page's links more tags than a record holds. Past this size, a page leaves them to the links.
const BYTES_WITH_TAGS: usize = 200 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListPage {
    /// A cursor names an index here, so no id is ever taken out.
    pub ids: Vec<LinkId>,
    /// By index, the links that are known to be deleted and need not be read. It can be shorter than `ids`.
    #[serde(default)]
    pub deleted: Vec<bool>,
    /// One for each id. A page of format 1 has none until the upgrade.
    #[serde(default)]
    pub facts: Vec<PackedFacts>,
    #[serde(default)]
    pub campaigns: Vec<Option<CampaignName>>,
    #[serde(default)]
    pub labels: Vec<Option<LinkLabel>>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Links that were edited before their chunk had listed them. It then lists them with these facts.
    #[serde(default)]
    pub edited_early: Vec<(LinkId, LinkFacts)>,
    /// It stays even when all its links are deleted: see [`crate::repo::link_lists::keep`].
    #[serde(default)]
    pub is_kept: bool,
}

/// The indexes point into its page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedFacts {
    pub serial: Serial,
    pub reference: Option<RefHash>,
    pub campaign: u32,
    pub label: u32,
    /// `None` if they did not fit, and have to be read from the link.
    pub tags: Option<Vec<u32>>,
}

/// What a search can look for without reading links.
pub enum Sought {
    Refs(HashSet<RefHash>),
    Tag(String),
}

/// Two bytes for each ref and tag that a page has ever had, sorted. A search reads only the pages that may match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListFilter(Bytes);

impl ListPage {
    pub fn is_deleted(&self, index: usize) -> bool {
        self.deleted.get(index) == Some(&true)
    }

    /// Puts these facts in the place of the page's, where there are any for an index, and of any further ids.
    pub fn set_facts<'a>(&mut self, new: impl Fn(usize) -> Option<&'a LinkFacts>) {
        let (mut campaigns, mut labels, mut tags) = <(Interner<_>, Interner<_>, Interner<&str>)>::default();
        let (mut all, mut bytes, none) = (Vec::with_capacity(self.ids.len()), 0, LinkFacts::default());
        self.deleted.resize(self.ids.len(), false);
        for (index, id) in self.ids.iter().enumerate() {
            let (facts, own_tags): (_, Option<Vec<&str>>) = match (new(index), self.facts.get(index)) {
                (None, Some(old)) => {
                    let campaign = self.campaigns.get(old.campaign as usize).and_then(Option::as_ref);
                    let label = self.labels.get(old.label as usize).and_then(Option::as_ref);
                    let name = |index: &u32| self.tags.get(*index as usize).map(String::as_str);
                    let own_tags = old.tags.as_ref().map(|tags| tags.iter().filter_map(name).collect());
                    ((old.serial, old.reference, campaign, label), own_tags)
                }
                (new, _) => {
                    let new = new.unwrap_or(&none);
                    self.deleted[index] |= new.is_deleted;
                    let own_tags = new.tags.iter().map(String::as_str).collect();
                    ((new.serial, new.reference, new.campaign.as_ref(), new.label.as_ref()), Some(own_tags))
                }
            };
            let ((serial, reference, campaign, label), is_live) = (facts, !self.deleted[index]);
            bytes += id.key.as_str().len() + campaign.map_or(0, |name| name.as_str().len()) + 20;
            let own_tags = if is_live { own_tags } else { Some(Vec::new()) };
            let own_tags = own_tags.filter(|own| own.is_empty() || bytes < BYTES_WITH_TAGS);
            let pack = |tag| {
                let (known, index) = (tags.values.len(), tags.index(tag));
                bytes += 2 + if index as usize == known { tag.len() } else { 0 };
                index
            };
            all.push(PackedFacts {
                serial,
                reference: reference.filter(|_| is_live),
                campaign: campaigns.index(campaign),
                label: labels.index(label),
                tags: own_tags.map(|own| own.into_iter().map(pack).collect()),
            });
        }
        let tags = tags.values.into_iter().map(str::to_owned).collect();
        let campaigns = campaigns.values.into_iter().map(Option::<&_>::cloned).collect();
        let labels = labels.values.into_iter().map(Option::<&_>::cloned).collect();
        (self.facts, self.campaigns, self.labels, self.tags) = (all, campaigns, labels, tags);
    }

    pub fn tags_at<'a>(&'a self, indexes: &'a [u32]) -> impl Iterator<Item = &'a str> {
        indexes.iter().filter_map(|&index| self.tags.get(index as usize)).map(String::as_str)
    }

    /// Only the link itself can tell for sure.
    pub fn may_match(&self, index: usize, sought: &Sought) -> bool {
        self.facts.get(index).is_none_or(|facts| match sought {
            Sought::Refs(refs) => facts.reference.is_some_and(|hash| refs.contains(&hash)),
            Sought::Tag(tag) => {
                facts.tags.as_ref().is_none_or(|tags| self.tags_at(tags).any(|own| own == tag))
            }
        })
    }
}

fn fingerprint(RefHash([first, second, ..]): RefHash) -> [u8; 2] {
    [first, second]
}

impl Sought {
    pub fn one_ref(hash: RefHash) -> Self {
        Self::Refs(HashSet::from_iter([hash]))
    }
}

impl ListFilter {
    pub fn fingerprints<'a>(links: impl Iterator<Item = &'a LinkFacts>) -> Vec<[u8; 2]> {
        let of_link =
            |facts: &'a LinkFacts| facts.tags.iter().map(|tag| RefHash::of(tag)).chain(facts.reference);
        links.flat_map(of_link).map(fingerprint).collect()
    }

    pub fn with(&self, mut more: Vec<[u8; 2]>) -> Self {
        more.extend(self.0.as_chunks().0);
        more.sort_unstable_by_key(|fingerprint| u16::from_be_bytes(*fingerprint));
        more.dedup();
        Self(more.into_flattened().into())
    }

    pub fn may_match(&self, sought: &Sought) -> bool {
        let has = |hash: RefHash| self.0.as_chunks().0.binary_search(&fingerprint(hash)).is_ok();
        match sought {
            Sought::Refs(refs) => refs.iter().copied().any(has),
            Sought::Tag(tag) => has(RefHash::of(tag)),
        }
    }
}

#[cfg(test)]
mod tests {
    use linkmill_backend::limits;
    use linkmill_model::{Domain, Key, random_token};

    use super::*;
    use crate::Record;

    #[test]
    fn a_page_fits_its_record_whatever_tags_its_links_have_and_forgets_those_of_deleted_links() {
        let id = |n: u64| LinkId { domain: Domain::DEFAULT, key: Key::parse(&n.to_string()).unwrap() };
        let facts = |serial| LinkFacts {
            serial,
            reference: Some(RefHash::of("ann")),
            tags: std::iter::repeat_with(random_token).take(50).collect(),
            ..LinkFacts::default()
        };
        let all: Vec<_> = (0..1000).map(facts).collect();
        let mut page = ListPage { ids: (0..1000).map(id).collect(), ..ListPage::default() };
        page.set_facts(|index| all.get(index));
        assert!(page.encode().len() < limits::VALUE_BYTES);
        let (first, last) = (Sought::Tag(all[0].tags[7].clone()), Sought::Tag(all[999].tags[7].clone()));
        assert!(page.may_match(0, &first) && !page.may_match(1, &first) && page.may_match(999, &last));

        page.deleted[0] = true;
        page.set_facts(|_| None);
        assert!(!page.tags.contains(&all[0].tags[7]) && page.tags.contains(&all[1].tags[7]));
        let ann = Sought::one_ref(RefHash::of("ann"));
        assert_eq!([0, 1].map(|index| page.may_match(index, &ann)), [false, true]);
    }
}

//! Adding each link's counts to the report's total, and to the items that the link belongs to.

use std::cmp::Reverse;

use linkmill_model::api::{Report, ReportBy};
use linkmill_model::{LinkId, Site};
use linkmill_store::records::{ListPage, PackedFacts};

use super::Question;
use super::clicks::{Counted, ItemIndex};
use super::figures::Figures;

pub struct Items<'a> {
    question: &'a Question,
    counted: Counted<'a>,
    total: Figures,
    /// In the order of the counts' names.
    named: Vec<Figures>,
    /// For a report by link: those that may still be among the first.
    links: Vec<(LinkId, Figures)>,
    /// A link has to rank above this, once there are enough.
    lowest_rank: Option<(u64, u64)>,
}

impl<'a> Items<'a> {
    /// Clicks and conversions are added here wherever no link is needed, since a deleted link may be on no page.
    pub fn new(question: &'a Question, counted: Counted<'a>) -> Self {
        let (mut total, mut named) = (Figures::default(), Vec::new());
        named.resize_with(counted.names.values.len(), Figures::default);
        let visits_know_items = matches!(question.by, ReportBy::Campaign | ReportBy::Variant);
        for (item, clicks) in counted.all() {
            total.add_clicks(clicks);
            named[item as usize].add_clicks(if visits_know_items { clicks } else { 0 });
        }
        for (item, conversion) in counted.credited.values().flatten() {
            total.add_conversion(conversion);
            if visits_know_items {
                named[*item as usize].add_conversion(conversion);
            }
        }
        Self { question, counted, total, named, links: Vec::new(), lowest_rank: None }
    }

    fn index_of(&mut self, name: Option<&str>) -> usize {
        let index = self.counted.names.index(name.map(str::to_owned)) as usize;
        self.named.resize_with(self.counted.names.values.len(), Figures::default);
        index
    }

    fn index_of_tag(&mut self, tag: &str) -> Option<usize> {
        // A tag from a column begins with its name as the file has it, such as `Store:`.
        tag.to_lowercase().starts_with(&self.question.tag_prefix).then(|| self.index_of(Some(tag)))
    }

    /// `tags_left_to_links` has those of each link whose tags the page lacks.
    pub fn add(&mut self, page: &ListPage, tags_left_to_links: Vec<Vec<String>>) {
        let by = self.question.by;
        let of_page: Vec<_> = match by {
            ReportBy::Campaign => page
                .campaigns
                .iter()
                .map(|it| Some(self.index_of(it.as_ref().map(|it| it.as_str()))))
                .collect(),
            ReportBy::Label => {
                page.labels.iter().map(|it| Some(self.index_of(it.as_ref().map(|it| it.as_str())))).collect()
            }
            ReportBy::Tag => page.tags.iter().map(|tag| self.index_of_tag(tag)).collect(),
            ReportBy::Variant | ReportBy::Link => Vec::new(),
        };
        let item_at = |index: &u32| of_page.get(*index as usize).copied().flatten();
        let (mut tags_left_to_links, mut items) = (tags_left_to_links.into_iter(), Vec::new());
        for (index, (id, facts)) in page.ids.iter().zip(&page.facts).enumerate() {
            let (is_live, clicks) =
                (!page.is_deleted(index), self.counted.of_link(facts.serial).map(|it| it.1).sum());
            if is_live {
                self.total.add_link(facts.reference, clicks > 0);
            }
            match (by, &facts.tags) {
                (ReportBy::Campaign, _) if is_live => {
                    item_at(&facts.campaign)
                        .into_iter()
                        .for_each(|it| self.named[it].add_link(facts.reference, clicks > 0));
                }
                (ReportBy::Variant, _) if is_live => {
                    let served =
                        self.counted.of_link(facts.serial).map(|(item, _): (ItemIndex, _)| item as usize);
                    served.for_each(|item| self.named[item].add_link(facts.reference, true));
                }
                (ReportBy::Link, _) if is_live => self.add_as_own_item(id, facts, clicks),
                (ReportBy::Label, _) => items.extend(item_at(&facts.label)),
                (ReportBy::Tag, Some(tags)) => items.extend(tags.iter().filter_map(item_at)),
                (ReportBy::Tag, None) => {
                    let tags = tags_left_to_links.next().unwrap_or_default();
                    items.extend(tags.iter().filter_map(|tag| self.index_of_tag(tag)));
                }
                _ => {}
            }
            items
                .drain(..)
                .for_each(|item| add_link(&mut self.named[item], &self.counted, facts, is_live, clicks));
        }
    }

    fn add_as_own_item(&mut self, id: &LinkId, facts: &PackedFacts, clicks: u64) {
        if self.lowest_rank.is_some_and(|(lowest, _)| clicks < lowest) {
            return;
        }
        let mut figures = Figures::default();
        add_link(&mut figures, &self.counted, facts, true, clicks);
        if Some(figures.rank()) > self.lowest_rank {
            self.links.push((id.clone(), figures));
        }
        if self.links.len() >= 2 * self.question.limit {
            keep_first(&mut self.links, self.question.limit);
            self.lowest_rank = self.links.last().map(|(_, figures)| figures.rank());
        }
    }

    pub fn finish(self, site: &Site) -> Report {
        let named = self.counted.names.values.into_iter().zip(self.named);
        let mut items: Vec<_> = named.filter(|(_, figures)| !figures.is_empty()).collect();
        items.sort_by(|(a, _), (b, _)| a.cmp(b));
        items.extend(self.links.into_iter().map(|(id, figures)| (Some(site.short_url(&id)), figures)));
        keep_first(&mut items, self.question.limit);
        Report {
            total: self.total.named(self.question.group.campaign.as_ref().map(ToString::to_string)),
            items: items.into_iter().map(|(name, figures)| figures.named(name)).collect(),
        }
    }
}

fn add_link(figures: &mut Figures, counted: &Counted, facts: &PackedFacts, is_live: bool, clicks: u64) {
    if is_live {
        figures.add_link(facts.reference, clicks > 0);
    }
    figures.add_clicks(clicks);
    counted.credited.get(&facts.serial).into_iter().flatten().for_each(|(_, it)| figures.add_conversion(it));
}

/// Of equal ones, the earlier stay.
fn keep_first<Name>(items: &mut Vec<(Name, Figures)>, limit: usize) {
    items.sort_by_key(|(_, figures)| Reverse(figures.rank()));
    items.truncate(limit);
}

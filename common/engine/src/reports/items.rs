//! Adding each link's counts to the report's total, and to the items that the link belongs to.

use std::cmp::Reverse;
use std::io;

use linkmill_model::api::{Report, ReportBy};
use linkmill_model::{LinkId, Site};
use linkmill_store::records::{ListPage, PackedFacts};

use super::Question;
use super::clicks::Counted;
use super::figures::Figures;
use super::recipients::Recipients;

pub struct Items<'a> {
    question: &'a Question,
    counted: Counted<'a>,
    total: Figures,
    /// In the order of the counts' names.
    named: Vec<Figures>,
    recipients: Recipients,
    /// For a report by link: those that may still be among the first.
    links: Vec<(LinkId, Figures)>,
    /// A link has to rank above this, once there are enough.
    lowest_rank: Option<(u64, u64)>,
}

impl<'a> Items<'a> {
    /// Clicks and conversions are added here wherever no link is needed, since a deleted link may be on no page.
    pub fn new(question: &'a Question, counted: Counted<'a>, recipients: Recipients) -> Self {
        let (mut total, mut named) = (Figures::default(), Vec::new());
        named.resize_with(counted.names.values.len(), Figures::default);
        let visits_know_items = visits_know_items(question.by);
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
        Self { question, counted, total, named, recipients, links: Vec::new(), lowest_rank: None }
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
    pub fn add(&mut self, page: &ListPage, tags_left_to_links: Vec<Vec<String>>) -> io::Result<()> {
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
            items.clear();
            match (by, &facts.tags) {
                (ReportBy::Campaign, _) => items.extend(item_at(&facts.campaign)),
                (ReportBy::Variant, _) => {
                    items.extend(self.counted.of_link(facts.serial).map(|(item, _)| item as usize));
                }
                (ReportBy::Label, _) => items.extend(item_at(&facts.label)),
                (ReportBy::Tag, Some(tags)) => items.extend(tags.iter().filter_map(item_at)),
                (ReportBy::Tag, None) => {
                    let tags = tags_left_to_links.next().unwrap_or_default();
                    items.extend(tags.iter().filter_map(|tag| self.index_of_tag(tag)));
                }
                (ReportBy::Link, _) if is_live => self.add_as_own_item(id, facts, clicks),
                (ReportBy::Link, _) => {}
            }
            if !visits_know_items(by) {
                items
                    .iter()
                    .for_each(|&item| add_results(&mut self.named[item], &self.counted, facts, clicks));
            }
            if is_live {
                self.add_live_link(facts, &items, clicks > 0)?;
            }
        }
        Ok(())
    }

    fn add_live_link(&mut self, facts: &PackedFacts, items: &[usize], is_clicked: bool) -> io::Result<()> {
        self.total.add_link(is_clicked);
        items.iter().for_each(|&item| self.named[item].add_link(is_clicked));
        facts.reference.map_or(Ok(()), |reference| self.recipients.add_link(reference, items, is_clicked))
    }

    fn add_as_own_item(&mut self, id: &LinkId, facts: &PackedFacts, clicks: u64) {
        if self.lowest_rank.is_some_and(|(lowest, _)| clicks < lowest) {
            return;
        }
        let mut figures = Figures::default();
        figures.add_link(clicks > 0);
        if facts.reference.is_some() {
            figures.add_recipient(clicks > 0);
        }
        add_results(&mut figures, &self.counted, facts, clicks);
        if Some(figures.rank()) > self.lowest_rank {
            self.links.push((id.clone(), figures));
        }
        if self.links.len() >= 2 * self.question.limit {
            keep_first(&mut self.links, self.question.limit);
            self.lowest_rank = self.links.last().map(|(_, figures)| figures.rank());
        }
    }

    pub fn finish(mut self, site: &Site) -> io::Result<Report> {
        self.recipients.count_into(&mut self.total, &mut self.named)?;
        let named = self.counted.names.values.into_iter().zip(self.named);
        let mut items: Vec<_> = named.filter(|(_, figures)| !figures.is_empty()).collect();
        items.sort_by(|(a, _), (b, _)| a.cmp(b));
        items.extend(self.links.into_iter().map(|(id, figures)| (Some(site.short_url(&id)), figures)));
        keep_first(&mut items, self.question.limit);
        Ok(Report {
            total: self.total.named(self.question.group.campaign.as_ref().map(ToString::to_string)),
            items: items.into_iter().map(|(name, figures)| figures.named(name)).collect(),
        })
    }
}

/// Whether each visit says which item it belongs to. Otherwise only its link does.
fn visits_know_items(by: ReportBy) -> bool {
    matches!(by, ReportBy::Campaign | ReportBy::Variant)
}

/// Adds a link's clicks and conversions.
fn add_results(figures: &mut Figures, counted: &Counted, facts: &PackedFacts, clicks: u64) {
    figures.add_clicks(clicks);
    counted.credited.get(&facts.serial).into_iter().flatten().for_each(|(_, it)| figures.add_conversion(it));
}

/// Of equal ones, the earlier stay.
fn keep_first<Name>(items: &mut Vec<(Name, Figures)>, limit: usize) {
    items.sort_by_key(|(_, figures)| Reverse(figures.rank()));
    items.truncate(limit);
}

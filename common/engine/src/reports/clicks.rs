//! Counting a report's clicks by link, and crediting each conversion to its recipient's last click.

use foldhash::HashMap;
use linkmill_model::api::ReportBy;
use linkmill_model::conversion::Conversion;
use linkmill_model::visits::Visits;
use linkmill_model::{Interner, Membership, Serial, Time};

use super::Question;

/// Links with neighbouring serials are counted in one array. An entry for each link would not fit a processor's cache.
const NEIGHBOURS: u64 = 64;

/// The index of a variant's name or of a campaign's, if the report goes by those, since only the visit knows them.
pub type ItemIndex = u32;

pub struct ClickCounts<'a> {
    question: &'a Question,
    counted: Counted<'a>,
    conversions: &'a [Conversion],
    /// The conversions that a click on each link could be credited with.
    open_to: HashMap<Serial, Vec<usize>>,
    last_clicks: Vec<Option<LastClick>>,
}

#[derive(Clone, Copy)]
struct LastClick {
    at: Time,
    serial: Serial,
    /// `None` if the click is another campaign's.
    item: Option<ItemIndex>,
}

#[derive(Default)]
pub struct Counted<'a> {
    pub names: Interner<Option<String>>,
    /// A row for each group of neighbours, and each item that they have clicks for.
    rows: Vec<[u32; NEIGHBOURS as usize]>,
    row_numbers: HashMap<(u64, ItemIndex), u32>,
    /// The same numbers, by group.
    rows_of_groups: HashMap<u64, Vec<(ItemIndex, u32)>>,
    pub credited: HashMap<Serial, Vec<(ItemIndex, &'a Conversion)>>,
}

impl<'a> ClickCounts<'a> {
    pub fn new(question: &'a Question, conversions: &'a [Conversion]) -> Self {
        let mut open_to = HashMap::<_, Vec<_>>::default();
        for (index, conversion) in conversions.iter().enumerate() {
            conversion.serials.iter().for_each(|serial| open_to.entry(*serial).or_default().push(index));
        }
        let mut counted = Counted::default();
        counted.names.index(None);
        Self { question, counted, conversions, open_to, last_clicks: vec![None; conversions.len()] }
    }

    pub fn add(&mut self, visits: &Visits) {
        let by_membership: Vec<_> = visits.memberships.iter().map(|it| self.item_of(it)).collect();
        let by_variant: Vec<_> = visits.variants.iter().map(|it| self.item_of_variant(it)).collect();
        let mut cells = Vec::with_capacity(visits.entries.len());
        for visit in visits.entries.iter().filter(|visit| visit.is_click()) {
            let (serial, at) = (visit.serial, visits.time_of(visit));
            let item = by_membership[visit.membership as usize]
                .map(|item| by_variant[visit.variant as usize].unwrap_or(item));
            if let Some(item) = item.filter(|_| self.question.times.contains(&at)) {
                cells.push((self.counted.row_number(serial, item), (serial % NEIGHBOURS) as u8));
            }
            for &index in self.open_to.get(&serial).into_iter().flatten() {
                let last = &mut self.last_clicks[index];
                if self.conversions[index].may_follow(at) && last.is_none_or(|last| last.at <= at) {
                    *last = Some(LastClick { at, serial, item });
                }
            }
        }
        // Each count waits for memory. In a loop of their own, those waits overlap.
        for (row, column) in cells {
            let count = &mut self.counted.rows[row as usize][usize::from(column)];
            *count = count.saturating_add(1);
        }
    }

    /// `None` if the report is about another campaign. A deleted campaign's clicks are no later one's.
    fn item_of(&mut self, membership: &Membership) -> Option<ItemIndex> {
        let Question { group, campaigns, by, .. } = self.question;
        let name = membership.group.campaign.as_ref().filter(|_| campaigns.contains(membership));
        let item =
            self.counted.names.index(name.filter(|_| *by == ReportBy::Campaign).map(ToString::to_string));
        (group.campaign.is_none() || name.is_some()).then_some(item)
    }

    fn item_of_variant(&mut self, variant: &str) -> Option<ItemIndex> {
        let is_wanted = self.question.by == ReportBy::Variant && !variant.is_empty();
        is_wanted.then(|| self.counted.names.index(Some(variant.to_owned())))
    }

    pub fn finish(mut self) -> Counted<'a> {
        for (conversion, last) in self.conversions.iter().zip(self.last_clicks) {
            if let Some(LastClick { serial, item: Some(item), .. }) = last {
                self.counted.credited.entry(serial).or_default().push((item, conversion));
            }
        }
        self.counted
    }
}

impl Counted<'_> {
    fn row_number(&mut self, serial: Serial, item: ItemIndex) -> u32 {
        let group = serial / NEIGHBOURS;
        *self.row_numbers.entry((group, item)).or_insert_with(|| {
            let number = self.rows.len() as u32;
            self.rows.push([0; _]);
            self.rows_of_groups.entry(group).or_default().push((item, number));
            number
        })
    }

    /// The link's clicks for each item that has any.
    pub fn of_link(&self, serial: Serial) -> impl Iterator<Item = (ItemIndex, u64)> {
        let rows = self.rows_of_groups.get(&(serial / NEIGHBOURS)).into_iter().flatten();
        rows.map(move |&(item, row)| (item, self.rows[row as usize][(serial % NEIGHBOURS) as usize].into()))
            .filter(|(_, clicks)| *clicks > 0)
    }

    /// Sums for each item, in no order. An item comes many times.
    pub fn all(&self) -> impl Iterator<Item = (ItemIndex, u64)> {
        let sum = |row: u32| self.rows[row as usize].iter().copied().map(u64::from).sum();
        self.row_numbers.iter().map(move |(&(_, item), &row)| (item, sum(row)))
    }
}

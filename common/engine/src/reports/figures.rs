use linkmill_model::api::ReportItem;
use linkmill_model::conversion::Conversion;

/// One item of a report, while it is being added up.
#[derive(Default)]
pub struct Figures {
    item: ReportItem,
}

impl Figures {
    /// For a link that has not been deleted.
    pub fn add_link(&mut self, is_clicked: bool) {
        self.item.links += 1;
        self.item.clicked_links += u64::from(is_clicked);
    }

    pub fn add_recipient(&mut self, has_clicked: bool) {
        self.item.recipients += 1;
        self.item.clicked_recipients += u64::from(has_clicked);
    }

    pub fn add_clicks(&mut self, clicks: u64) {
        self.item.clicks += clicks;
    }

    pub fn add_conversion(&mut self, conversion: &Conversion) {
        self.item.conversions += 1;
        if let Some((amount, currency)) = &conversion.revenue {
            let sum = self.item.revenue.entry(currency.clone()).or_default();
            *sum = sum.saturating_add(*amount);
        }
    }

    /// Higher comes first.
    pub fn rank(&self) -> (u64, u64) {
        (self.item.clicks, self.item.conversions)
    }

    pub fn is_empty(&self) -> bool {
        self.item == ReportItem::default()
    }

    pub fn named(self, name: Option<String>) -> ReportItem {
        ReportItem { name, ..self.item }
    }
}

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ClickView, LinkView};
use crate::Time;
use crate::conversion::Conversion;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"items": [{"id": "order-1001", "ref": "c-17", "amount": 4990, "currency": "EUR"}]}))]
pub struct NewConversions {
    #[schema(max_items = 1000)]
    pub items: Vec<NewConversion>,
}

/// It needs either `ref` or `shortUrl`.
#[derive(PartialEq, Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewConversion {
    /// Your own, such as an order's number. An id that comes again is not counted again.
    pub id: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[serde(alias = "short_url")]
    pub short_url: Option<String>,
    /// Such as `purchase`.
    pub name: Option<String>,
    /// Now unless given.
    pub time: Option<String>,
    /// In the currency's smallest unit, so 4990 is 49.90 euros.
    pub amount: Option<i64>,
    /// A code such as `EUR`.
    pub currency: Option<String>,
}

impl NewConversion {
    pub fn short_url(&self) -> Option<&str> {
        self.short_url.as_deref().map(str::trim).filter(|url| !url.is_empty())
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ConversionCounts {
    #[schema(example = 1)]
    pub created: usize,
    /// Those whose id had come before. They stay as they were.
    pub existing: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Conversion)]
pub struct ConversionView {
    #[schema(example = "order-1001")]
    pub id: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub name: Option<String>,
    pub time: Time,
    pub amount: Option<i64>,
    pub currency: Option<String>,
    /// The id of the click that it is credited to, if there is one.
    pub click: Option<String>,
}

impl ConversionView {
    pub fn new(
        Conversion { id, reference, name, time, revenue, .. }: Conversion,
        click: Option<String>,
    ) -> Self {
        let (amount, currency) = revenue.unzip();
        Self { id, reference, name, time, amount, currency, click }
    }
}

/// All that is known of one ref.
#[derive(Debug, Serialize, ToSchema)]
pub struct Recipient {
    #[serde(rename = "ref")]
    #[schema(example = "c-17")]
    pub reference: String,
    /// Newest first.
    pub links: Vec<LinkView>,
    /// The newest 10,000, oldest first. The feed has them all.
    pub clicks: Vec<ClickView>,
    /// Oldest first.
    pub conversions: Vec<ConversionView>,
}

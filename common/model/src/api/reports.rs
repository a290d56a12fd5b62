use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReportBy {
    Campaign,
    Variant,
    Label,
    Tag,
    Link,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// What the items are; a campaign's links or the workspace's campaigns unless given.
    #[param(inline)]
    pub by: Option<ReportBy>,
    /// A date or a time. Without a range, a report covers all clicks that are kept.
    pub from: Option<String>,
    /// A time, or a date, which is included.
    pub to: Option<String>,
    /// Whose days, such as Europe/Berlin; UTC unless given.
    pub time_zone: Option<String>,
    /// How many items; 100 unless given.
    #[param(minimum = 1, maximum = 10_000)]
    pub limit: Option<usize>,
    /// With `by=tag`, only the tags that begin with this, such as `store:`.
    pub tag_prefix: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// Of all the links, also those that no item has.
    pub total: ReportItem,
    /// Most clicked first.
    pub items: Vec<ReportItem>,
}

/// `links` and `recipients` are as they are now, and the other figures are of the range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportItem {
    /// Null for the links or clicks that have no campaign, label or variant. A link is named by its short URL.
    #[schema(required, example = "store:Leeds")]
    pub name: Option<String>,
    /// Without deleted ones. A variant has only the links on which it was served.
    #[schema(example = 3000)]
    pub links: u64,
    #[schema(example = 315)]
    pub clicked_links: u64,
    /// Distinct refs.
    #[schema(example = 1000)]
    pub recipients: u64,
    #[schema(example = 288)]
    pub clicked_recipients: u64,
    /// People's, on deleted links too.
    #[schema(example = 412)]
    pub clicks: u64,
    #[schema(example = 19)]
    pub conversions: u64,
    /// By currency, in its smallest unit.
    #[schema(example = json!({"EUR": 94_810}))]
    pub revenue: BTreeMap<String, i64>,
}

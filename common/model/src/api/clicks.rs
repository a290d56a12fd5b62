use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::OutputFormat;
use crate::clicks::ClickKind;
use crate::visits::{FeedCursor, Visit, VisitOutcome, Visits};
use crate::webhook::EventType;
use crate::{LinkId, LinkLabel, Site, Time};

/// One visit to a link.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Click)]
pub struct ClickView {
    /// It is also the feed's cursor for what came after it.
    #[schema(example = "5be0c1d2a4f79e36-1042")]
    pub id: String,
    pub time: Time,
    #[schema(example = "https://go.example.com/8aOurJW")]
    pub short_url: String,
    #[schema(value_type = String, example = "8aOurJW")]
    pub key: CompactString,
    #[schema(value_type = String, example = "go.example.com")]
    pub domain: CompactString,
    #[schema(value_type = Option<String>, required, example = "spring")]
    pub campaign: Option<CompactString>,
    /// The link's ref as it is now; null once the link is deleted.
    #[serde(rename = "ref")]
    #[schema(value_type = Option<String>, required, example = "c-17")]
    pub reference: Option<CompactString>,
    #[schema(value_type = Option<String>, required, example = "hero")]
    pub label: Option<CompactString>,
    /// The name of the rule or the side that was served.
    #[schema(value_type = Option<String>, required, example = "b")]
    pub variant: Option<CompactString>,
    pub outcome: VisitOutcome,
    /// A bot has none of the fields after this one.
    pub bot: bool,
    #[schema(value_type = Option<String>, required, example = "DE")]
    pub country: Option<CompactString>,
    #[schema(value_type = Option<String>, required, example = "mobile")]
    pub device: Option<CompactString>,
    #[schema(value_type = Option<String>, required, example = "Safari")]
    pub browser: Option<CompactString>,
    #[schema(value_type = Option<String>, required, example = "iOS")]
    pub os: Option<CompactString>,
    /// Only its host.
    #[schema(value_type = Option<String>, required, example = "mail.google.com")]
    pub referrer: Option<CompactString>,
}

/// What a click shows of its link.
pub struct LinkNames {
    pub reference: Option<String>,
    pub label: Option<LinkLabel>,
}

impl ClickView {
    pub fn new(
        id: FeedCursor,
        (visits, visit): (&Visits, &Visit),
        visited: &LinkId,
        link: Option<&LinkNames>,
        site: &Site,
    ) -> Self {
        let known = |name: &str| (!name.is_empty()).then(|| name.into());
        let agent = &visits.agents[visit.agent as usize];
        Self {
            id: id.to_string(),
            time: visits.time_of(visit),
            short_url: site.short_url(visited),
            key: visited.key.as_str().into(),
            domain: site.name_of(&visited.domain).as_str().into(),
            campaign: visits.membership_of(visit).group.campaign.as_ref().map(|name| name.as_str().into()),
            reference: link.and_then(|link| link.reference.as_deref()).map(Into::into),
            label: link.and_then(|link| link.label.as_ref()).map(|label| label.to_compact_string()),
            variant: known(&visits.variants[visit.variant as usize]),
            outcome: visit.outcome,
            bot: visit.kind == ClickKind::Bot,
            country: visit.country.map(|country| country.as_str().into()),
            device: known(agent.device.name()),
            browser: known(&agent.browser),
            os: known(&agent.os),
            referrer: known(&visits.referrers[visit.referrer as usize]),
        }
    }
}

/// The next clicks, in the order in which they were stored.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Feed {
    pub items: Vec<ClickView>,
    /// Ask with it again for what is new. You have read everything when it is the cursor that you sent.
    #[schema(example = "5be0c1d2a4f79e36-1042")]
    pub next_cursor: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FeedQuery {
    /// The `nextCursor` of the page before, or `now` for only what is still to come. The oldest click unless given.
    pub cursor: Option<String>,
    /// Clicks on a page; 1,000 unless given.
    #[param(minimum = 1, maximum = 10_000)]
    pub limit: Option<usize>,
    /// Hold the answer until there is a click, or this many seconds pass (300 at most).
    pub wait: Option<u32>,
    /// Only the clicks of this campaign.
    pub campaign: Option<String>,
    /// Only those of the link with this key.
    pub key: Option<String>,
    /// The key's domain, if it is not the default one.
    pub domain: Option<String>,
    /// Only those of the links with this ref.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ClickExportQuery {
    /// `jsonl` unless given.
    #[param(inline)]
    pub format: Option<OutputFormat>,
    /// A date or a time.
    pub from: Option<String>,
    /// A time, or a date, which is included.
    pub to: Option<String>,
    /// Whose days, such as Europe/Berlin; UTC unless given.
    pub time_zone: Option<String>,
    /// Only the clicks of this campaign.
    pub campaign: Option<String>,
}

/// The body of the webhook `link.clicked`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ClicksWebhookBody {
    #[schema(value_type = String, example = "link.clicked")]
    pub r#type: EventType,
    /// The time of the last click.
    pub timestamp: Time,
    pub data: ClickItems,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ClickItems {
    /// Up to 1,000 clicks of people who were redirected.
    pub items: Vec<ClickView>,
}

#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MovedBatchQuery {
    /// The queue that the batch was in.
    pub lane: String,
    /// The check value of the old store's secret, which shows that this store is a copy of it.
    pub store: String,
}

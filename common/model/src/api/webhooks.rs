use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::JobView;
use crate::Time;
use crate::job::JobId;
use crate::visits::LogHead;
use crate::webhook::{Attempt, Delivery, DeliveryState, Endpoint, EndpointId, EventType, Subscription};

/// The body of a webhook.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WebhookBody {
    pub r#type: EventType,
    /// When the job ended.
    pub timestamp: Time,
    pub data: JobView,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"url": "https://crm.example/hooks/linkmill", "events": ["job.completed"]}))]
pub struct NewEndpoint {
    pub url: String,
    /// The three of jobs unless given. `link.clicked` has to be named.
    #[schema(min_items = 1)]
    pub events: Option<Vec<EventType>>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"disabled": false}))]
pub struct EndpointPatch {
    pub url: Option<String>,
    #[schema(min_items = 1)]
    pub events: Option<Vec<EventType>>,
    pub disabled: Option<bool>,
}

/// A receiver that is told of the workspace's jobs, or of its clicks.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Endpoint)]
pub struct EndpointView {
    #[schema(example = "9d2f41c07ab35e68")]
    pub id: String,
    pub url: String,
    pub events: Vec<EventType>,
    /// Set by hand, by a 410 from the receiver, or after three days without any answer from it.
    pub disabled: bool,
    /// Signs this endpoint's deliveries.
    #[schema(example = "whsec_...")]
    pub secret: String,
    pub created_at: Time,
    /// Present if it gets `link.clicked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clicks: Option<ClickProgress>,
}

/// How far an endpoint has been sent the clicks.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClickProgress {
    /// Visits that are still to be gone through. Those of bots, and refused ones, will not be sent.
    pub waiting: u64,
    /// Visits that were erased for their age before they could be sent.
    pub missed: u64,
    /// Why the last attempt failed, if it did.
    pub last_error: Option<String>,
    /// After a failure, when it is tried again.
    pub next_attempt_at: Option<Time>,
}

impl ClickProgress {
    pub fn new(subscription: Subscription, log: &LogHead) -> Self {
        Self {
            waiting: subscription.waiting(log),
            missed: subscription.missed + log.start.saturating_sub(subscription.batch.start),
            next_attempt_at: subscription.due_at.filter(|_| subscription.failures > 0),
            last_error: subscription.last_error,
        }
    }
}

impl From<Endpoint> for EndpointView {
    fn from(endpoint: Endpoint) -> Self {
        Self {
            id: endpoint.id.to_string(),
            secret: endpoint.keys.secret(),
            url: endpoint.url,
            events: endpoint.events,
            disabled: endpoint.disabled,
            created_at: endpoint.created_at,
            clicks: None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WebhookSecret {
    #[schema(example = "whsec_...")]
    pub secret: String,
}

#[derive(Debug, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct RotateQuery {
    /// How long deliveries also carry the old secret's signature; a day unless given.
    pub overlap_seconds: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveriesQuery {
    /// Only those to the endpoint with this id.
    pub endpoint: Option<String>,
    /// Only those about the job with this id.
    pub job: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<DeliveryState>,
}

/// The webhook about one job's end, for one receiver.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Delivery)]
pub struct DeliveryView {
    /// The `webhook-id` of every attempt.
    pub id: String,
    pub job: JobId,
    /// Null for the job's own `callbackUrl`.
    pub endpoint: Option<String>,
    pub url: String,
    pub event: EventType,
    pub state: DeliveryState,
    pub created_at: Time,
    pub next_attempt_at: Option<Time>,
    /// The latest, oldest first.
    pub attempts: Vec<AttemptView>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Attempt)]
pub struct AttemptView {
    pub at: Time,
    /// The receiver's HTTP status, if it answered.
    pub status: Option<u16>,
    pub error: Option<String>,
}

impl From<Delivery> for DeliveryView {
    fn from(delivery: Delivery) -> Self {
        let endpoint = Some(delivery.id.endpoint).filter(|id| *id != EndpointId::CALLBACK);
        let view = |Attempt { at, status, error }| AttemptView { at, status, error };
        Self {
            id: delivery.id.to_string(),
            job: delivery.id.job,
            endpoint: endpoint.map(|id| id.to_string()),
            url: delivery.url,
            event: delivery.event,
            state: delivery.state,
            created_at: delivery.created_at,
            next_attempt_at: delivery.due_at,
            attempts: delivery.attempts.into_iter().map(view).collect(),
        }
    }
}

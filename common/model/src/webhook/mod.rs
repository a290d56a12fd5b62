//! Webhooks: the endpoints that are told of jobs' ends and of clicks, and the deliveries to them.

mod address;
mod retries;
mod signing;
mod subscription;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use address::AddressPolicy;
pub use retries::{Reply, retry_after};
pub use signing::SigningKeys;
pub use subscription::Subscription;

use crate::job::{JobId, JobStatus, Summary};
use crate::{Time, WorkspaceName, random_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum EventType {
    #[serde(rename = "job.completed")]
    Completed,
    #[serde(rename = "job.failed")]
    Failed,
    #[serde(rename = "job.canceled")]
    Canceled,
    #[serde(rename = "link.clicked")]
    Clicked,
}

/// A job's end that has not been turned into deliveries yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub workspace: WorkspaceName,
    pub job: Summary,
    pub callback_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EndpointId(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub id: EndpointId,
    pub url: String,
    pub events: Vec<EventType>,
    pub keys: SigningKeys,
    pub disabled: bool,
    pub created_at: Time,
    /// Since when no attempt has had any answer.
    pub silent_since: Option<Time>,
}

/// Names the webhook about one job's end, for one receiver. As text, it is the `webhook-id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeliveryId {
    pub job: JobId,
    pub endpoint: EndpointId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryState {
    Pending,
    Delivered,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: DeliveryId,
    pub workspace: WorkspaceName,
    pub url: String,
    pub event: EventType,
    pub body: String,
    pub created_at: Time,
    pub state: DeliveryState,
    /// When it is tried next. During an attempt this is a lease: if the notifier dies, the delivery
    /// becomes due again at that time.
    pub due_at: Option<Time>,
    /// Failures since it was made or last sent again by hand.
    pub failures: u32,
    /// The latest attempts, oldest first.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub at: Time,
    pub status: Option<u16>,
    pub error: Option<String>,
}

impl EventType {
    pub const OF_JOBS: [Self; 3] = [Self::Completed, Self::Failed, Self::Canceled];
    pub const ALL: [Self; 4] = [Self::Completed, Self::Failed, Self::Canceled, Self::Clicked];

    pub fn of(ended: JobStatus) -> Self {
        match ended {
            JobStatus::Failed => Self::Failed,
            JobStatus::Canceled => Self::Canceled,
            _ => Self::Completed,
        }
    }
}

impl EndpointId {
    /// Stands for the job's own `callbackUrl`.
    pub const CALLBACK: Self = Self(0);

    pub fn generate() -> Self {
        Self(u64::from_be_bytes(random_bytes()).max(1))
    }
}

impl fmt::Display for EndpointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for EndpointId {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        u64::from_str_radix(text, 16).map(Self).map_err(drop)
    }
}

impl fmt::Display for DeliveryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "msg_{}_{}", self.job, self.endpoint)
    }
}

impl FromStr for DeliveryId {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (job, endpoint) = text.strip_prefix("msg_").and_then(|rest| rest.split_once('_')).ok_or(())?;
        Ok(Self { job: job.parse().map_err(drop)?, endpoint: endpoint.parse()? })
    }
}

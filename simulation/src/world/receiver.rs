//! Whoever gets the webhooks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use linkmill_model::webhook::{Reply, SigningKeys};
use linkmill_notifier::Sender;
use parking_lot::Mutex;
use serde_json::Value;

use super::network::Network;
use crate::clients::text;
use crate::history::chance;

#[derive(Default)]
pub struct Receiver {
    /// The ids of the webhooks that it has accepted, by the id of the job in their body.
    jobs: Mutex<BTreeMap<String, BTreeSet<String>>>,
    clicks: Mutex<BTreeSet<String>>,
}

impl Receiver {
    pub fn ids_by_job(&self) -> BTreeMap<String, BTreeSet<String>> {
        self.jobs.lock().clone()
    }

    pub fn click_ids(&self) -> BTreeSet<String> {
        self.clicks.lock().clone()
    }

    fn accept(&self, id: String, data: &Value) {
        match data["items"].as_array() {
            Some(clicks) => self.clicks.lock().extend(clicks.iter().map(|click| text(&click["id"]))),
            None => drop(self.jobs.lock().entry(text(&data["id"])).or_default().insert(id)),
        }
    }
}

pub struct SimulatedSender {
    pub receiver: Arc<Receiver>,
    pub network: Arc<Network>,
}

#[async_trait]
impl Sender for SimulatedSender {
    async fn send(&self, _: &str, _: &SigningKeys, id: &str, body: &str) -> Reply {
        let body: Value = serde_json::from_str(body).unwrap();
        let id = id.to_owned();
        let (receiver, refuses) = (Arc::clone(&self.receiver), chance(self.network.faults().failed_webhooks));
        let receive = async move {
            if refuses {
                return Reply { status: Some(500), ..Reply::unanswered("the receiver answered 500".into()) };
            }
            receiver.accept(id, &body["data"]);
            Reply { was_tried: true, status: Some(204), error: None, retry_after: None }
        };
        self.network.call(receive).await.unwrap_or_else(|error| Reply::unanswered(error.to_string()))
    }
}

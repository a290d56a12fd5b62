//! Whoever gets the webhooks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use linkmill_model::webhook::{Delivery, Reply, SigningKeys};
use linkmill_notifier::Sender;
use parking_lot::Mutex;
use serde_json::Value;

use super::network::Network;
use crate::history::chance;

/// The ids of the webhooks that it has accepted, by the id of the job in their body.
#[derive(Default)]
pub struct Receiver(Mutex<BTreeMap<String, BTreeSet<String>>>);

impl Receiver {
    pub fn ids_by_job(&self) -> BTreeMap<String, BTreeSet<String>> {
        self.0.lock().clone()
    }
}

pub struct SimulatedSender {
    pub receiver: Arc<Receiver>,
    pub network: Arc<Network>,
}

#[async_trait]
impl Sender for SimulatedSender {
    async fn send(&self, _: &str, _: &SigningKeys, delivery: &Delivery) -> Reply {
        let body: Value = serde_json::from_str(&delivery.body).unwrap();
        let (job, id) = (body["data"]["id"].as_str().unwrap().to_owned(), delivery.id.to_string());
        let (receiver, refuses) = (Arc::clone(&self.receiver), chance(self.network.faults().failed_webhooks));
        let receive = async move {
            if refuses {
                return Reply { status: Some(500), ..Reply::unanswered("the receiver answered 500".into()) };
            }
            receiver.0.lock().entry(job).or_default().insert(id);
            Reply { was_tried: true, status: Some(204), error: None, retry_after: None }
        };
        self.network.call(receive).await.unwrap_or_else(|error| Reply::unanswered(error.to_string()))
    }
}

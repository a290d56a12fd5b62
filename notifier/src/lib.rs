//! Signed webhooks, with retries.
//!
//! All that is owed is in the store: a job's end is committed with an event, the event is replaced
//! by deliveries, and a delivery is leased for each attempt. So a crash anywhere costs a repeat at most.

mod attempt;
mod events;
mod receivers;
mod schedule;
mod sender;

use std::sync::Arc;
use std::time::Duration;

use linkmill_model::webhook::AddressPolicy;
use linkmill_model::{Site, Time};
use linkmill_store::{Bus, Db, Due, Result};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::receivers::Receivers;
use crate::sender::Sender;

/// How often the store is asked for retries, and for events whose announcement was lost.
const POLL: Duration = Duration::from_millis(500);
const EVENTS_AT_ONCE: usize = 128;

pub struct Notifier {
    db: Db,
    bus: Bus,
    site: Site,
    sender: Sender,
    receivers: Receivers,
    event_slots: Arc<Semaphore>,
    tasks: TaskTracker,
    stop: CancellationToken,
    attempts: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Notifier {
    pub fn new(
        db: Db,
        bus: Bus,
        site: Site,
        policy: AddressPolicy,
        registry: &mut Registry,
    ) -> reqwest::Result<Self> {
        let attempts = Family::default();
        registry.register("webhook_attempts", "Attempts to deliver a webhook, by outcome", attempts.clone());
        Ok(Self {
            db,
            bus,
            site,
            sender: Sender::new(policy)?,
            receivers: Receivers::default(),
            event_slots: Arc::new(Semaphore::new(EVENTS_AT_ONCE)),
            tasks: TaskTracker::new(),
            stop: CancellationToken::new(),
            attempts,
        })
    }

    /// Works until `stop`, and then finishes the attempts that it has begun.
    pub async fn run(self, stop: CancellationToken) {
        let notifier = Arc::new(Self { stop: stop.clone(), ..self });
        stop.run_until_cancelled(async { tokio::join!(notifier.listen(), notifier.poll()) }).await;
        notifier.tasks.close();
        notifier.tasks.wait().await;
    }

    async fn listen(self: &Arc<Self>) {
        let mut endings = self.bus.endings();
        loop {
            let ended = endings.next().await;
            if ended.has_event {
                self.spawn_fan_out(ended.job).await;
            }
        }
    }

    async fn poll(self: &Arc<Self>) {
        loop {
            if let Err(error) = self.take_what_is_due().await {
                tracing::warn!(%error, "could not look for due webhooks");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn take_what_is_due(self: &Arc<Self>) -> Result<()> {
        for event in self.db.deliveries().events(5000).await? {
            self.spawn_fan_out(event.job.id).await;
        }
        self.db.deliveries().for_each_due(Time::now(), |due| self.spawn_attempt(due)).await
    }

    /// Does nothing if the delivery is in hand, or too many are: it stays due, and is found again.
    fn spawn_attempt(self: &Arc<Self>, due: Due) {
        let Some(ticket) = self.receivers.admit(&due) else { return };
        let notifier = Arc::clone(self);
        self.tasks.spawn(async move {
            let Some(_turn) = notifier.stop.run_until_cancelled(ticket.turn()).await else { return };
            match notifier.attempt(&due).await {
                Ok(true) => ticket.widen(),
                Ok(false) => {}
                Err(error) => {
                    tracing::warn!(%error, job = %due.id.job, "a webhook has to wait for the store")
                }
            }
        });
    }
}

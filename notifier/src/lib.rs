//! Sends signed webhooks. The engine keeps what is owed, and decides when to try again.

mod clicks;
mod polls;
mod receivers;
mod sender;

use std::sync::Arc;
use std::time::Duration;

use linkmill_engine::Engine;
use linkmill_model::job::JobId;
use linkmill_model::webhook::Reply;
use linkmill_store::records::Due;
use linkmill_store::{Error, Result};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::polls::Polls;
use crate::receivers::Receivers;
pub use crate::sender::{HttpSender, Sender};

/// How often the store is asked for retries, and for events whose announcement was lost.
const POLL: Duration = Duration::from_millis(500);
const EVENTS_IN_A_POLL: usize = 5000;
const EVENTS_AT_ONCE: usize = 128;
/// If no outcome is recorded by then, the notifier has died and the delivery is due again.
const LEASE: Duration = sender::TIMEOUT.saturating_add(Duration::from_secs(5));

pub struct Notifier {
    engine: Engine,
    sender: Box<dyn Sender>,
    receivers: Receivers,
    /// The other endpoints wait for a later poll.
    click_batches_at_once: usize,
    event_permits: Arc<Semaphore>,
    tasks: TaskTracker,
    stop: CancellationToken,
    attempts: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Notifier {
    /// It opens up to `connections` for the ends of jobs, and an eighth as many for clicks.
    pub fn new(
        engine: Engine,
        sender: impl Sender + 'static,
        connections: usize,
        registry: &mut Registry,
    ) -> Self {
        let attempts = Family::default();
        registry.register("webhook_attempts", "Attempts to deliver a webhook, by outcome", attempts.clone());
        Self {
            sender: Box::new(sender),
            engine,
            receivers: Receivers::new(connections),
            click_batches_at_once: connections / 8,
            event_permits: Arc::new(Semaphore::new(EVENTS_AT_ONCE)),
            tasks: TaskTracker::new(),
            stop: CancellationToken::new(),
            attempts,
        }
    }

    /// Works until `stop`, and then finishes the attempts that it has begun.
    pub async fn run(self, stop: CancellationToken) {
        let notifier = Arc::new(Self { stop: stop.clone(), ..self });
        let work = async {
            notifier.engine.until_upgraded().await;
            tokio::join!(notifier.listen(), notifier.poll(), notifier.send_clicks())
        };
        stop.run_until_cancelled(work).await;
        notifier.tasks.close();
        notifier.tasks.wait().await;
    }

    async fn listen(self: &Arc<Self>) {
        let mut endings = self.engine.bus().endings();
        loop {
            let ended = endings.next().await;
            if ended.has_event {
                self.spawn_fan_out(ended.job).await;
            } else if endings.is_empty() {
                // Most jobs have no webhook. To be woken for each would be a tenth of a single link's cost.
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
    }

    async fn poll(self: &Arc<Self>) {
        let mut polls = Polls::default();
        loop {
            if let Err(error) = self.take_what_is_due(&mut polls).await {
                tracing::warn!(%error, "could not look for due webhooks");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn take_what_is_due(self: &Arc<Self>, polls: &mut Polls) -> Result<()> {
        let deliveries = self.engine.deliveries();
        for job in deliveries.jobs_with_events(EVENTS_IN_A_POLL).await? {
            self.spawn_fan_out(job).await;
        }
        let (now, attempts) =
            (self.engine.clock().now(), self.counter(true).get() + self.counter(false).get());
        let (since, mut found) = (polls.read_since(now, attempts), 0);
        let attempt = |due| {
            found += 1;
            self.spawn_attempt(due);
        };
        deliveries.for_each_due(since, attempt).await?;
        polls.note_poll(now, since, found, attempts);
        Ok(())
    }

    async fn spawn_fan_out(self: &Arc<Self>, job: JobId) {
        let permit = Arc::clone(&self.event_permits).acquire_owned().await;
        let notifier = Arc::clone(self);
        self.tasks.spawn(async move {
            match notifier.engine.deliveries().fan_out(job).await {
                Ok(all_due) => all_due.into_iter().for_each(|due| notifier.spawn_attempt(due)),
                Err(error) => tracing::warn!(%error, %job, "a job's webhooks have to wait for the store"),
            }
            drop(permit);
        });
    }

    /// Does nothing if the delivery is in hand, or too many are: it stays due, and is found again.
    fn spawn_attempt(self: &Arc<Self>, due: Due) {
        let Some(ticket) = self.receivers.admit(&due) else { return };
        let notifier = Arc::clone(self);
        self.tasks.spawn(async move {
            let connection = notifier.stop.run_until_cancelled(ticket.wait_for_connection()).await;
            let Some(_connection) = connection else { return };
            match notifier.attempt(&due).await {
                Ok(true) => ticket.allow_one_more_connection(),
                Ok(false) => {}
                Err(error) => {
                    tracing::warn!(%error, job = %due.id.job, "a webhook has to wait for the store")
                }
            }
        });
    }

    /// True if it was delivered.
    async fn attempt(&self, due: &Due) -> Result<bool> {
        let deliveries = self.engine.deliveries();
        let Some(lease) = deliveries.lease(due, LEASE).await? else { return Ok(false) };
        let (receiver, reply) = match deliveries.receiver_of(&lease.delivery).await {
            Ok(receiver) => {
                let (id, body) = (lease.delivery.id.to_string(), &lease.delivery.body);
                let reply = self.sender.send(&receiver.url, &receiver.keys, &id, body).await;
                (Some(receiver), reply)
            }
            Err(Error::Refused(problem)) => (None, Reply::unsent(problem.message)),
            Err(error) => return Err(error),
        };
        deliveries.record(&lease, receiver.as_ref(), &reply).await?;
        let is_delivered = reply.error.is_none();
        self.counter(is_delivered).inc();
        Ok(is_delivered)
    }

    fn counter(&self, is_delivered: bool) -> Counter {
        self.attempts.get_or_create_owned(&[("outcome", if is_delivered { "delivered" } else { "failed" })])
    }
}

//! The roles inside the test's own process, on back ends whose calls the test can fail or hold up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use linkmill_backend::{
    Change, Consistency, DeadLetter, Error, Item, ItemKey, Lane, Message, Queue, Range, Receipt, RecordKind,
    Result, Store,
};
use linkmill_model::Clock;
use tempfile::TempDir;
use tokio::sync::{broadcast, watch};

use crate::support::*;

#[derive(Default)]
pub struct Plan {
    /// Calls to go until the one that fails. It fails when this goes from 1 to 0.
    calls_left: AtomicI64,
    fails_after_applying: AtomicBool,
    /// While it is true, claims of keys wait.
    pub hold_claims: watch::Sender<bool>,
}

impl Plan {
    pub fn fail_call(&self, number: i64, after_applying: bool) {
        self.fails_after_applying.store(after_applying, SeqCst);
        self.calls_left.store(number, SeqCst);
    }

    /// Calls the failure off. True if it had happened.
    pub fn disarm(&self) -> bool {
        self.calls_left.swap(0, SeqCst) <= 0
    }

    async fn call<T>(&self, counts: bool, call: impl Future<Output = Result<T>>) -> Result<T> {
        if !counts || self.calls_left.fetch_sub(1, SeqCst) != 1 {
            return call.await;
        }
        if self.fails_after_applying.load(SeqCst) {
            call.await?;
        }
        Err(Error::unavailable("a planned failure"))
    }
}

struct Planned<T>(T, Arc<Plan>);

/// Polls go on whatever a job does, and would shift its calls' numbers from run to run.
fn is_of_a_job(key: &ItemKey) -> bool {
    !key.is_in(RecordKind::ChangeLog)
}

#[async_trait]
impl Store for Planned<Arc<dyn Store>> {
    async fn get(&self, keys: &[ItemKey], consistency: Consistency) -> Result<Vec<Option<Bytes>>> {
        self.1.call(keys.iter().all(is_of_a_job), self.0.get(keys, consistency)).await
    }

    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        if items.iter().any(|(key, _)| key.is_in(RecordKind::Links)) {
            self.1.hold_claims.subscribe().wait_for(|is_held| !is_held).await.unwrap();
        }
        self.1.call(true, self.0.insert(items)).await
    }

    async fn commit(&self, changes: Vec<Change>) -> Result<bool> {
        self.1.call(true, self.0.commit(changes)).await
    }

    async fn range(&self, range: &Range) -> Result<Vec<Item>> {
        self.0.range(range).await
    }

    fn dump(&self) -> BoxStream<'static, Result<Item>> {
        self.0.dump()
    }
}

#[async_trait]
impl Queue for Planned<Arc<dyn Queue>> {
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()> {
        self.1.call(lane != Lane::Visits, self.0.publish(lane, messages)).await
    }

    async fn receive(&self, lane: Lane) -> Message {
        let Message { body, receipt } = self.0.receive(lane).await;
        Message { body, receipt: Box::new(Planned(receipt, Arc::clone(&self.1))) }
    }

    async fn depth(&self, lane: Lane) -> Result<u64> {
        self.0.depth(lane).await
    }

    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
        self.0.dead_letters(limit).await
    }

    async fn replay_dead_letters(&self) -> Result<usize> {
        self.0.replay_dead_letters().await
    }

    fn announce(&self, message: Bytes) {
        self.0.announce(message);
    }

    fn announcements(&self) -> broadcast::Receiver<Bytes> {
        self.0.announcements()
    }

    async fn close(&self) {
        self.0.close().await;
    }
}

#[async_trait]
impl Receipt for Planned<Box<dyn Receipt>> {
    async fn ack(self: Box<Self>) {
        let Self(receipt, plan) = *self;
        let ack = async {
            receipt.ack().await;
            Ok(())
        };
        let _ = plan.call(true, ack).await;
    }

    async fn dead_letter(self: Box<Self>, reason: &str, body: Bytes) {
        self.0.dead_letter(reason, body).await;
    }
}

pub struct InProcess {
    pub api: Client,
    pub plan: Arc<Plan>,
    /// The back ends themselves, past the plan.
    pub store: Arc<dyn Store>,
    pub queue: Arc<dyn Queue>,
    _roles: RunningRoles,
    _dir: TempDir,
}

impl InProcess {
    pub async fn start(setup: Setup) -> Self {
        let (dir, plan) = (TempDir::new().unwrap(), Arc::<Plan>::default());
        let settings = setup.settings(&[]);
        let store = open_store(&settings, dir.path()).await;
        let queue = open_queue(&settings, &store).await;
        let planned_store = Arc::new(Planned(Arc::clone(&store), Arc::clone(&plan)));
        let planned_queue = Arc::new(Planned(Arc::clone(&queue), Arc::clone(&plan)));
        let roles = RunningRoles::start(config_of(&[]), planned_store, planned_queue, Clock::system()).await;
        Self { api: roles.api.clone(), plan, store, queue, _roles: roles, _dir: dir }
    }
}

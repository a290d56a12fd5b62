//! A durable queue for one process: the messages are in the store, and their order is in memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use bytes::Bytes;
use linkmill_backend::{
    Action, Change, Condition, DeadLetter, Error, Item, ItemKey, Lane, Message, Order, Queue, Range, Receipt,
    RecordKind, Result, Store, limits,
};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

/// The partition of dead letters. Each lane's is its number.
const DEAD: u8 = 0xff;

pub struct EmbeddedQueue(Arc<Shared>);

struct Shared {
    store: Arc<dyn Store>,
    next_number: AtomicU64,
    lanes: [Waiting; Lane::ALL.len()],
    announcements: broadcast::Sender<Bytes>,
}

#[derive(Default)]
struct Waiting {
    messages: Mutex<VecDeque<Item>>,
    arrived: Notify,
}

struct EmbeddedReceipt {
    shared: Arc<Shared>,
    lane: Lane,
    unacknowledged: Option<Item>,
}

fn key(partition: u8, number: u64) -> ItemKey {
    ItemKey::new(RecordKind::Queue, &[&[partition]], &[&number.to_be_bytes()])
}

async fn read_all(store: &dyn Store, partition: u8) -> Result<Vec<Item>> {
    store
        .range(&Range {
            partition: key(partition, 0),
            after: None,
            order: Order::Ascending,
            limit: usize::MAX,
        })
        .await
}

fn change(key: &ItemKey, action: Action) -> Change {
    Change { key: key.clone(), condition: Condition::Any, action }
}

/// A dead letter is its lane's number, its reason's length, the reason and the message.
fn encode_dead(lane: Lane, reason: &str, body: &[u8]) -> Bytes {
    let reason = &reason[..reason.floor_char_boundary(u8::MAX.into())];
    [&[lane as u8, reason.len() as u8], reason.as_bytes(), body].concat().into()
}

fn decode_dead(value: &Bytes) -> Result<DeadLetter> {
    let decode = || {
        let ([lane, length], rest) = value.split_first_chunk()?;
        let (reason, body) = rest.split_at_checked(usize::from(*length))?;
        let reason = String::from_utf8_lossy(reason).into_owned();
        Some(DeadLetter { lane: *Lane::ALL.get(usize::from(*lane))?, reason, body: value.slice_ref(body) })
    };
    decode().ok_or(Error::Corrupt("dead letter"))
}

impl EmbeddedQueue {
    pub async fn open(store: Arc<dyn Store>) -> Result<Self> {
        let lanes: [Waiting; _] = Default::default();
        let mut last_number = 0;
        for partition in (0..lanes.len() as u8).chain([DEAD]) {
            let messages = read_all(&*store, partition).await?;
            let number = messages.last().and_then(|(key, _)| key.sort().try_into().ok());
            last_number = last_number.max(number.map_or(0, u64::from_be_bytes));
            if let Some(lane) = lanes.get(usize::from(partition)) {
                lane.messages.lock().extend(messages);
            }
        }
        let announcements = broadcast::Sender::new(4096);
        Ok(Self(Arc::new(Shared {
            store,
            next_number: AtomicU64::new(last_number + 1),
            lanes,
            announcements,
        })))
    }
}

impl Shared {
    fn new_key(&self, partition: u8) -> ItemKey {
        key(partition, self.next_number.fetch_add(1, Ordering::Relaxed))
    }

    fn offer(&self, lane: Lane, messages: impl IntoIterator<Item = Item>) {
        let waiting = &self.lanes[lane as usize];
        waiting.messages.lock().extend(messages);
        waiting.arrived.notify_one();
    }
}

#[async_trait]
impl Queue for EmbeddedQueue {
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()> {
        let items: Vec<_> = messages.into_iter().map(|body| (self.0.new_key(lane as u8), body)).collect();
        // Consumers need not wait for the disk. At worst a message outlives its ack, and comes again.
        let offer = async { self.0.offer(lane, items.clone()) };
        tokio::join!(biased; self.0.store.insert(items.clone()), offer).0.map(drop)
    }

    async fn receive(&self, lane: Lane) -> Message {
        let waiting = &self.0.lanes[lane as usize];
        loop {
            if let Some(message) = waiting.messages.lock().pop_front() {
                let body = message.1.clone();
                let receipt =
                    EmbeddedReceipt { shared: Arc::clone(&self.0), lane, unacknowledged: Some(message) };
                return Message { body, receipt: Box::new(receipt) };
            }
            waiting.arrived.notified().await;
        }
    }

    async fn depth(&self, lane: Lane) -> Result<u64> {
        Ok(self.0.lanes[lane as usize].messages.lock().len() as u64)
    }

    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
        let all = read_all(&*self.0.store, DEAD).await?;
        Ok((
            all.len() as u64,
            all.iter().take(limit).map(|(_, value)| decode_dead(value)).collect::<Result<_>>()?,
        ))
    }

    async fn replay_dead_letters(&self) -> Result<usize> {
        let mut replayed = 0;
        for (dead_key, value) in read_all(&*self.0.store, DEAD).await? {
            let DeadLetter { lane, body, .. } = decode_dead(&value)?;
            let key = self.0.new_key(lane as u8);
            let take = Change { key: dead_key, condition: Condition::Equals(value), action: Action::Delete };
            if self.0.store.commit(vec![take, change(&key, Action::Put(body.clone()))]).await? {
                self.0.offer(lane, [(key, body)]);
                replayed += 1;
            }
        }
        Ok(replayed)
    }

    fn announce(&self, message: Bytes) {
        let _ = self.0.announcements.send(message);
    }

    fn announcements(&self) -> broadcast::Receiver<Bytes> {
        self.0.announcements.subscribe()
    }

    async fn close(&self) {}
}

impl EmbeddedReceipt {
    async fn remove(mut self, also: Option<Change>) {
        let Some((key, _)) = &self.unacknowledged else { return };
        match self.shared.store.commit(also.into_iter().chain([change(key, Action::Delete)]).collect()).await
        {
            Ok(_) => self.unacknowledged = None,
            Err(error) => tracing::warn!(%error, "could not remove a message, so it will come again"),
        }
    }
}

#[async_trait]
impl Receipt for EmbeddedReceipt {
    async fn ack(self: Box<Self>) {
        self.remove(None).await;
    }

    async fn dead_letter(self: Box<Self>, reason: &str) {
        let body = self.unacknowledged.as_ref().map_or(&[][..], |(_, body)| body);
        let mut letter = encode_dead(self.lane, reason, body);
        letter.truncate(limits::VALUE_BYTES);
        let put = change(&self.shared.new_key(DEAD), Action::Put(letter));
        self.remove(Some(put)).await;
    }
}

impl Drop for EmbeddedReceipt {
    fn drop(&mut self) {
        if let Some(message) = self.unacknowledged.take() {
            self.shared.offer(self.lane, [message]);
        }
    }
}

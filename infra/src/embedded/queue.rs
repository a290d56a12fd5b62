//! A durable queue for one process: the messages are in the store, and their order is in memory.
//! Only the first few of a lane also have their bodies there.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use linkmill_backend::{
    Action, Change, Condition, Consistency, DeadLetter, Error, Item, ItemKey, Lane, Message, Order, Queue,
    Range, Receipt, RecordKind, Result, Store, limits,
};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

/// The partition of dead letters. Each lane's is its number.
const DEAD: u8 = 0xff;
/// How many bytes of a lane's bodies wait in memory.
const BYTES_IN_MEMORY: usize = 2 << 20;
const MESSAGES_IN_A_READ: usize = 32;

pub struct EmbeddedQueue(Arc<Shared>);

struct Shared {
    store: Arc<dyn Store>,
    next_number: AtomicU64,
    lanes: [Waiting; Lane::ALL.len()],
    announcements: broadcast::Sender<Bytes>,
}

#[derive(Default)]
struct Waiting {
    line: Mutex<Line>,
    arrived: Notify,
}

#[derive(Default)]
struct Line {
    messages: VecDeque<Queued>,
    bytes: usize,
}

struct Queued {
    number: u64,
    /// `None` if it has to be read from the store.
    body: Option<Bytes>,
}

struct EmbeddedReceipt {
    shared: Arc<Shared>,
    lane: Lane,
    unacknowledged: Option<Queued>,
}

impl Queued {
    fn bytes(&self) -> usize {
        self.body.as_ref().map_or(0, Bytes::len)
    }
}

impl Line {
    fn pop(&mut self) -> Option<Queued> {
        self.messages.pop_front().inspect(|message| self.bytes -= message.bytes())
    }
}

fn key(partition: u8, number: u64) -> ItemKey {
    ItemKey::new(RecordKind::Queue, &[&[partition]], &[&number.to_be_bytes()])
}

pub fn is_message_of_job(key: &ItemKey) -> bool {
    key.is_in(RecordKind::Queue) && key.partition() != self::key(Lane::Visits as u8, 0).partition()
}

fn number_of(key: &ItemKey) -> u64 {
    key.sort().try_into().map_or(0, u64::from_be_bytes)
}

fn read_all(store: &dyn Store, partition: u8) -> BoxStream<'_, Result<Item>> {
    let next_few = move |after| async move {
        let range =
            Range { partition: key(partition, 0), after, order: Order::Ascending, limit: MESSAGES_IN_A_READ };
        let items = store.range(&range).await?;
        let last = items.last().map(|(key, _)| key.sort().to_vec());
        Result::Ok(last.map(|last| (stream::iter(items).map(Ok), Some(last))))
    };
    stream::try_unfold(None, next_few).try_flatten().boxed()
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
            let mut messages = read_all(&*store, partition);
            while let Some((key, _)) = messages.try_next().await? {
                last_number = last_number.max(number_of(&key));
                if let Some(lane) = lanes.get(usize::from(partition)) {
                    lane.line.lock().messages.push_back(Queued { number: number_of(&key), body: None });
                }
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

    fn offer(&self, lane: Lane, messages: impl IntoIterator<Item = Queued>) {
        let waiting = &self.lanes[lane as usize];
        let mut line = waiting.line.lock();
        for message in messages {
            line.bytes += message.bytes();
            line.messages.push_back(message);
        }
        waiting.arrived.notify_one();
    }

    /// Takes back the messages that could not be stored. Their publisher will send them again.
    fn withdraw(&self, lane: Lane, numbers: &[u64]) {
        let mut line = self.lanes[lane as usize].line.lock();
        line.messages.retain(|message| numbers.binary_search(&message.number).is_err());
        line.bytes = line.messages.iter().map(Queued::bytes).sum();
    }
}

#[async_trait]
impl Queue for EmbeddedQueue {
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()> {
        let bytes = messages.iter().map(Bytes::len).sum::<usize>();
        let items: Vec<_> = messages.into_iter().map(|body| (self.0.new_key(lane as u8), body)).collect();
        let numbers: Vec<_> = items.iter().map(|(key, _)| number_of(key)).collect();
        // A batch of visits that the disk has no room for must not be counted either.
        if lane == Lane::Visits || self.0.lanes[lane as usize].line.lock().bytes + bytes > BYTES_IN_MEMORY {
            self.0.store.insert(items).await?;
            self.0.offer(lane, numbers.into_iter().map(|number| Queued { number, body: None }));
            return Ok(());
        }
        let queued = |(key, body): &Item| Queued { number: number_of(key), body: Some(body.clone()) };
        // Consumers need not wait for the disk. At worst a message outlives its ack, and comes again.
        let offer = async { self.0.offer(lane, items.iter().map(queued)) };
        let (stored, ()) = tokio::join!(biased; self.0.store.insert(items.clone()), offer);
        stored.map(drop).inspect_err(|_| self.0.withdraw(lane, &numbers))
    }

    async fn receive(&self, lane: Lane) -> Message {
        let waiting = &self.0.lanes[lane as usize];
        loop {
            let next = waiting.line.lock().pop();
            let Some(message) = next else {
                waiting.arrived.notified().await;
                continue;
            };
            let mut receipt =
                EmbeddedReceipt { shared: Arc::clone(&self.0), lane, unacknowledged: Some(message) };
            match receipt.body().await {
                Ok(Some(body)) => return Message { body, receipt: Box::new(receipt) },
                Ok(None) => receipt.unacknowledged = None,
                Err(error) => {
                    tracing::warn!(%error, "could not read a message");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }

    async fn depth(&self, lane: Lane) -> Result<u64> {
        Ok(self.0.lanes[lane as usize].line.lock().messages.len() as u64)
    }

    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)> {
        let (mut all, mut count, mut letters) = (read_all(&*self.0.store, DEAD), 0, Vec::new());
        while let Some((_, value)) = all.try_next().await? {
            count += 1;
            if letters.len() < limit {
                letters.push(decode_dead(&value)?);
            }
        }
        Ok((count, letters))
    }

    async fn replay_dead_letters(&self) -> Result<usize> {
        // A message that dies again meanwhile gets a later number, and is left alone.
        let (end, mut replayed) = (self.0.next_number.load(Ordering::Relaxed), 0);
        let mut all = read_all(&*self.0.store, DEAD);
        while let Some((dead_key, value)) = all.try_next().await?.filter(|(key, _)| number_of(key) < end) {
            let DeadLetter { lane, body, .. } = decode_dead(&value)?;
            let key = self.0.new_key(lane as u8);
            let take = Change { key: dead_key, condition: Condition::Equals(value), action: Action::Delete };
            if self.0.store.commit(vec![take, change(&key, Action::Put(body))]).await? {
                self.0.offer(lane, [Queued { number: number_of(&key), body: None }]);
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
    /// `None` if the store no longer has it.
    async fn body(&mut self) -> Result<Option<Bytes>> {
        let Some(Queued { number, body }) = &mut self.unacknowledged else { return Ok(None) };
        if body.is_none() {
            let keys = [key(self.lane as u8, *number)];
            *body = self.shared.store.get(&keys, Consistency::Strong).await?.pop().flatten();
        }
        Ok(body.clone())
    }

    async fn remove(mut self, also: Option<Change>) {
        let Some(Queued { number, .. }) = self.unacknowledged else { return };
        let key = &key(self.lane as u8, number);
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

    async fn dead_letter(self: Box<Self>, reason: &str, body: Bytes) {
        let mut letter = encode_dead(self.lane, reason, &body);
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

use async_trait::async_trait;
use bytes::Bytes;
use tokio::sync::broadcast;

use crate::Result;

/// Hands out work at least once.
#[async_trait]
pub trait Queue: Send + Sync {
    /// Success means that every message is durable. After an error, any of them may be.
    async fn publish(&self, lane: Lane, messages: Vec<Bytes>) -> Result<()>;

    /// Waits for the next message, through any outage. Dropping the future loses nothing.
    /// One task in a process receives from a lane.
    async fn receive(&self, lane: Lane) -> Message;

    /// Messages that wait to be handed out. It fails quickly while the queue cannot be reached.
    async fn depth(&self, lane: Lane) -> Result<u64>;

    /// How many dead letters there are, and up to `limit` of them, which stay where they are.
    async fn dead_letters(&self, limit: usize) -> Result<(u64, Vec<DeadLetter>)>;

    /// Moves the dead letters back to their lanes, and tells how many there were.
    async fn replay_dead_letters(&self) -> Result<usize>;

    /// Tells every process, this one included, at most once and without waiting. It is only a hint.
    fn announce(&self, message: Bytes);

    fn announcements(&self) -> broadcast::Receiver<Bytes>;

    /// Sends the acknowledgements that are still on their way, before the process ends.
    async fn close(&self);
}

/// Jobs are queued by size, so that a small one never waits behind a large one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Lane {
    Instant,
    Small,
    Medium,
    Large,
    /// Click batches of format 1. Nothing adds to it, but an upgraded queue can still hold some.
    Clicks,
    /// Click batches. A worker of format 1 could not read them, and does not know this lane.
    Visits,
}

impl Lane {
    pub const ALL: [Self; 6] =
        [Self::Instant, Self::Small, Self::Medium, Self::Large, Self::Clicks, Self::Visits];

    pub fn for_rows(rows: u32) -> Self {
        match rows {
            ..=20 => Self::Instant,
            21..=10_000 => Self::Small,
            10_001..=500_000 => Self::Medium,
            _ => Self::Large,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// How many of its messages a worker handles at a time, if its store is across a network.
    pub fn concurrency(self) -> u16 {
        match self {
            Self::Instant => 128,
            Self::Small => 8,
            Self::Medium | Self::Large => 16,
            Self::Clicks => 1,
            // The batches of one workspace take turns.
            Self::Visits => 8,
        }
    }
}

/// A message that is being worked on. If it is dropped, it is delivered again.
pub struct Message {
    pub body: Bytes,
    pub receipt: Box<dyn Receipt>,
}

/// Says what became of a message. If that fails, the message comes again.
#[async_trait]
pub trait Receipt: Send + Sync {
    async fn ack(self: Box<Self>);

    /// Sets `body` aside in the message's place.
    async fn dead_letter(self: Box<Self>, reason: &str, body: Bytes);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadLetter {
    pub lane: Lane,
    pub reason: String,
    pub body: Bytes,
}

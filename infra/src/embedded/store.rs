use std::ops::Bound;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use async_trait::async_trait;
use bytes::Bytes;
use fjall::{Readable, Snapshot};
use futures_util::future::try_join_all;
use futures_util::stream::{self, BoxStream, StreamExt};
use linkmill_backend::{Change, Consistency, Error, Item, ItemKey, Order, Range, Result, Store, limits};
use tokio::sync::oneshot;

use super::disk::{FOR_NEW_WORK, require_free};
use super::keyspaces::{Keyspaces, item};
use super::links::{LinkPages, is_paged};
use super::purge::purge;
use super::writer::{self, Write};

/// Reading this many items takes less time than handing the read to another thread.
const INLINE_READS: usize = 16;
/// Random reads wait for memory or the disk, so a large call is shared among threads.
const READING_THREADS: usize = 4;
const READS_FOR_A_THREAD: usize = 250;

pub struct EmbeddedStore {
    keyspaces: Arc<Keyspaces>,
    /// Each dump holds a clone while it reads its snapshot.
    dumps: Arc<()>,
    /// The channel has no bound, but cannot grow far, since every sender waits for its answer.
    writer: Option<(mpsc::Sender<Write>, JoinHandle<()>)>,
}

#[derive(Clone, Copy)]
pub struct StoreLimits {
    pub cache_bytes: u64,
    /// How many of its files it keeps open for reading.
    pub open_files: usize,
}

impl StoreLimits {
    /// For a short visit to a store.
    pub const SMALL: Self = Self { cache_bytes: 8 << 20, open_files: 64 };
}

pub struct DiskUse {
    pub used_bytes: u64,
    pub free_bytes: u64,
    pub estimated_items: u64,
}

impl EmbeddedStore {
    pub fn open(dir: &Path, limits: StoreLimits) -> Result<Self> {
        let keyspaces = Arc::new(Keyspaces::open(dir, limits)?);
        let link_ends = keyspaces.link_pages().map(LinkPages::ends).transpose()?.unwrap_or_default();
        let (sender, receiver) = mpsc::channel();
        let for_writer = Arc::clone(&keyspaces);
        let thread = std::thread::Builder::new().name("store-writer".into());
        let thread = thread
            .spawn(move || writer::run(&for_writer, link_ends, &receiver))
            .map_err(Error::unavailable)?;
        Ok(Self { keyspaces, dumps: Arc::default(), writer: Some((sender, thread)) })
    }

    pub fn disk_use(&self) -> Result<DiskUse> {
        Ok(DiskUse {
            used_bytes: self.keyspaces.database.disk_space().map_err(Error::unavailable)?,
            free_bytes: self.keyspaces.free_bytes()?,
            estimated_items: self.keyspaces.estimated_items()?,
        })
    }

    async fn write<T>(&self, write: impl FnOnce(oneshot::Sender<Result<T>>) -> Write) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        if let Some((sender, _)) = &self.writer {
            // If the writer is gone, the reply is dropped with the write.
            let _ = sender.send(write(reply));
        }
        answer.await.map_err(|_| Error::unavailable("the store's writer has stopped"))?
    }

    async fn read_elsewhere<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Keyspaces) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let keyspaces = Arc::clone(&self.keyspaces);
        tokio::task::spawn_blocking(move || read(&keyspaces)).await.map_err(Error::unavailable)?
    }
}

impl Drop for EmbeddedStore {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            if self.keyspaces.failure.get().is_none() {
                let _ = thread.join();
            }
        }
    }
}

fn read_keys(keyspaces: &Keyspaces, keys: &[ItemKey]) -> Result<Vec<Option<Bytes>>> {
    let snapshot = keyspaces.committed.load();
    let mut links = keyspaces.link_pages().map(|pages| pages.reader(&snapshot));
    let read = |key: &ItemKey| match links.as_mut().filter(|_| is_paged(key)) {
        Some(links) => links.get(key),
        None => keyspaces.read(&snapshot, key),
    };
    keys.iter().map(read).collect()
}

fn read_range(keyspaces: &Keyspaces, range: &Range) -> Result<Vec<Item>> {
    let first = Bound::Included(range.partition.with_sort(&[]));
    let last = Bound::Included(range.partition.with_sort(&[0xff; limits::SORT_BYTES]));
    let after = range.after.as_deref().map(|sort| Bound::Excluded(range.partition.with_sort(sort)));
    let (start, end) = match range.order {
        Order::Ascending => (after.unwrap_or(first), last),
        Order::Descending => (first, after.unwrap_or(last)),
    };
    let bounds = (start.as_ref().map(ItemKey::as_bytes), end.as_ref().map(ItemKey::as_bytes));
    let snapshot = keyspaces.committed.load_full();
    let found = snapshot.range::<&[u8], _>(keyspaces.of(&range.partition), bounds);
    match range.order {
        Order::Ascending => found.take(range.limit).map(item).collect(),
        Order::Descending => found.rev().take(range.limit).map(item).collect(),
    }
}

fn send_all(
    keyspaces: Arc<Keyspaces>,
    snapshot: Arc<Snapshot>,
    sender: &tokio::sync::mpsc::Sender<Vec<Result<Item>>>,
) {
    let mut items = keyspaces.all_items(&snapshot);
    loop {
        let batch: Vec<_> = items.by_ref().take(128).collect();
        if batch.is_empty() || sender.blocking_send(batch).is_err() {
            return;
        }
    }
}

#[async_trait]
impl Store for EmbeddedStore {
    async fn get(&self, keys: &[ItemKey], _: Consistency) -> Result<Vec<Option<Bytes>>> {
        if keys.len() <= INLINE_READS {
            return read_keys(&self.keyspaces, keys);
        }
        let parts =
            keys.chunks(keys.len().div_ceil(READING_THREADS).max(READS_FOR_A_THREAD)).map(<[_]>::to_vec);
        let reads = parts.map(|keys| self.read_elsewhere(move |keyspaces| read_keys(keyspaces, &keys)));
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn insert(&self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        items.iter().try_for_each(|(key, value)| limits::check_item(key, value))?;
        self.write(|reply| Write::Insert(items, reply)).await
    }

    async fn commit(&self, changes: Vec<Change>) -> Result<bool> {
        limits::check_commit(&changes)?;
        self.write(|reply| Write::Commit(changes, reply)).await
    }

    async fn range(&self, range: &Range) -> Result<Vec<Item>> {
        let range = range.clone();
        self.read_elsewhere(move |keyspaces| read_range(keyspaces, &range)).await
    }

    fn dump(&self) -> BoxStream<'static, Result<Item>> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(4);
        let (keyspaces, snapshot) = (Arc::clone(&self.keyspaces), self.keyspaces.committed.load_full());
        let dump = Arc::clone(&self.dumps);
        tokio::task::spawn_blocking(move || {
            send_all(keyspaces, snapshot, &sender);
            drop(dump);
            // The stream ends only now, so that whoever then drops the store really closes it.
            drop(sender);
        });
        stream::poll_fn(move |context| receiver.poll_recv(context)).flat_map(stream::iter).boxed()
    }

    fn snapshot(&self) -> Option<BoxStream<'static, Result<Item>>> {
        Some(self.dump())
    }

    fn links_before(&self, place: u64) -> Result<Option<(Vec<Item>, u64)>> {
        let snapshot = self.keyspaces.committed.load_full();
        self.keyspaces.link_pages().map_or(Ok(None), |pages| pages.before(&snapshot, place))
    }

    fn is_local(&self) -> bool {
        true
    }

    async fn purge(&self) -> Result<()> {
        let require_no_dump = || match Arc::strong_count(&self.dumps) {
            1 => Ok(()),
            _ => Err(Error::unavailable("a backup is reading the old files")),
        };
        require_no_dump()?;
        let DiskUse { used_bytes, free_bytes, .. } = self.disk_use()?;
        require_free(free_bytes, (used_bytes >> 20) + FOR_NEW_WORK)?;
        self.read_elsewhere(|keyspaces| purge(keyspaces).map_err(Error::unavailable)).await?;
        require_no_dump()
    }

    fn check_room(&self) -> Result<()> {
        require_free(self.keyspaces.free_bytes()?, FOR_NEW_WORK)
    }

    fn free_bytes(&self) -> Option<u64> {
        self.keyspaces.free_bytes().ok()
    }

    fn failure(&self) -> Option<&str> {
        let has_writer = self.writer.as_ref().is_some_and(|(_, thread)| !thread.is_finished());
        let failure = self.keyspaces.failure.get().map(String::as_str);
        failure.or((!has_writer).then_some("its writer has stopped"))
    }
}

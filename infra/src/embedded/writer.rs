//! The one thread that writes. fjall's batches have no conditions, so they are checked here, and
//! writers that wait at the same time share one fsync.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use fjall::{PersistMode, Snapshot};
use foldhash::HashMap;
use linkmill_backend::{Action, Change, Condition, Error, Item, ItemKey, RecordKind, Result};
use tokio::sync::oneshot;

use super::keyspaces::{Keyspaces, require_free};

/// A group takes only one insert of more items, so that a small write never waits for several of them.
const BULK_ITEMS: usize = 64;
const BULK_FREE_MIB: u64 = 128;
/// Room for flushing the memtables. Below it nothing is written, not even a click.
const LAST_FREE_MIB: u64 = 64;
/// How long after the last erasure of a job its disk space is given back.
const RECLAIM_AFTER: Duration = Duration::from_secs(3);

pub enum Write {
    Insert(Vec<Item>, oneshot::Sender<Result<Vec<Option<Bytes>>>>),
    Commit(Vec<Change>, oneshot::Sender<Result<bool>>),
}

/// An answer that is held back until its group is on disk.
type Reply = Box<dyn FnOnce(Result<()>)>;

pub fn run(keyspaces: &Arc<Keyspaces>, writes: &Receiver<Write>) {
    let mut bulk = VecDeque::new();
    let mut reclaim_at = None;
    loop {
        if reclaim_at.take_if(|at| *at <= Instant::now()).is_some() {
            reclaim(keyspaces);
        }
        let wait = if bulk.is_empty() { RECLAIM_AFTER / 3 } else { Duration::ZERO };
        let first = match writes.recv_timeout(wait) {
            Ok(write) => Some(write),
            Err(_) if !bulk.is_empty() => None,
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                // An old snapshot would keep the files that compactions have replaced.
                keyspaces.renew_snapshot();
                continue;
            }
        };
        // If the disk cannot even say what is free, nothing is written to it.
        let free_bytes = keyspaces.free_bytes().unwrap_or(0);
        let snapshot = keyspaces.committed.load_full();
        let mut group = Group { keyspaces, snapshot, staged: HashMap::default(), replies: Vec::new() };
        for write in first.into_iter().chain(writes.try_iter().take(4096)) {
            match write {
                Write::Insert(items, reply) if items.len() > BULK_ITEMS => bulk.push_back((items, reply)),
                Write::Insert(items, reply) => group.answer(reply, |group| group.insert(items)),
                Write::Commit(changes, reply) => group.answer(reply, |group| group.commit(changes)),
            }
        }
        if let Some((items, reply)) = bulk.pop_front() {
            group.answer(reply, |group| {
                require_free(free_bytes, BULK_FREE_MIB).and_then(|()| group.insert(items))
            });
        }
        if group.staged.iter().any(|(key, value)| value.is_none() && key.is_in(RecordKind::Inputs)) {
            reclaim_at = Some(Instant::now() + RECLAIM_AFTER);
        }
        group.persist(free_bytes);
    }
}

/// Gives back the space of erased jobs, which fjall would keep until more jobs come.
fn reclaim(keyspaces: &Keyspaces) {
    let chunks = keyspaces.chunks.clone();
    std::thread::spawn(move || {
        // The first compaction finds the dead values, and the second drops their files.
        let compact = || chunks.major_compact();
        if let Err(error) =
            chunks.rotate_memtable_and_wait().and_then(|()| compact()).and_then(|()| compact())
        {
            tracing::warn!(%error, "could not reclaim the space of erased jobs");
        }
    });
}

struct Group<'a> {
    keyspaces: &'a Keyspaces,
    snapshot: Arc<Snapshot>,
    /// What the group will write. `None` deletes.
    staged: HashMap<ItemKey, Option<Bytes>>,
    replies: Vec<Reply>,
}

impl Group<'_> {
    fn answer<T: 'static>(
        &mut self,
        reply: oneshot::Sender<Result<T>>,
        stage: impl FnOnce(&mut Self) -> Result<T>,
    ) {
        let answer = stage(self);
        self.replies.push(Box::new(|persisted| drop(reply.send(persisted.and(answer)))));
    }

    fn current(&self, key: &ItemKey) -> Result<Option<Bytes>> {
        if let Some(staged) = self.staged.get(key) {
            return Ok(staged.clone());
        }
        self.keyspaces.recent_reads.recall(key).map_or_else(|| self.keyspaces.read(&self.snapshot, key), Ok)
    }

    fn insert(&mut self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        self.staged.reserve(items.len());
        let stage = |(key, value)| {
            let in_the_way = self.current(&key)?;
            if in_the_way.is_none() {
                self.staged.insert(key, Some(value));
            }
            Ok(in_the_way)
        };
        items.into_iter().map(stage).collect()
    }

    fn commit(&mut self, changes: Vec<Change>) -> Result<bool> {
        for Change { key, condition, .. } in &changes {
            let holds = match condition {
                Condition::Any => true,
                Condition::Absent => self.current(key)?.is_none(),
                Condition::Equals(expected) => self.current(key)?.as_ref() == Some(expected),
            };
            if !holds {
                return Ok(false);
            }
        }
        self.staged.extend(changes.into_iter().filter_map(|change| match change.action {
            Action::Put(value) => Some((change.key, Some(value))),
            Action::Delete => Some((change.key, None)),
            Action::Check => None,
        }));
        Ok(true)
    }

    fn persist(self, free_bytes: u64) {
        let mut staged: Vec<_> = self.staged.into_iter().collect();
        // Sorted inserts are faster: each finds its path through the memtable still in the CPU's cache.
        staged.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut batch = self.keyspaces.database.batch().durability(Some(PersistMode::SyncData));
        for (key, value) in &staged {
            match value {
                Some(value) => batch.insert(self.keyspaces.of(key), key.as_bytes(), &**value),
                None => batch.remove(self.keyspaces.of(key), key.as_bytes()),
            }
        }
        let room = require_free(free_bytes, LAST_FREE_MIB);
        let written = room.and_then(|()| batch.commit().map_err(Error::unavailable));
        self.keyspaces.renew_snapshot();
        staged.iter().for_each(|(key, _)| self.keyspaces.recent_reads.forget(key));
        let failure = written.err().map(|error| error.to_string());
        for reply in self.replies {
            reply(failure.clone().map_or(Ok(()), |cause| Err(Error::unavailable(cause))));
        }
    }
}

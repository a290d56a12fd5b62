//! The one thread that writes. fjall's batches have no conditions, so they are checked here, and
//! writers that wait at the same time share one fsync.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use linkmill_backend::{Change, Item, Result};
use tokio::sync::oneshot;

use super::group::Group;
use super::keyspaces::{Keyspaces, require_free};
use super::links::Ends;

/// An insert of more items is a bulk insert.
const BULK_ITEMS: usize = 64;
/// Each takes about a millisecond, for which a small write may have to wait.
const BULK_INSERTS_IN_A_GROUP: usize = 4;
/// After a group of so many writes, the next ones are on their way already. A short wait for them saves
/// more in fsyncs than it costs, while a lone writer never waits.
const WRITES_IN_A_BUSY_GROUP: usize = 4;
const GATHER: Duration = Duration::from_micros(50);
const BULK_FREE_MIB: u64 = 128;
/// Room for flushing the memtables. Below it nothing is written, not even a click.
const LAST_FREE_MIB: u64 = 64;
/// How long after the last erasure of a job its disk space is given back.
const RECLAIM_AFTER: Duration = Duration::from_secs(3);

pub enum Write {
    Insert(Vec<Item>, oneshot::Sender<Result<Vec<Option<Bytes>>>>),
    Commit(Vec<Change>, oneshot::Sender<Result<bool>>),
}

pub fn run(keyspaces: &Arc<Keyspaces>, mut link_ends: Ends, writes: &Receiver<Write>) {
    let mut bulk = VecDeque::new();
    let mut reclaim_at = None;
    let mut is_busy = false;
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
        if is_busy && bulk.is_empty() {
            std::thread::sleep(GATHER);
        }
        // If the disk cannot even say what is free, nothing is written to it.
        let free_bytes = keyspaces.free_bytes().unwrap_or(0);
        let snapshot = keyspaces.committed.load_full();
        let mut group = Group::new(keyspaces, &snapshot, &mut link_ends);
        for write in first.into_iter().chain(writes.try_iter().take(4096)) {
            match write {
                Write::Insert(items, reply) if items.len() > BULK_ITEMS => bulk.push_back((items, reply)),
                Write::Insert(items, reply) => group.answer(reply, |group| group.insert(items)),
                Write::Commit(changes, reply) => group.answer(reply, |group| group.commit(changes)),
            }
        }
        for (items, reply) in bulk.drain(..bulk.len().min(BULK_INSERTS_IN_A_GROUP)) {
            group.answer(reply, |group| {
                require_free(free_bytes, BULK_FREE_MIB).and_then(|()| group.insert(items))
            });
        }
        is_busy = group.writes() >= WRITES_IN_A_BUSY_GROUP;
        if group.erases_chunks() {
            reclaim_at = Some(Instant::now() + RECLAIM_AFTER);
        }
        group.persist(require_free(free_bytes, LAST_FREE_MIB));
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

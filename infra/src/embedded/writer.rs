//! The one thread that writes. fjall's batches have no conditions, so they are checked here, and
//! writers that wait at the same time share one fsync.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use bytes::Bytes;
use linkmill_backend::{Change, Item, Result};
use tokio::sync::oneshot;

use super::disk::{Reserve, admit_commit, admit_insert};
use super::group::Group;
use super::keyspaces::Keyspaces;
use super::links::Ends;
use super::purge::Reclaimer;

/// An insert of more items is a bulk insert.
const BULK_ITEMS: usize = 64;
/// Each takes about a millisecond, for which a small write may have to wait.
const BULK_INSERTS_IN_A_GROUP: usize = 4;
/// After a group of so many writes, the next ones are on their way already. A short wait for them saves
/// more in fsyncs than it costs, while a lone writer never waits.
const WRITES_IN_A_BUSY_GROUP: usize = 4;
const GATHER: Duration = Duration::from_micros(50);
/// How often the store is looked after while nothing is written.
const IDLE_CHECK: Duration = Duration::from_secs(1);

pub enum Write {
    Insert(Vec<Item>, oneshot::Sender<Result<Vec<Option<Bytes>>>>),
    Commit(Vec<Change>, oneshot::Sender<Result<bool>>),
}

pub fn run(keyspaces: &Arc<Keyspaces>, link_ends: Ends, writes: &Receiver<Write>) {
    std::thread::scope(|scope| {
        let (_is_running, has_ended) = mpsc::channel::<()>();
        // After a flush has failed, the writer can wait for it for ever. So another thread looks out for that.
        scope.spawn(move || {
            while has_ended.recv_timeout(IDLE_CHECK) == Err(RecvTimeoutError::Timeout) {
                keyspaces.look_for_failure();
            }
        });
        write_all(keyspaces, link_ends, writes);
    });
}

fn write_all(keyspaces: &Arc<Keyspaces>, mut link_ends: Ends, writes: &Receiver<Write>) {
    // A store of format 1 must stay as it is.
    let mut reserve = keyspaces.link_pages().map(|_| Reserve::in_folder(&keyspaces.dir));
    let mut free_bytes = || {
        // If the disk cannot even say what is free, nothing is written to it.
        let free_bytes = keyspaces.free_bytes().unwrap_or(0);
        reserve.as_mut().map_or(free_bytes, |reserve| reserve.adjust(free_bytes))
    };
    let (mut bulk, mut reclaimer, mut is_busy) = (VecDeque::new(), Reclaimer::default(), false);
    loop {
        reclaimer.start_if_due(keyspaces);
        let first = match writes.recv_timeout(if bulk.is_empty() { IDLE_CHECK } else { Duration::ZERO }) {
            Ok(write) => Some(write),
            Err(_) if !bulk.is_empty() => None,
            Err(RecvTimeoutError::Disconnected) => return reclaimer.finish(keyspaces),
            Err(RecvTimeoutError::Timeout) => {
                // An old snapshot would keep the files that compactions have replaced.
                keyspaces.renew_snapshot();
                continue;
            }
        };
        if is_busy && bulk.is_empty() {
            std::thread::sleep(GATHER);
        }
        let (free_bytes, snapshot) = (free_bytes(), keyspaces.committed.load_full());
        let mut group = Group::new(keyspaces, &snapshot, &mut link_ends);
        let insert = |group: &mut Group, items: Vec<Item>| {
            admit_insert(free_bytes, &items).and_then(|()| group.insert(items))
        };
        for write in first.into_iter().chain(writes.try_iter().take(4096)) {
            match write {
                Write::Insert(items, reply) if items.len() > BULK_ITEMS => bulk.push_back((items, reply)),
                Write::Insert(items, reply) => group.answer(reply, |group| insert(group, items)),
                Write::Commit(changes, reply) => group.answer(reply, |group| {
                    admit_commit(free_bytes, &changes).and_then(|()| group.commit(changes))
                }),
            }
        }
        for (items, reply) in bulk.drain(..bulk.len().min(BULK_INSERTS_IN_A_GROUP)) {
            group.answer(reply, |group| insert(group, items));
        }
        is_busy = group.writes() >= WRITES_IN_A_BUSY_GROUP;
        if group.erases_chunks() {
            reclaimer.note_erasure();
        }
        group.persist();
    }
}

//! Rewriting the store's files without what has been deleted or overwritten.
//!
//! fjall keeps an old value in its journal until that is full, in a table until that is merged, and in a
//! replaced file for as long as a snapshot could read it. Each of those is brought to an end here.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fjall::{Keyspace, KeyspaceCreateOptions};

use super::keyspaces::Keyspaces;

/// fjall begins a new journal at the first flush after this size, and has no call for that.
const JOURNAL_BYTES: usize = 64_000_000;
const FILLER_BYTES: usize = 1 << 20;
/// The writer takes a new snapshot at least once a second.
const NEW_SNAPSHOT: Duration = Duration::from_millis(1500);
/// Jobs that are erased within this time give their space back together.
const GATHER_ERASURES: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_mins(1);

/// Gives back the space of erased jobs, which fjall would keep until more jobs come.
#[derive(Default)]
pub struct Reclaimer {
    due_at: Option<Instant>,
    running: Option<JoinHandle<fjall::Result<()>>>,
}

impl Reclaimer {
    pub fn note_erasure(&mut self) {
        self.due_at.get_or_insert_with(|| Instant::now() + GATHER_ERASURES);
    }

    pub fn start_if_due(&mut self, keyspaces: &Arc<Keyspaces>) {
        if let Some(Ok(Err(error))) =
            self.running.take_if(|thread| thread.is_finished()).map(JoinHandle::join)
        {
            tracing::warn!(%error, "could not reclaim the space of erased jobs yet");
            self.due_at = Some(Instant::now() + RETRY_AFTER);
        }
        if self.due_at.take_if(|at| self.running.is_none() && *at <= Instant::now()).is_some() {
            let keyspaces = Arc::clone(keyspaces);
            self.running = Some(std::thread::spawn(move || reclaim(&keyspaces)));
        }
    }

    /// Waits for the thread, which keeps the store open. In a store that has failed, that may never end.
    pub fn finish(self, keyspaces: &Keyspaces) {
        while self.running.as_ref().is_some_and(|it| !it.is_finished()) && keyspaces.failure.get().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

fn reclaim(keyspaces: &Keyspaces) -> fjall::Result<()> {
    let (_alone, filler) = (keyspaces.rewriting.lock(), filler(keyspaces)?);
    keyspaces.chunks.rotate_memtable_and_wait()?;
    let_go_of_the_past(&filler)?;
    drop_dead_chunks(keyspaces)?;
    let_go_of_the_past(&filler)
}

/// A keyspace that is written only to make fjall do something.
fn filler(keyspaces: &Keyspaces) -> fjall::Result<Keyspace> {
    keyspaces.database.keyspace("filler", || KeyspaceCreateOptions::default().max_memtable_size(8 << 20))
}

/// The first compaction finds the dead values. The next ones rewrite their files, and drop those.
fn drop_dead_chunks(keyspaces: &Keyspaces) -> fjall::Result<()> {
    (0..3).try_for_each(|_| keyspaces.chunks.major_compact())
}

pub fn purge(keyspaces: &Keyspaces) -> fjall::Result<()> {
    let (_alone, filler) = (keyspaces.rewriting.lock(), filler(keyspaces)?);
    for _ in 0..=JOURNAL_BYTES / FILLER_BYTES {
        filler.insert([0], vec![0; FILLER_BYTES])?;
    }
    filler.rotate_memtable_and_wait()?;
    let all: Vec<_> = keyspaces.all().collect();
    all.iter().try_for_each(|keyspace| keyspace.rotate_memtable_and_wait())?;
    let_go_of_the_past(&filler)?;
    all.iter().try_for_each(|keyspace| keyspace.major_compact())?;
    drop_dead_chunks(keyspaces)?;
    let_go_of_the_past(&filler)?;
    filler.major_compact()?;
    let_go_of_the_past(&filler)
}

/// fjall looks for what no snapshot needs any more only when it flushes.
fn let_go_of_the_past(filler: &Keyspace) -> fjall::Result<()> {
    for _ in 0..2 {
        filler.insert([0], [])?;
    }
    std::thread::sleep(NEW_SNAPSHOT);
    filler.rotate_memtable_and_wait()
}

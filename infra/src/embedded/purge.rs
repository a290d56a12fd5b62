//! Rewriting the store's files without what has been deleted or overwritten.
//!
//! fjall keeps an old value in its journal until that is full, in a table until that is merged, and in a
//! replaced file for as long as a snapshot could read it. Each of those is brought to an end here.

use std::time::Duration;

use fjall::{Keyspace, KeyspaceCreateOptions};

use super::keyspaces::Keyspaces;

/// fjall begins a new journal at the first flush after this size, and has no call for that.
const JOURNAL_BYTES: usize = 64_000_000;
const FILLER_BYTES: usize = 1 << 20;
/// The writer takes a new snapshot at least once a second.
const NEW_SNAPSHOT: Duration = Duration::from_millis(1500);

pub fn purge(keyspaces: &Keyspaces) -> fjall::Result<()> {
    let options = || KeyspaceCreateOptions::default().max_memtable_size(8 << 20);
    let filler = keyspaces.database.keyspace("filler", options)?;
    for _ in 0..=JOURNAL_BYTES / FILLER_BYTES {
        filler.insert([0], vec![0; FILLER_BYTES])?;
    }
    filler.rotate_memtable_and_wait()?;
    let all: Vec<_> = keyspaces.all().collect();
    all.iter().try_for_each(|keyspace| keyspace.rotate_memtable_and_wait())?;
    let_go_of_the_past(&filler)?;
    all.iter().try_for_each(|keyspace| keyspace.major_compact())?;
    // The first compaction has found the dead large values. The next ones rewrite their files, and drop those.
    for _ in 0..2 {
        keyspaces.chunks.major_compact()?;
    }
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

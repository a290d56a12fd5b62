//! Noticing rows of different people that would get the same link. Who clicked it could never be told.
//!
//! Any two rows of ten million may be such a pair. So each link leaves a small entry in one of 64 piles,
//! chosen by its hash. Full piles go to a temporary file, and each pile is sorted alone at the end.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::thread;

use foldhash::quality::FixedState;
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Field, FileKind, Layout, Row, Rows};
use linkmill_model::{Code, Defaults, Draft, Problem, Site};

use crate::interpret::{Cells, links_of};

const PILES: usize = 64;
const BLOCK_ENTRIES: usize = 4096;

/// 8 bytes for the link's hash, 4 for the row's number and 4 for the hash of its other cells. So entries
/// sort by link, and then by row.
type Entry = [u8; 16];

#[derive(Default)]
pub struct SharedLinks {
    /// The entries of the last chunks. Working out each row's links takes longer than reading it, so other
    /// threads do that.
    under_way: VecDeque<mpsc::Receiver<thread::Result<Vec<Entry>>>>,
    piles: Vec<Pile>,
    file: Option<File>,
    blocks_written: u64,
}

#[derive(Default)]
struct Pile {
    entries: Vec<Entry>,
    /// The numbers of its blocks in the file.
    blocks: Vec<u64>,
}

fn link_of(entry: &Entry) -> &[u8] {
    &entry[..8]
}

fn row_of(entry: &Entry) -> u32 {
    u32::from_be_bytes([entry[8], entry[9], entry[10], entry[11]])
}

fn other_cells_of(entry: &Entry) -> &[u8] {
    &entry[12..]
}

impl SharedLinks {
    pub fn see(&mut self, manifest: &Manifest, rows: &Arc<Rows>, site: &Site) -> Result<(), Problem> {
        self.wait_for_chunks(rayon_core::current_num_threads() * 2)?;
        let (layout, defaults) = (manifest.layout.clone(), manifest.defaults.clone());
        let (rows, site, (done, entries)) = (Arc::clone(rows), site.clone(), mpsc::channel());
        // A panic on these threads would end the process, so it is handed back to the upload's own thread.
        rayon_core::spawn(move || {
            drop(done.send(catch_unwind(|| entries_of(&rows, &layout, &defaults, &site))))
        });
        self.under_way.push_back(entries);
        Ok(())
    }

    /// Until no more than `most` are under way.
    fn wait_for_chunks(&mut self, most: usize) -> Result<(), Problem> {
        while self.under_way.len() > most
            && let Some(entries) = self.under_way.pop_front()
        {
            let entries =
                entries.into_iter().flat_map(|entries| entries.unwrap_or_else(|panic| resume_unwind(panic)));
            entries.into_iter().try_for_each(|entry| self.add(entry)).map_err(no_room)?;
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry) -> io::Result<()> {
        self.piles.resize_with(PILES, Pile::default);
        let pile = &mut self.piles[usize::from(link_of(&entry)[0]) % PILES];
        pile.entries.push(entry);
        if pile.entries.len() == BLOCK_ENTRIES {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            file.write_all(pile.entries.as_flattened())?;
            pile.entries.clear();
            pile.blocks.push(self.blocks_written);
            self.blocks_written += 1;
        }
        Ok(())
    }

    fn sorted(&self, pile: &Pile) -> io::Result<Vec<Entry>> {
        let mut entries = vec![Entry::default(); pile.blocks.len() * BLOCK_ENTRIES];
        for (block, number) in entries.chunks_mut(BLOCK_ENTRIES).zip(&pile.blocks) {
            let offset = number * size_of_val(block) as u64;
            self.file.as_ref().map_or(Ok(()), |file| file.read_exact_at(block.as_flattened_mut(), offset))?;
        }
        entries.extend(&pile.entries);
        entries.sort_unstable_by_key(|entry| u128::from_be_bytes(*entry));
        Ok(entries)
    }

    /// Refuses the file if two of the rows that were seen so far would share a link.
    pub fn check(&mut self, layout: &Layout) -> Result<(), Problem> {
        self.wait_for_chunks(0)?;
        let mut first_pair = None::<(u32, u32)>;
        for pile in &self.piles {
            for sharing in self.sorted(pile).map_err(no_room)?.chunk_by(|a, b| link_of(a) == link_of(b)) {
                let differing =
                    sharing.iter().find(|entry| other_cells_of(entry) != other_cells_of(&sharing[0]));
                let pair = differing.map(|other| (row_of(&sharing[0]), row_of(other)));
                first_pair = first_pair.into_iter().chain(pair).min();
            }
        }
        let Some((first, second)) = first_pair else { return Ok(()) };
        let remedy = match layout.column_of(Field::Ref) {
            Some(_) => "fill in their refs",
            None if layout.kind == FileKind::OurResults => {
                "give like with the id of the job that these results are of, or refColumn"
            }
            None => "give refColumn (in JSON, a ref)",
        };
        let message = format!(
            "rows {first} and {second} would share a link although their other cells differ, and who clicked it could \
             not be told: {remedy} for a link each, or allow it with shareLinks=true"
        );
        Err(Code::RefMissing.because(message).with_field("refColumn"))
    }
}

/// One for each link of the rows that have no ref, unless the file has no other cells.
fn entries_of(rows: &Rows, layout: &Layout, defaults: &Defaults, site: &Site) -> Vec<Entry> {
    let decides_link = |column: u32| {
        layout.fields.iter().any(|&(field, at)| at == column && !matches!(field, Field::Title | Field::Tags))
    };
    let is_other: Vec<_> = (0..layout.columns.len() as u32).map(|column| !decides_link(column)).collect();
    if !is_other.contains(&true) {
        return Vec::new();
    }
    let ref_column = layout.column_of(Field::Ref);
    let has_ref = |row: &Row| ref_column.is_some_and(|column| !row.cell(column as usize).trim().is_empty());
    let mut entries = Vec::with_capacity(rows.len());
    for row in rows.iter().filter(|row| row.problem.is_none() && !has_ref(row)) {
        let mut other_cells = FixedState::default().build_hasher();
        for (column, cell) in row.cells().map(str::trim).enumerate() {
            if !cell.is_empty() && is_other.get(column) == Some(&true) {
                (column, cell).hash(&mut other_cells);
            }
        }
        let of_row = u128::from(row.number.unwrap_or(0)) << 32 | u128::from(other_cells.finish() as u32);
        let links = links_of(&Cells::new(layout, row), defaults).unwrap_or_default();
        for link in links.iter().filter(|link| !link.draft.must_be_new()) {
            entries.push((u128::from(identity(&link.draft, site)) << 64 | of_row).to_be_bytes());
        }
    }
    entries
}

/// A hash of all that makes two rows get one link.
fn identity(draft: &Draft, site: &Site) -> u64 {
    let Draft { long_url, domain, key, key_prefix, campaign, label, settings, .. } = draft;
    FixedState::default().hash_one((
        long_url,
        site.name_of(domain),
        key,
        key_prefix,
        campaign,
        label,
        settings,
    ))
}

fn no_room(error: io::Error) -> Problem {
    Code::Internal.because(format!("the rows cannot be compared in a temporary file: {error}"))
}

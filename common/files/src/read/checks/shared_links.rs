//! Noticing rows of different people that would get the same link. Who clicked it could never be told.
//!
//! Any two rows of ten million may be such a pair. So each link leaves a small entry in [`Piles`].

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::thread;

use foldhash::quality::FixedState;
use linkmill_model::job::Manifest;
use linkmill_model::rows::{Field, FileKind, Layout, Row, Rows};
use linkmill_model::{Code, Defaults, Draft, Problem, Site};

use crate::interpret::{Cells, links_of};
use crate::piles::Piles;

const MEMORY_BYTES: u64 = 4 << 20;

struct Entry {
    /// The hash of the link.
    link: u64,
    /// The row's number, and below it the hash of its other cells. So a link's entries sort by row.
    row: u64,
}

pub struct SharedLinks {
    /// The entries of the last chunks. Working out each row's links takes longer than reading it, so other
    /// threads do that.
    under_way: VecDeque<mpsc::Receiver<thread::Result<Vec<Entry>>>>,
    piles: Piles,
}

fn number_of(row: u64) -> u32 {
    (row >> 32) as u32
}

fn other_cells_of(row: u64) -> u32 {
    row as u32
}

impl Default for SharedLinks {
    fn default() -> Self {
        Self { under_way: VecDeque::new(), piles: Piles::within(MEMORY_BYTES) }
    }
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
            entries
                .into_iter()
                .try_for_each(|Entry { link, row }| self.piles.add(link, row))
                .map_err(no_room)?;
        }
        Ok(())
    }

    /// Refuses the file if two of the rows that were seen so far would share a link.
    pub fn check(&mut self, layout: &Layout) -> Result<(), Problem> {
        self.wait_for_chunks(0)?;
        let mut first_pair = None::<(u32, u32)>;
        let compare = |rows: &[u64]| {
            let differing = rows.iter().find(|row| other_cells_of(**row) != other_cells_of(rows[0]));
            let pair = differing.map(|other| (number_of(rows[0]), number_of(*other)));
            first_pair = first_pair.into_iter().chain(pair).min();
        };
        self.piles.for_each_hash(compare).map_err(no_room)?;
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
        let of_row = u64::from(row.number.unwrap_or(0)) << 32 | u64::from(other_cells.finish() as u32);
        let links = links_of(&Cells::new(layout, row), defaults).unwrap_or_default();
        for link in links.iter().filter(|link| !link.draft.must_be_new()) {
            entries.push(Entry { link: identity(&link.draft, site), row: of_row });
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

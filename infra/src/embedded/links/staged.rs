//! The writer's changes to links, from the checks of their conditions to their batch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bytes::Bytes;
use fjall::{OwnedWriteBatch, Snapshot};
use linkmill_backend::{ItemKey, Result};

use super::LinkPages;
use super::index::{KeyHash, NewEntries, PageNumber};
use super::page::Page;

/// Where the next page and the next entries of the index go.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    pub(super) last_page: PageNumber,
    pub entries: u64,
}

pub struct StagedLinks<'a> {
    links: &'a LinkPages,
    snapshot: &'a Snapshot,
    ends: &'a mut Ends,
    /// Those that were read or begun.
    pages: BTreeMap<PageNumber, StagedPage>,
    new_entries: NewEntries,
}

#[derive(Default)]
struct StagedPage {
    page: Page,
    is_changed: bool,
}

impl<'a> StagedLinks<'a> {
    pub fn new(links: &'a LinkPages, snapshot: &'a Snapshot, ends: &'a mut Ends) -> Self {
        Self { links, snapshot, ends, pages: BTreeMap::new(), new_entries: NewEntries::default() }
    }

    pub fn get(&mut self, key: &ItemKey) -> Result<Option<Bytes>> {
        let key = key.as_bytes();
        let page = self.page_with(key, self.links.index.hash(key))?;
        Ok(page.and_then(|staged| staged.page.get(key)).map(Bytes::copy_from_slice))
    }

    /// Gives the value that the key has, or else adds the link.
    pub fn insert(&mut self, key: &ItemKey, value: &[u8]) -> Result<Option<Bytes>> {
        let (key, hash) = (key.as_bytes(), self.links.index.hash(key.as_bytes()));
        if let Some(staged) = self.page_with(key, hash)? {
            return Ok(staged.page.get(key).map(Bytes::copy_from_slice));
        }
        self.append(key, hash, value);
        Ok(None)
    }

    /// `None` deletes. It cannot fail once the key has been read.
    pub fn set(&mut self, key: &ItemKey, value: Option<&[u8]>) -> Result<()> {
        let (key, hash) = (key.as_bytes(), self.links.index.hash(key.as_bytes()));
        match self.page_with(key, hash)? {
            Some(StagedPage { page, is_changed }) => {
                page.remove(key);
                value.into_iter().for_each(|value| page.push(key, value));
                *is_changed = true;
            }
            None => value.into_iter().for_each(|value| self.append(key, hash, value)),
        }
        Ok(())
    }

    fn page_with(&mut self, key: &[u8], hash: KeyHash) -> Result<Option<&mut StagedPage>> {
        for number in self.links.index.pages(hash).into_iter().chain(self.new_entries.pages(hash)) {
            let staged = match self.pages.entry(number) {
                Entry::Occupied(staged) => staged.into_mut(),
                Entry::Vacant(place) => place.insert(StagedPage {
                    page: self.links.read_page(self.snapshot, number)?,
                    is_changed: false,
                }),
            };
            if staged.page.get(key).is_some() {
                return Ok(self.pages.get_mut(&number));
            }
        }
        Ok(None)
    }

    /// Each batch begins a new page, since filling up a stored one would write its links again.
    fn append(&mut self, key: &[u8], hash: KeyHash, value: &[u8]) {
        let has_room = self.pages.last_key_value().is_some_and(|(_, last)| !last.page.is_full());
        if self.new_entries.is_empty() || !has_room {
            self.ends.last_page += 1;
        }
        let staged = self.pages.entry(self.ends.last_page).or_default();
        staged.page.push(key, value);
        staged.is_changed = true;
        self.new_entries.add(hash, self.ends.last_page);
    }

    pub fn add_to(self, batch: &mut OwnedWriteBatch) {
        for (number, staged) in self.pages.iter().filter(|(_, staged)| staged.is_changed) {
            batch.insert(&self.links.pages, number.to_be_bytes(), staged.page.pack());
        }
        if !self.new_entries.is_empty() {
            // This comes before the commit, so that whoever can see a page can also find its links.
            let entries = self.links.index.add(self.new_entries);
            self.ends.entries += entries.len() as u64;
            batch.insert(&self.links.entries, self.ends.entries.to_be_bytes(), entries.as_flattened());
        }
    }
}

//! A few links that arrived together, as one value of the store.

use std::ops::Range;

use linkmill_backend::{Error, Result, limits};

/// About a dozen usual links. A visit unpacks its link's whole page, and an edit writes it again.
const FULL_BYTES: usize = 2048;
/// Two bytes for the length of the key, and four for that of the value.
const HEADER_BYTES: usize = 6;
/// No page can grow past this, even if it has the shortest links and each is edited to the largest size.
const MAX_BYTES: usize = FULL_BYTES / HEADER_BYTES * limits::VALUE_BYTES;

/// Its items one after another, each as a header, the key and the value.
#[derive(Default)]
pub struct Page(Vec<u8>);

pub struct PageItem<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// Where it is in the page, with its header.
    place: Range<usize>,
}

impl Page {
    pub fn unpack(stored: &[u8]) -> Result<Self> {
        let damaged = |_| Error::Corrupt("page of links");
        let (size, packed) = lz4_flex::block::uncompressed_size(stored).map_err(damaged)?;
        lz4_flex::block::decompress(packed, size.min(MAX_BYTES)).map(Self).map_err(damaged)
    }

    pub fn pack(&self) -> Vec<u8> {
        lz4_flex::block::compress_prepend_size(&self.0)
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= FULL_BYTES
    }

    pub fn items(&self) -> impl Iterator<Item = PageItem<'_>> {
        std::iter::successors(self.item_at(0), |item| self.item_at(item.place.end))
    }

    fn item_at(&self, start: usize) -> Option<PageItem<'_>> {
        let (key_length, rest) = self.0.get(start..)?.split_first_chunk()?;
        let (value_length, rest) = rest.split_first_chunk()?;
        let (key, rest) = rest.split_at_checked(u16::from_be_bytes(*key_length).into())?;
        let value = rest.get(..u32::from_be_bytes(*value_length) as usize)?;
        Some(PageItem { key, value, place: start..start + HEADER_BYTES + key.len() + value.len() })
    }

    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.items().find(|item| item.key == key).map(|item| item.value)
    }

    /// The page must not have the key yet.
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.0.reserve(FULL_BYTES.saturating_sub(self.0.len()) + HEADER_BYTES + key.len() + value.len());
        self.0.extend((key.len() as u16).to_be_bytes());
        self.0.extend((value.len() as u32).to_be_bytes());
        self.0.extend_from_slice(key);
        self.0.extend_from_slice(value);
    }

    pub fn remove(&mut self, key: &[u8]) {
        let place = self.items().find(|item| item.key == key).map(|item| item.place);
        self.0.drain(place.unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_can_be_taken_from_any_place_and_the_others_stay() {
        let all: [(&[u8], &[u8]); 3] = [(b"a", b"first"), (b"ab", b""), (b"b", &[7; 70_000])];
        for (removed, _) in all {
            let mut page = Page::default();
            all.iter().for_each(|(key, value)| page.push(key, value));
            page.remove(removed);
            page.remove(b"absent");
            let page = Page::unpack(&page.pack()).unwrap();
            for (key, value) in all {
                assert_eq!(page.get(key), (key != removed).then_some(value));
            }
        }
    }
}

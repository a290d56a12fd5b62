use std::collections::hash_map::Entry;
use std::hash::Hash;

use foldhash::HashMap;

/// Gives each distinct value an index, so that a record can hold it once.
pub struct Interner<T> {
    pub values: Vec<T>,
    indexes: HashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), indexes: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn index(&mut self, value: T) -> u32 {
        // Mostly there is only one value, which then need not be hashed.
        if self.values.last() == Some(&value) {
            return self.values.len() as u32 - 1;
        }
        match self.indexes.entry(value) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.values.push(new.key().clone());
                *new.insert(self.values.len() as u32 - 1)
            }
        }
    }

    /// The index of `value`, or of `otherwise` if the value is new and there are `most` already.
    pub fn index_within(&mut self, most: usize, value: T, otherwise: impl FnOnce() -> T) -> u32 {
        let has_room = self.values.len() < most || self.indexes.contains_key(&value);
        self.index(if has_room { value } else { otherwise() })
    }
}

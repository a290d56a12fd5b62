//! Writes that share one batch and one fsync. Each is checked against those before it.

use std::collections::BTreeMap;

use bytes::Bytes;
use fjall::{PersistMode, Snapshot};
use linkmill_backend::{Action, Change, Condition, Error, Item, ItemKey, RecordKind, Result};
use tokio::sync::oneshot;

use super::keyspaces::Keyspaces;
use super::links::{Ends, StagedLinks, is_paged};

/// An answer that is held back until its group is on disk.
type Reply = Box<dyn FnOnce(Result<()>)>;

pub struct Group<'a> {
    keyspaces: &'a Keyspaces,
    snapshot: &'a Snapshot,
    links: Option<StagedLinks<'a>>,
    /// All else that the group will write. `None` deletes.
    staged: BTreeMap<ItemKey, Option<Bytes>>,
    replies: Vec<Reply>,
}

impl<'a> Group<'a> {
    pub fn new(keyspaces: &'a Keyspaces, snapshot: &'a Snapshot, link_ends: &'a mut Ends) -> Self {
        let links = keyspaces.link_pages().map(|pages| StagedLinks::new(pages, snapshot, link_ends));
        Self { keyspaces, snapshot, links, staged: BTreeMap::new(), replies: Vec::new() }
    }

    pub fn answer<T: 'static>(
        &mut self,
        reply: oneshot::Sender<Result<T>>,
        stage: impl FnOnce(&mut Self) -> Result<T>,
    ) {
        let answer = stage(self);
        self.replies.push(Box::new(|persisted| drop(reply.send(persisted.and(answer)))));
    }

    fn links_for(&mut self, key: &ItemKey) -> Option<&mut StagedLinks<'a>> {
        self.links.as_mut().filter(|_| is_paged(key))
    }

    fn current(&mut self, key: &ItemKey) -> Result<Option<Bytes>> {
        if let Some(links) = self.links_for(key) {
            return links.get(key);
        }
        self.staged.get(key).cloned().map_or_else(|| self.keyspaces.read(self.snapshot, key), Ok)
    }

    fn set(&mut self, key: ItemKey, value: Option<Bytes>) -> Result<()> {
        if let Some(links) = self.links_for(&key) {
            return links.set(&key, value.as_deref());
        }
        self.staged.insert(key, value);
        Ok(())
    }

    pub fn insert(&mut self, items: Vec<Item>) -> Result<Vec<Option<Bytes>>> {
        let stage = |(key, value): Item| {
            if let Some(links) = self.links_for(&key) {
                return links.insert(&key, &value);
            }
            let in_the_way = self.current(&key)?;
            if in_the_way.is_none() {
                self.staged.insert(key, Some(value));
            }
            Ok(in_the_way)
        };
        items.into_iter().map(stage).collect()
    }

    pub fn commit(&mut self, changes: Vec<Change>) -> Result<bool> {
        for Change { key, condition, .. } in &changes {
            let holds = match condition {
                // A link's page is read even so, since no read may fail once a part of the commit is staged.
                Condition::Any if is_paged(key) => self.current(key).map(|_| true)?,
                Condition::Any => true,
                Condition::Absent => self.current(key)?.is_none(),
                Condition::Equals(expected) => self.current(key)?.as_ref() == Some(expected),
            };
            if !holds {
                return Ok(false);
            }
        }
        for Change { key, action, .. } in changes {
            match action {
                Action::Put(value) => self.set(key, Some(value))?,
                Action::Delete => self.set(key, None)?,
                Action::Check => {}
            }
        }
        Ok(true)
    }

    pub fn writes(&self) -> usize {
        self.replies.len()
    }

    pub fn erases_chunks(&self) -> bool {
        self.staged.iter().any(|(key, value)| value.is_none() && key.is_in(RecordKind::Inputs))
    }

    /// Answers every write.
    pub fn persist(self) {
        let mut batch = self.keyspaces.database.batch().durability(Some(PersistMode::SyncData));
        for (key, value) in &self.staged {
            match value {
                Some(value) => batch.insert(self.keyspaces.of(key), key.as_bytes(), &**value),
                None => batch.remove(self.keyspaces.of(key), key.as_bytes()),
            }
        }
        self.links.into_iter().for_each(|links| links.add_to(&mut batch));
        let written = batch.commit();
        self.keyspaces.renew_snapshot();
        let failure = written.err().map(|error| self.keyspaces.failure.get_or_init(|| error.to_string()));
        for reply in self.replies {
            reply(failure.map_or(Ok(()), |cause| Err(Error::unavailable(cause.as_str()))));
        }
    }
}

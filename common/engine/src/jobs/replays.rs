//! Links that a chunk made after it was done.
//!
//! When two workers have the same chunk, the slower can still make a link for a row that the faster
//! has failed or answered with another link. If it then dies, that link can be missing from its lists,
//! and no result names it. It does no harm until a later row is given it as `existing`, so that row lists it.

use std::collections::{BTreeMap, BTreeSet};

use linkmill_model::job::ChunkMessage;
use linkmill_model::{Link, LinkId};
use linkmill_store::{Actor, Result, keys};

use super::Jobs;
use crate::parts::created_links::CreatedLink;

impl Jobs<'_> {
    /// A worker that is not the first to start a chunk calls this before it makes any link.
    pub async fn note_replay(self, chunk: &ChunkMessage) -> Result<()> {
        let key = keys::replayed_chunks(chunk.job);
        let note = self.0.db.transact(&Actor::System, async |tx| {
            let mut replayed = tx.get(&key).await?.unwrap_or_default();
            if replayed.0.insert(chunk.chunk) {
                tx.put(&key, &replayed);
            }
            Ok(())
        });
        note.await
    }

    /// Lists those of these links that a replayed chunk may have left out. Like
    /// [`Self::add_to_lists`], it gives the ids of any that it has had to delete instead.
    pub async fn make_sure_are_listed(self, links: &[(LinkId, Box<Link>)]) -> Result<Vec<LinkId>> {
        let jobs = BTreeSet::from_iter(links.iter().map(|(_, link)| link.origin.job));
        let found = self.0.db.get_many(jobs.iter().copied().map(keys::replayed_chunks).collect()).await?;
        let replayed = BTreeMap::from_iter(jobs.into_iter().zip(found));

        let mut by_chunk = BTreeMap::<_, BTreeMap<&LinkId, &Link>>::new();
        for (id, link) in links {
            let (job, Some(chunk)) = (link.origin.job, link.chunk) else { continue };
            if replayed[&job].as_ref().is_some_and(|replayed| replayed.0.contains(&chunk)) {
                by_chunk
                    .entry((&link.group.workspace, job, chunk))
                    .or_default()
                    .insert(link.listed_id(id), link);
            }
        }
        let mut deleted = Vec::new();
        for ((workspace, job, chunk), links) in by_chunk {
            let chunk = ChunkMessage { workspace: workspace.clone(), job, chunk };
            let links: Vec<_> =
                links.into_iter().map(|(id, link)| CreatedLink::new(id.clone(), link)).collect();
            deleted.extend(self.add_to_lists(&chunk, &links, self.0.clock.now(), true).await?);
        }
        Ok(deleted)
    }
}

//! Links that a chunk made after it was done.
//!
//! When two workers have the same chunk, the slower can still make a link for a row that the faster
//! has failed or answered with another link. If it then dies, that link can be missing from its lists,
//! and no result names it. A later row that is given it as `existing` lists it. Otherwise a worker looks for
//! it, before a recipient or the job itself is erased.

use std::collections::{BTreeMap, BTreeSet};

use linkmill_model::job::{ChunkMessage, Job, JobId};
use linkmill_model::{Link, LinkId, Time, WorkspaceName};
use linkmill_store::{Actor, Result, Scan, keys};

use super::Jobs;
use crate::parts::created_links::CreatedLink;

const JOBS_IN_A_READ: usize = 100;

/// Where every row has made its link, a second worker can only have found that same link.
fn may_have_unlisted_links(job: &Job) -> bool {
    job.status.has_ended() && job.counts.created < job.total
}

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

    /// The chunks of this job that may have left a link out of the lists.
    pub async fn replayed_chunks(self, job: &Job) -> Result<BTreeSet<u32>> {
        if !may_have_unlisted_links(job) {
            return Ok(BTreeSet::new());
        }
        Ok(self.0.db.get(&keys::replayed_chunks(job.id)).await?.unwrap_or_default().0)
    }

    /// The workspace's ended jobs that may have left a link out of the lists, each with the chunks that may have.
    pub async fn replayed_before(
        self,
        workspace: &WorkspaceName,
        submitted_before: Time,
    ) -> Result<Vec<(Job, BTreeSet<u32>)>> {
        let mut all = Scan::ascending(&self.0.db, keys::jobs(workspace, JobId::ALL_SHARDS)).skipping_newer();
        let (end, mut jobs, mut replayed) = (keys::time_prefix(submitted_before), Vec::new(), Vec::new());
        loop {
            let next = all.next_before(Some(&end)).await?.map(|(_, job)| job);
            let is_last = next.is_none();
            jobs.extend(next.filter(may_have_unlisted_links));
            if is_last || jobs.len() == JOBS_IN_A_READ {
                let keys = jobs.iter().map(|job| keys::replayed_chunks(job.id)).collect();
                let found = jobs.drain(..).zip(self.0.db.get_many(keys).await?);
                replayed.extend(found.filter_map(|(job, chunks)| Some((job, chunks?.0))));
            }
            if is_last {
                return Ok(replayed);
            }
        }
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

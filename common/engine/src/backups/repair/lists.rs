//! Putting each link of a backup on one page of each of its lists, and nothing else.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use linkmill_backend::ItemKey;
use linkmill_model::job::{JobId, Manifest};
use linkmill_model::{Generation, Link, LinkGroup, LinkState};
use linkmill_store::records::ListPage;
use linkmill_store::repo::link_lists;
use linkmill_store::{Actor, Db, Result, keys, with_retries};

use crate::parts::created_links::CreatedLink;

/// A list, a job and a chunk.
type PageName = (LinkGroup, JobId, u32);

#[derive(Default)]
pub struct ListRepair {
    /// A hash for each place in a list where a link belongs. They are sorted after the first pass.
    places: Vec<u64>,
    /// For each of those, whether a page has the link.
    is_listed: Vec<bool>,
    /// The links that no page has, each with its row.
    unlisted: BTreeMap<PageName, Vec<(u32, CreatedLink)>>,
    /// They tell the chunks of links of version 1, whose pages a replay has to find.
    manifests: BTreeMap<JobId, Manifest>,
}

/// Its lowest bit says whether the link is deleted.
fn place(list: &LinkGroup, generation: Generation, job: JobId, link_key: &ItemKey, is_deleted: bool) -> u64 {
    // A workspace's list holds links of every generation.
    let generation = list.campaign.as_ref().map(|_| generation);
    FixedState::default().hash_one((list, generation, job, link_key)) << 1 | u64::from(is_deleted)
}

/// Whether this is a link's record under one of its further keys, which no list or count includes.
pub fn is_alias(key: &ItemKey, link: &Link) -> bool {
    link.ids.first().is_some_and(|listed| keys::link(listed).item != *key)
}

/// A deleted link stays in its campaign's list, so that a replay of its chunk does not count it again.
fn places_of(key: &ItemKey, link: &Link) -> Vec<(LinkGroup, u64)> {
    if is_alias(key, link) {
        return Vec::new();
    }
    let is_deleted = link.state == LinkState::Deleted;
    let workspace = (!is_deleted).then(|| LinkGroup::of_workspace(&link.group.workspace));
    let campaign = link.group.campaign.is_some().then(|| link.group.clone());
    let with_place = |list| {
        let place = place(&list, link.generation, link.origin.job, key, is_deleted);
        (list, place)
    };
    workspace.into_iter().chain(campaign).map(with_place).collect()
}

impl ListRepair {
    pub fn see_link(&mut self, key: &ItemKey, link: &Link) {
        self.places.extend(places_of(key, link).iter().map(|(_, place)| place));
    }

    pub fn see_manifest(&mut self, job: JobId, manifest: Manifest) {
        self.manifests.insert(job, manifest);
    }

    pub fn end_first_pass(&mut self) {
        self.places.sort_unstable();
        self.is_listed = vec![false; self.places.len()];
    }

    /// Takes out the ids whose links are not in the backup, since another link could get such a key.
    /// The marks of deleted links are set by the links, which can be older than the page.
    pub fn mend_page(
        &mut self,
        list: &LinkGroup,
        generation: Generation,
        job: JobId,
        page: ListPage,
    ) -> ListPage {
        let mut mended = ListPage::default();
        for id in page.ids {
            let link_key = keys::link(&id).item;
            for is_deleted in [false, true] {
                if let Ok(found) =
                    self.places.binary_search(&place(list, generation, job, &link_key, is_deleted))
                {
                    self.is_listed[found] = true;
                    mended.ids.push(id.clone());
                    mended.deleted.push(is_deleted);
                }
            }
        }
        mended
    }

    /// Once every page has been mended.
    pub fn note_if_unlisted(&mut self, key: &ItemKey, link: &Link) {
        for (list, place) in places_of(key, link) {
            if self.places.binary_search(&place).is_ok_and(|found| !self.is_listed[found]) {
                let (job, row) = (link.origin.job, link.origin.row);
                let chunk = link.chunk.or_else(|| Some(self.manifests.get(&job)?.chunk_of(row)));
                let page =
                    self.unlisted.entry((list, job, chunk.unwrap_or(link.listed_in_chunk()))).or_default();
                page.extend(keys::parse_link(key).map(|id| (row, CreatedLink::new(id, link))));
            }
        }
    }

    /// It is safe to repeat.
    pub async fn add_unlisted(self, db: &Db) -> Result<()> {
        for ((list, job, chunk), mut links) in self.unlisted {
            links.sort_by_key(|(row, _)| *row);
            let key = keys::list_page(&list, job, chunk);
            let add = async |tx| {
                let added = link_lists::add(&tx, &key, &links, |(_, link)| link.entry()).await?;
                let imported = added.iter().map(|(_, link)| link.imported_clicks()).sum();
                linkmill_clicks::add_imported(&tx, &list, imported).await
            };
            with_retries(|| db.transact(&Actor::Operator, add)).await?;
        }
        Ok(())
    }
}

//! Lists keep each link's ref and tags. An edit or a deletion changes them there in the same commit.

use std::collections::BTreeMap;

use linkmill_backend::{ItemKey, limits};
use linkmill_model::{Link, LinkFacts, LinkGroup, LinkId};
use linkmill_store::repo::{campaigns, link_lists};
use linkmill_store::{Record, Result, Transaction, keys};

#[derive(Default)]
pub struct Relisting {
    by_page: BTreeMap<ItemKey, Vec<(LinkId, LinkFacts)>>,
    /// At most what they add to the commit, with their old states as its conditions.
    pub bytes: usize,
}

impl Relisting {
    /// Changes and bytes, for two pages and a filter.
    pub const MOST_FOR_A_LINK: (usize, usize) = (4, 5 * limits::VALUE_BYTES);

    pub async fn add(&mut self, tx: &Transaction, found_as: &LinkId, link: &Link) -> Result<()> {
        let (id, facts) = (link.listed_id(found_as), LinkFacts::of(link));
        let mut lists = vec![LinkGroup::of_workspace(&link.group.workspace)];
        lists.extend(campaigns::counts(tx, &link.membership()).await?.then(|| link.group.clone()));
        for list in lists {
            if self.by_page.is_empty() {
                // An update's chunk makes several commits at once, which mostly want this same page.
                tx.lock(&keys::list_page(&list, link.origin.job, link.listed_in_chunk())).await;
            }
            let key = link_lists::page_of(tx, &list, id, link).await?;
            if !self.by_page.contains_key(&key.item) {
                self.bytes +=
                    3 * tx.get(&key).await?.map_or(0, |page| page.plain_size()).min(limits::VALUE_BYTES);
            }
            self.bytes += facts.tags.iter().map(|tag| tag.len() + 5).sum::<usize>();
            self.by_page.entry(key.item).or_default().push((id.clone(), facts.clone()));
        }
        Ok(())
    }

    /// At most.
    pub fn changes(&self) -> usize {
        2 * self.by_page.len()
    }

    pub async fn write(self, tx: &Transaction) -> Result<()> {
        for (page, edited) in &self.by_page {
            link_lists::set_facts(tx, &keys::page_of(page), edited).await?;
        }
        Ok(())
    }
}

//! Making the records of a backup agree, if they were read at different moments.
//!
//! Links and campaigns are taken as they are, but a deletion that had begun is finished. All that
//! follows from them is worked out anew: lists, counts, and the campaigns' entries in the site's
//! configuration. So are the latest click counts, the schedule of webhooks and the counts of endpoints.
//!
//! It takes three passes over the file, and 9 bytes of memory for each link in each list.

mod lists;

use std::collections::{BTreeMap, BTreeSet};

use linkmill_backend::{Item, ItemKey, RecordKind};
use linkmill_clicks::BlockRepair;
use linkmill_model::job::{JobId, Manifest};
use linkmill_model::team::Workspace;
use linkmill_model::webhook::{Delivery, Event};
use linkmill_model::{
    Campaign, CampaignState, ConfigEntry, Generation, Link, LinkGroup, LinkState, WorkspaceName,
};
use linkmill_store::records::{ConfigVersion, Due, ListPage, OpenJob};
use linkmill_store::repo::link_lists;
use linkmill_store::{Db, Record, Result, keys, with_retries};

use self::lists::{ListRepair, is_alias};

#[derive(Default)]
pub struct Repair {
    lists: ListRepair,
    click_blocks: BlockRepair,
    campaigns: BTreeMap<LinkGroup, Campaign>,
    config_version: u64,
    endpoints: BTreeMap<WorkspaceName, u32>,
    open_jobs: BTreeSet<JobId>,
    /// The workspaces that have a click log.
    logs: Vec<WorkspaceName>,
}

impl Repair {
    /// The first pass. A record that cannot be read is passed over, here and later, and restored as it is.
    pub fn see(&mut self, item @ (key, value): &Item) -> Option<()> {
        match key.kind()? {
            RecordKind::Links => self.lists.see_link(key, &Link::decode(value).ok()?),
            RecordKind::Inputs => {
                self.lists.see_manifest(keys::parse_manifest(key)?, Manifest::decode(value).ok()?)
            }
            RecordKind::Campaigns => {
                let campaign = Campaign { links: 0, ..Campaign::decode(value).ok()? };
                self.config_version = self.config_version.max(campaign.generation);
                let group = LinkGroup::of_campaign(&keys::parse_workspace(key)?, campaign.name.clone());
                self.campaigns.insert(group, campaign);
            }
            RecordKind::Meta if *key == keys::config_version().item => {
                self.config_version = self.config_version.max(ConfigVersion::decode(value).ok()?.number);
            }
            RecordKind::Endpoints => *self.endpoints.entry(keys::parse_workspace(key)?).or_default() += 1,
            RecordKind::LogHeads => self.logs.push(keys::parse_workspace(key)?),
            RecordKind::OpenJobs => self.open_jobs.extend([OpenJob::decode(value).ok()?.job]),
            _ => self.click_blocks.see(item)?,
        }
        Some(())
    }

    pub fn end_first_pass(&mut self) {
        self.lists.end_first_pass();
        self.config_version += 1;
        for campaign in self.campaigns.values_mut().filter(|campaign| campaign.state.deleting) {
            *campaign = campaign.clone().deleted(self.config_version);
        }
    }

    fn generation_of(&self, group: &LinkGroup) -> Generation {
        self.campaigns.get(group).map_or(0, |campaign| campaign.generation)
    }

    /// The second pass, over all but the links. Gives the items to store in place of this one.
    pub fn mend(&mut self, item: Item) -> Vec<Item> {
        self.replacement_for(&item).unwrap_or_else(|| vec![item])
    }

    /// `None` if the item stays as it is.
    fn replacement_for(&mut self, item @ (key, value): &Item) -> Option<Vec<Item>> {
        Some(match key.kind()? {
            RecordKind::Lists => {
                let ((list, job, _), page) = (keys::parse_list_page(key)?, ListPage::decode(value).ok()?);
                let page = self.lists.mend_page(&list, self.generation_of(&list), job, page);
                Vec::from_iter((!page.ids.is_empty()).then(|| (key.clone(), page.encode())))
            }
            RecordKind::Workspaces => {
                let mut workspace = Workspace::decode(value).ok()?;
                workspace.endpoints = self.endpoints.get(&workspace.name).copied().unwrap_or(0);
                vec![(key.clone(), workspace.encode())]
            }
            // A job that is open in the backup will end again, and be announced then.
            RecordKind::Events if self.open_jobs.contains(&Event::decode(value).ok()?.job.id) => Vec::new(),
            RecordKind::Deliveries => {
                let delivery = Delivery::decode(value).ok()?;
                let entry = Due::of(&delivery).map(|due| (keys::schedule_entry(&due).item, due.encode()));
                let is_kept = !self.open_jobs.contains(&delivery.id.job);
                [item.clone()].into_iter().chain(entry).filter(|_| is_kept).collect()
            }
            RecordKind::Schedule | RecordKind::ListFilters | RecordKind::LinkCounts => Vec::new(),
            // These are among the last items.
            RecordKind::ClickBlocks => Vec::new(),
            RecordKind::Campaigns if Campaign::decode(value).is_ok() => Vec::new(),
            RecordKind::SiteConfig if matches!(ConfigEntry::decode(value), Ok(ConfigEntry::Campaign(..))) => {
                Vec::new()
            }
            RecordKind::Meta if *key == keys::config_version().item => Vec::new(),
            _ => return None,
        })
    }

    /// The third pass, over the links. A link's records under its several keys may have been read at different
    /// moments, so all are made from the first.
    pub fn mend_link(&mut self, (key, value): Item) -> Vec<Item> {
        let Ok(link) = Link::decode(&value) else { return vec![(key, value)] };
        if is_alias(&key, &link) {
            return Vec::new();
        }
        let is_of_deleted_campaign = link.generation != self.generation_of(&link.group);
        let value = if is_of_deleted_campaign { link.deleted().encode() } else { value };
        if !is_of_deleted_campaign {
            self.count_and_list(&key, &link);
        }
        let aliases = link.ids.iter().skip(1).map(|id| keys::link(id).item);
        [key].into_iter().chain(aliases).map(|key| (key, value.clone())).collect()
    }

    fn count_and_list(&mut self, key: &ItemKey, link: &Link) {
        let is_live = link.state != LinkState::Deleted;
        if let Some(name) = link.group.campaign.as_ref().filter(|_| is_live) {
            let mut campaign = Campaign::or_new(self.campaigns.remove(&link.group), name, link.created_at);
            campaign.links += 1;
            self.campaigns.insert(link.group.clone(), campaign);
        }
        if is_live || self.open_jobs.contains(&link.origin.job) {
            self.lists.note_if_unlisted(key, link);
        }
    }

    /// The records that the second pass has left out.
    pub fn last_items(&self) -> Vec<Item> {
        let version = ConfigVersion { number: self.config_version, last_changed: None };
        let mut items = vec![(keys::config_version().item, version.encode())];
        for (group, campaign) in &self.campaigns {
            items.push((keys::campaign(group).item, campaign.encode()));
            if campaign.state != CampaignState::default() {
                let entry = ConfigEntry::Campaign(group.clone(), campaign.state.clone());
                items.push((keys::campaign_state(group).item, entry.encode()));
            }
        }
        items.extend(self.click_blocks.heads());
        items
    }

    /// Once all items are in the store. It is safe to repeat.
    pub async fn finish(self, db: &Db) -> Result<()> {
        self.lists.add_unlisted(db).await?;
        link_lists::read_all_facts_anew(db).await?;
        for workspace in &self.logs {
            with_retries(|| linkmill_clicks::count_tail_again(db, workspace)).await?;
        }
        for (group, campaign) in self.campaigns.iter().filter(|(_, campaign)| campaign.is_deleted) {
            with_retries(|| linkmill_clicks::forget_campaign(db, group, campaign)).await?;
        }
        Ok(())
    }
}

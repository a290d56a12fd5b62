use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::job::{ChunkMessage, JobId};
use linkmill_model::{
    Campaign, CampaignName, ConfigEntry, Domain, Key, Link, LinkGroup, LinkId, Membership, Serial,
    WorkspaceName, name_of_spellings,
};

use super::{RecordKey, campaign_bytes, group_bytes, meta};
use crate::records::{ChangeEntry, ConfigVersion, ListFilter, ListPage, Spellings};

const LIST_SHARDS: u8 = 8;
/// A workspace has these besides, for single links, each of which is a page.
const SINGLE_LINK_SHARDS: u8 = 32;
pub const LINK_COUNT_SHARDS: usize = 8;
/// Each shard of the change log keeps this many entries, and then overwrites the oldest.
pub(crate) const CHANGES_KEPT: u64 = 1024;

pub fn link(id: &LinkId) -> RecordKey<Link> {
    RecordKey::new(RecordKind::Links, &[id.key.as_str().as_bytes(), &[0], id.domain.as_str().as_bytes()], &[])
}

/// The id that [`link`] was given.
pub fn parse_link(key: &ItemKey) -> Option<LinkId> {
    let (key, domain) = str::from_utf8(key.own_partition()).ok()?.split_once('\0')?;
    let domain = if domain.is_empty() { Domain::DEFAULT } else { Domain::parse(domain).ok()? };
    Some(LinkId { domain, key: Key::parse(key).ok()? })
}

/// The chosen keys that the text is a spelling of.
pub fn spellings(domain: &Domain, text: &str) -> RecordKey<Spellings> {
    RecordKey::new(RecordKind::Spellings, &[&name_of_spellings(domain, text)], &[])
}

/// Some of the keys that begin with this text, which ends with their first `&`.
pub fn keys_beginning(domain: &Domain, text: &str) -> RecordKey<Spellings> {
    RecordKey::new(RecordKind::Spellings, &[&name_of_spellings(domain, text), b"&"], &[])
}

/// For an input whose first keys are all taken: the attempt from which to look for a free one.
pub fn chain_hint(chain: &[u8; 32]) -> RecordKey<u64> {
    RecordKey::new(RecordKind::ChainHints, &[chain], &[])
}

/// How many visits have been counted against a link's `maxClicks`.
pub fn spent_clicks(serial: Serial) -> RecordKey<u64> {
    RecordKey::new(RecordKind::Spent, &[&serial.to_be_bytes()], &[])
}

pub fn next_serial() -> RecordKey<u64> {
    meta("next serial")
}

/// It follows from the job and the chunk, so a replay writes the same page again.
pub fn list_page(group: &LinkGroup, job: JobId, chunk: u32) -> RecordKey<ListPage> {
    let shard = match job.wide_shard().filter(|_| group.campaign.is_none()) {
        Some(wide) => LIST_SHARDS + wide % SINGLE_LINK_SHARDS,
        None => job.narrow_shard().wrapping_add(chunk as u8) % LIST_SHARDS,
    };
    RecordKey::new(
        RecordKind::Lists,
        &[&[shard], &group_bytes(group)],
        &[job.as_bytes(), &chunk.to_be_bytes()],
    )
}

pub fn workspace_page(chunk: &ChunkMessage) -> RecordKey<ListPage> {
    list_page(&LinkGroup::of_workspace(&chunk.workspace), chunk.job, chunk.chunk)
}

/// The group, the job and the chunk that [`list_page`] was given.
pub fn parse_list_page(key: &ItemKey) -> Option<(LinkGroup, JobId, u32)> {
    let (job, chunk) = key.sort().split_first_chunk()?;
    let names = str::from_utf8(key.own_partition().get(1..)?).ok()?;
    let (workspace, campaign) = names.split_once('\0')?;
    let campaign = if campaign.is_empty() { None } else { Some(CampaignName::parse(campaign).ok()?) };
    let group = LinkGroup { workspace: WorkspaceName::parse(workspace).ok()?, campaign };
    Some((group, JobId::from_bytes(*job), u32::from_be_bytes(chunk.try_into().ok()?)))
}

pub fn list_pages(group: &LinkGroup) -> Vec<RecordKey<ListPage>> {
    let partition = |shard| RecordKey::new(RecordKind::Lists, &[&[shard], &group_bytes(group)], &[]);
    let for_single_links = if group.campaign.is_none() { SINGLE_LINK_SHARDS } else { 0 };
    (0..LIST_SHARDS + for_single_links).map(partition).collect()
}

/// A campaign's pages are few enough to be read, and a single link's page is no larger than a filter.
fn has_filters(list: &RecordKey<ListPage>) -> bool {
    let partition = list.item.own_partition();
    partition[0] < LIST_SHARDS && partition.ends_with(&[0])
}

/// The filter of a page, or of the pages of its partition, if they have one.
pub fn list_filter(page: &RecordKey<ListPage>) -> Option<RecordKey<ListFilter>> {
    let (partition, sort) = (page.item.own_partition(), page.item.sort());
    has_filters(page).then(|| RecordKey::new(RecordKind::ListFilters, &[partition], &[sort]))
}

/// The page that this is the key of, or the key of whose filter.
pub fn page_of(key: &ItemKey) -> RecordKey<ListPage> {
    RecordKey::new(RecordKind::Lists, &[key.own_partition()], &[key.sort()])
}

pub(crate) fn change_count(shard: usize) -> RecordKey<u64> {
    RecordKey::new(RecordKind::ChangeLog, &[&[shard as u8]], &[])
}

pub(crate) fn change_entry(shard: usize, number: u64) -> RecordKey<ChangeEntry> {
    let place = (number % CHANGES_KEPT) as u16;
    RecordKey::new(RecordKind::ChangeLog, &[&[shard as u8]], &[&place.to_be_bytes()])
}

pub fn campaign(group: &LinkGroup) -> RecordKey<Campaign> {
    RecordKey::new(RecordKind::Campaigns, &[group.workspace.as_str().as_bytes()], &[campaign_bytes(group)])
}

/// How many links the chunks of jobs have added to a campaign, in shards that are summed.
pub fn link_counts(Membership { group, generation }: &Membership) -> [RecordKey<u64>; LINK_COUNT_SHARDS] {
    let (group, generation) = (group_bytes(group), generation.to_be_bytes());
    std::array::from_fn(|shard| {
        RecordKey::new(RecordKind::LinkCounts, &[&[shard as u8], &group], &[&generation])
    })
}

/// The workspace in the key of one of its campaigns or endpoints, or of its click log's head.
pub fn parse_workspace(key: &ItemKey) -> Option<WorkspaceName> {
    WorkspaceName::parse(str::from_utf8(key.own_partition()).ok()?).ok()
}

pub fn campaigns(workspace: &WorkspaceName) -> [RecordKey<Campaign>; 1] {
    [campaign(&LinkGroup::of_workspace(workspace))]
}

pub fn config_version() -> RecordKey<ConfigVersion> {
    // This is its name in stores of format 1.
    meta("directory version")
}

fn config_entry(letter: &[u8], name: &[u8]) -> RecordKey<ConfigEntry> {
    RecordKey::new(RecordKind::SiteConfig, &[], &[letter, name])
}

pub fn config_entries() -> [RecordKey<ConfigEntry>; 1] {
    [config_entry(&[], &[])]
}

pub fn domain(name: &Domain) -> RecordKey<ConfigEntry> {
    config_entry(b"d", name.as_str().as_bytes())
}

pub fn blocked_host(host: &Domain) -> RecordKey<ConfigEntry> {
    config_entry(b"b", host.as_str().as_bytes())
}

pub fn campaign_state(group: &LinkGroup) -> RecordKey<ConfigEntry> {
    config_entry(b"h", &group_bytes(group))
}

use linkmill_backend::RecordKind;
use linkmill_model::job::JobId;
use linkmill_model::{Campaign, ConfigEntry, Domain, Link, LinkGroup, LinkId, Serial, WorkspaceName};

use super::{RecordKey, campaign_bytes, group_bytes, meta};
use crate::records::{ChangeEntry, ListPage};

const LIST_SHARDS: u8 = 8;
/// Each shard of the change log keeps this many entries, and then overwrites the oldest.
pub(crate) const CHANGES_KEPT: u64 = 1024;

pub fn link(id: &LinkId) -> RecordKey<Link> {
    RecordKey::new(RecordKind::Links, &[id.key.as_str().as_bytes(), &[0], id.domain.as_str().as_bytes()], &[])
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
    let shard = job.shard().wrapping_add(chunk as u8) % LIST_SHARDS;
    RecordKey::new(
        RecordKind::Lists,
        &[&[shard], &group_bytes(group)],
        &[job.as_bytes(), &chunk.to_be_bytes()],
    )
}

pub fn list_pages(group: &LinkGroup) -> Vec<RecordKey<ListPage>> {
    let partition = |shard| RecordKey::new(RecordKind::Lists, &[&[shard], &group_bytes(group)], &[]);
    (0..LIST_SHARDS).map(partition).collect()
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

pub fn campaigns(workspace: &WorkspaceName) -> [RecordKey<Campaign>; 1] {
    [campaign(&LinkGroup::of_workspace(workspace))]
}

pub fn config_version() -> RecordKey<u64> {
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

use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::tally::{Block, Periods, Run, Tally};
use linkmill_model::{LinkGroup, Serial, Time};

use super::{RecordKey, group_bytes, time_prefix};

const MARK_SHARDS: u8 = 4;
/// Each process adds to one shard of a campaign's or workspace's tally, so that workers seldom collide.
pub const TALLY_SHARDS: u8 = 4;

/// Says that one part of a click batch has been counted.
pub fn click_mark(batch: &[u8; 16], part: u32) -> RecordKey<()> {
    RecordKey::new(RecordKind::ClickMarks, &[&[batch[15] % MARK_SHARDS]], &[batch, &part.to_be_bytes()])
}

pub fn click_marks() -> Vec<RecordKey<()>> {
    (0..MARK_SHARDS).map(|shard| RecordKey::new(RecordKind::ClickMarks, &[&[shard]], &[])).collect()
}

pub fn click_block(block: u64) -> RecordKey<Block> {
    RecordKey::new(RecordKind::ClickBlocks, &[&block.to_be_bytes()], &[])
}

/// The block's number in the key of its head, of one of its runs, or of one of its links' tallies.
pub fn parse_click_block(key: &ItemKey) -> Option<u64> {
    let number = |bytes: &[u8]| bytes.try_into().ok().map(u64::from_be_bytes);
    match key.kind()? {
        RecordKind::ClickBlocks | RecordKind::ClickRuns => number(key.own_partition()),
        RecordKind::Tallies => number(key.own_partition().strip_prefix(b"l")?).map(Block::number_of),
        _ => None,
    }
}

pub fn click_run(block: u64, run: u64) -> RecordKey<Run> {
    RecordKey::new(RecordKind::ClickRuns, &[&block.to_be_bytes()], &[&run.to_be_bytes()])
}

pub fn click_runs(block: u64) -> [RecordKey<Run>; 1] {
    [click_run(block, 0)]
}

pub fn link_tally(serial: Serial) -> RecordKey<Tally> {
    RecordKey::new(RecordKind::Tallies, &[b"l", &serial.to_be_bytes()], &[])
}

pub fn group_tally(group: &LinkGroup, shard: u8) -> RecordKey<Tally> {
    RecordKey::new(RecordKind::Tallies, &[b"s", &[shard], &group_bytes(group)], &[])
}

pub fn group_tallies(group: &LinkGroup) -> Vec<RecordKey<Tally>> {
    (0..TALLY_SHARDS).map(|shard| group_tally(group, shard)).collect()
}

/// A page sorts by its latest period.
pub fn tally_page(tally: &RecordKey<Tally>, latest: Time, generation: u32) -> RecordKey<Periods> {
    let sort: [&[u8]; 2] = [&time_prefix(latest), &generation.to_be_bytes()];
    RecordKey::new(RecordKind::TallyPages, &[tally.item.partition()], &sort)
}

pub fn tally_pages(tally: &RecordKey<Tally>) -> [RecordKey<Periods>; 1] {
    [RecordKey::new(RecordKind::TallyPages, &[tally.item.partition()], &[])]
}

use linkmill_backend::{ItemKey, RecordKind};
use linkmill_model::tally::{Block, Periods, Run, Tally};
use linkmill_model::visits::{LogHead, Position, Segment};
use linkmill_model::{LinkGroup, Serial, Time, WorkspaceName};

use super::{RecordKey, group_bytes, time_prefix};
use crate::records::{LastFold, LogDay, LogIndex};

const MARK_SHARDS: u8 = 4;
/// A campaign's or workspace's clicks go to the first shard of its tally. All else is added to the others.
pub const TALLY_SHARDS: u8 = 4;

/// Says that one part of a click batch has been counted.
pub fn click_mark(batch: &[u8; 16], part: u32) -> RecordKey<()> {
    RecordKey::new(RecordKind::ClickMarks, &[&[batch[15] % MARK_SHARDS]], &[batch, &part.to_be_bytes()])
}

pub fn click_marks() -> Vec<RecordKey<()>> {
    (0..MARK_SHARDS).map(|shard| RecordKey::new(RecordKind::ClickMarks, &[&[shard]], &[])).collect()
}

pub fn log_head(workspace: &WorkspaceName) -> RecordKey<LogHead> {
    RecordKey::new(RecordKind::LogHeads, &[workspace.as_str().as_bytes()], &[])
}

pub fn last_fold(workspace: &WorkspaceName) -> RecordKey<LastFold> {
    RecordKey::new(RecordKind::LastFolds, &[workspace.as_str().as_bytes()], &[])
}

/// Each is a partition of its own, since one partition could not take a busy log.
pub fn log_segment(workspace: &WorkspaceName, number: u64) -> RecordKey<Segment> {
    RecordKey::new(
        RecordKind::LogSegments,
        &[workspace.as_str().as_bytes(), &[0], &number.to_be_bytes()],
        &[],
    )
}

pub fn log_day(workspace: &WorkspaceName, day: i64) -> RecordKey<LogDay> {
    RecordKey::new(RecordKind::LogDays, &[workspace.as_str().as_bytes()], &[&day.max(0).to_be_bytes()])
}

/// It sorts by the position at which its visits end.
pub fn log_index(workspace: &WorkspaceName, block: u64, end: Position) -> RecordKey<LogIndex> {
    let partition: [&[u8]; 2] = [&block.to_be_bytes(), workspace.as_str().as_bytes()];
    RecordKey::new(RecordKind::LogIndex, &partition, &[&end.to_be_bytes()])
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

use linkmill_backend::RecordKind;
use linkmill_model::conversion::Conversion;
use linkmill_model::{RefHash, WorkspaceName};

use super::RecordKey;

const SHARDS: u8 = 8;

fn partition(workspace: &WorkspaceName, shard: u8) -> RecordKey<Conversion> {
    RecordKey::new(RecordKind::Conversions, &[&[shard], workspace.as_str().as_bytes()], &[])
}

pub fn conversion(workspace: &WorkspaceName, id: &str) -> RecordKey<Conversion> {
    partition(workspace, RefHash::of(id).0[0] % SHARDS).with_sort(id.as_bytes())
}

pub fn conversions(workspace: &WorkspaceName) -> Vec<RecordKey<Conversion>> {
    (0..SHARDS).map(|shard| partition(workspace, shard)).collect()
}

/// Says that the conversion with this id may be that recipient's.
pub fn conversion_of_ref(workspace: &WorkspaceName, recipient: RefHash, id: &str) -> RecordKey<()> {
    RecordKey::new(
        RecordKind::ConversionRefs,
        &[&recipient.0, workspace.as_str().as_bytes()],
        &[id.as_bytes()],
    )
}

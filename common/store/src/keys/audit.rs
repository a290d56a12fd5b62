//! The audit trails: one for each workspace, and under `None` the server's own.
//!
//! Entries have ids of the same kind as jobs, which sort by time and name a shard. The entry of a job's
//! submission has that job's id, so a link leads to it.

use linkmill_backend::RecordKind;
use linkmill_model::audit::AuditEntry;
use linkmill_model::job::JobId;
use linkmill_model::{RefHash, Serial, WorkspaceName};

use super::RecordKey;
use crate::records::AuditedLink;

fn audit_partition(trail: Option<&WorkspaceName>, shard: u8) -> RecordKey<AuditEntry> {
    RecordKey::new(RecordKind::Audit, &[&[shard], trail.map_or("", WorkspaceName::as_str).as_bytes()], &[])
}

pub fn audit_entry(trail: Option<&WorkspaceName>, id: JobId) -> RecordKey<AuditEntry> {
    audit_partition(trail, id.shard()).with_sort(id.as_bytes())
}

pub fn audit_entries(trail: Option<&WorkspaceName>) -> Vec<RecordKey<AuditEntry>> {
    JobId::ALL_SHARDS.map(|shard| audit_partition(trail, shard)).collect()
}

/// Leads from a link to an entry about an edit of it, or its deletion.
pub fn link_change(link: Serial, entry: JobId) -> RecordKey<JobId> {
    link_changes(link).with_sort(entry.as_bytes())
}

pub fn link_changes(link: Serial) -> RecordKey<JobId> {
    RecordKey::new(RecordKind::LinkChanges, &[&link.to_be_bytes()], &[])
}

/// Leads from a ref to a link whose entries hold it, even after the link has lost it.
pub fn audited_link(workspace: &WorkspaceName, reference: RefHash, link: Serial) -> RecordKey<AuditedLink> {
    audited_links(workspace, reference).with_sort(&link.to_be_bytes())
}

pub fn audited_links(workspace: &WorkspaceName, RefHash(hash): RefHash) -> RecordKey<AuditedLink> {
    RecordKey::new(RecordKind::AuditedLinks, &[&hash, workspace.as_str().as_bytes()], &[])
}

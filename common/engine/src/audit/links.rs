//! Entries about single links. Only these hold what an erasure must clear, so each is indexed by its refs.

use linkmill_backend::Item;
use linkmill_model::api::LinkView;
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::{Job, Task};
use linkmill_model::{Link, LinkId, LinkState, Origin, RefHash, SiteConfig};
use linkmill_store::records::AuditedLink;
use linkmill_store::{Record, RecordKey, Transaction, keys};
use serde_json::{Value, json};

use super::Auditor;
use crate::parts::created_links::CreatedLink;

/// They follow from other fields, or from the time.
const DERIVED: [&str; 8] =
    ["shortUrl", "key", "domain", "status", "statusCause", "clicksLeft", "createdAt", "updatedAt"];

pub struct LinkAuditor<'a> {
    pub auditor: Auditor,
    pub config: &'a SiteConfig,
}

fn index_record(link: &Link) -> Option<(RecordKey<AuditedLink>, AuditedLink)> {
    let key = keys::audited_link(&link.group.workspace, RefHash::of(link.reference.as_deref()?), link.serial);
    Some((key, AuditedLink::of(link)))
}

impl LinkAuditor<'_> {
    fn fields(&self, id: &LinkId, link: &Link) -> Value {
        let mut fields = json!(LinkView::new(id.clone(), link.clone(), self.config, 0, self.auditor.time));
        fields
            .as_object_mut()
            .into_iter()
            .for_each(|all| all.retain(|name, _| !DERIVED.contains(&name.as_str())));
        fields
    }

    /// For an edit or a deletion.
    pub fn put(&self, tx: &Transaction, id: &LinkId, old: &Link, new: &Link) {
        let (before, mut after) = (self.fields(id, old), self.fields(id, new));
        if new.password_hash.is_some() && new.password_hash != old.password_hash {
            after["password"] = "(set)".into();
        }
        let (action, values) = match new.state {
            LinkState::Deleted => (Action::LinkDeleted, Some(Values::of_removed(before))),
            _ => (Action::LinkEdited, Values::of_edit(before, after)),
        };
        let Some(values) = values else { return };
        self.auditor.put(tx, Some(&old.group.workspace), action, self.config.site.short_url(id), values);
        tx.put(&keys::link_change(old.serial, self.auditor.id), &self.auditor.id);
        [old, new].into_iter().filter_map(index_record).for_each(|(key, record)| tx.put(&key, &record));
    }
}

/// What the worker writes for a single link that it has made. The gateway makes no commit for such a job.
pub fn entries_of_single_link(job: &Job, created: &CreatedLink, config: &SiteConfig) -> Vec<Item> {
    let (Task::Link { draft, .. }, Some(actor)) = (&job.task, &job.submitted_by) else { return Vec::new() };
    let origin = Origin { job: job.id, row: 1 };
    let link =
        Link::new((**draft).clone(), job.workspace.clone(), origin, created.facts.serial, job.created_at);
    let auditor = LinkAuditor { auditor: Auditor::of_job(actor, job), config };
    let values = Values::of_new(auditor.fields(&created.id, &link));
    let entry = auditor.auditor.entry(Action::LinkCreated, config.site.short_url(&created.id), values);
    let index = index_record(&link).map(|(key, record)| (key.item, record.encode()));
    index
        .into_iter()
        .chain([(keys::audit_entry(Some(&job.workspace), job.id).item, entry.encode())])
        .collect()
}

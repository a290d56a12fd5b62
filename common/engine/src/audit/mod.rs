//! The audit trail. Each service writes its entries with an [`Auditor`], in the commit of the change itself.

mod auditor;
mod erasure;
mod links;

use std::collections::BTreeSet;
use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{AuditQuery, AuditView};
use linkmill_model::audit::{Action, Values};
use linkmill_model::job::JobId;
use linkmill_model::{Link, WorkspaceName};
use linkmill_store::{Cursor, Page, PageRequest, Result, Scan, keys};
use serde_json::Value;

pub(crate) use self::auditor::Auditor;
pub(crate) use self::links::{LinkAuditor, entries_of_single_link};
use crate::caller::Caller;
use crate::context::Context;
use crate::links::{LinkName, Links};

#[derive(Clone, Copy)]
pub struct Audit<'a>(pub(crate) &'a Arc<Context>);

impl Audit<'_> {
    /// Newest first.
    pub async fn list(
        self,
        caller: &Caller,
        query: AuditQuery,
        page: PageRequest,
    ) -> Result<Page<AuditView>> {
        let trail = caller.workspace_or_server(query.workspace.as_deref(), query.server)?;
        let all = Scan::new(&self.0.db, keys::audit_entries(trail.as_ref()), Order::Descending, page.after);
        Ok(all.filtered_page(page.limit, |entry| query.matches(entry)).await?.map(Into::into))
    }

    /// Newest first: the link's own entries, and those of the jobs that made or changed it.
    pub async fn history(
        self,
        caller: &Caller,
        name: &LinkName,
        page: PageRequest,
    ) -> Result<Page<AuditView>> {
        let (db, link) = (&self.0.db, self.link_or_its_remains(caller, name).await?);
        let own = Scan::new(db, [keys::link_changes(link.serial)], Order::Descending, page.after.clone());
        let is_ahead =
            |id: &JobId| page.after.as_ref().is_none_or(|Cursor(after)| id.as_bytes()[..] < after[..]);
        let mut ids = BTreeSet::from_iter(link.jobs().filter(is_ahead));
        ids.extend(own.page(page.limit + 1).await?.items);

        let newest = Vec::from_iter(ids.iter().rev().take(page.limit).copied());
        let next = newest.last().filter(|_| ids.len() > page.limit).map(|id| Cursor(id.as_bytes().to_vec()));
        let keys = newest.iter().map(|id| keys::audit_entry(Some(&caller.workspace), *id)).collect();
        Ok(Page { items: db.get_many(keys).await?.into_iter().flatten().map(Into::into).collect(), next })
    }

    /// A deleted link has a history too, which says who deleted it.
    async fn link_or_its_remains(self, caller: &Caller, name: &LinkName) -> Result<Link> {
        if let Ok(id) = Links(self.0).id_of(name)
            && let Some(link) = self.0.db.get(&keys::link(&id)).await?
            && link.group.workspace == caller.workspace
        {
            return Ok(link);
        }
        Ok(Links(self.0).find(caller, name).await?.1)
    }

    pub(crate) async fn note_export(
        self,
        caller: &Caller,
        action: Action,
        subject: Option<&str>,
        options: Value,
    ) -> Result<()> {
        let subject = subject.unwrap_or(caller.workspace.as_str());
        self.note(caller, Some(&caller.workspace), action, subject, Values::of_new(options)).await
    }

    /// For what has no commit of its own, such as an export. That must still work where nothing can be written,
    /// so there it goes to the log.
    pub(crate) async fn note(
        self,
        caller: &Caller,
        trail: Option<&WorkspaceName>,
        action: Action,
        subject: &str,
        values: Values,
    ) -> Result<()> {
        let auditor = self.0.auditor(caller);
        let note = self.0.db.transact(&caller.actor, async |tx| {
            auditor.put(&tx, trail, action, subject, values.clone());
            Ok(())
        });
        if !self.0.write_if_possible(note).await? {
            let actor = caller.actor.to_string();
            tracing::info!(
                ?actor,
                ?action,
                ?subject,
                "this is not in the audit trail, which cannot be written"
            );
        }
        Ok(())
    }
}

//! Clearing a recipient from the audit trail. Who did what stays, and the values go.

use linkmill_model::audit::{AuditEntry, Values};
use linkmill_model::{RefDigest, WorkspaceName};
use linkmill_store::records::AuditedLink;
use linkmill_store::{Actor, Result, Scan, keys};

use super::Audit;

impl Audit<'_> {
    /// Blanks the entries of every link that had the ref when one of them was written.
    pub(crate) async fn forget_ref(self, workspace: &WorkspaceName, recipient: RefDigest) -> Result<()> {
        let mut links = Scan::ascending(&self.0.db, [keys::audited_links(workspace, recipient.hash())]);
        while let Some((key, link)) = links.next().await? {
            self.forget_link(workspace, link).await?;
            self.0.db.delete_all(&Actor::System, &[key.item]).await?;
        }
        Ok(())
    }

    pub(crate) async fn forget_link(self, workspace: &WorkspaceName, link: AuditedLink) -> Result<()> {
        let changes = Scan::ascending(&self.0.db, [keys::link_changes(link.serial)]).all().await?;
        // A file's entry has nothing of its rows.
        for id in changes.into_iter().chain(link.job.is_single().then_some(link.job)) {
            let key = keys::audit_entry(Some(workspace), id);
            let blank = self.0.db.transact(&Actor::System, async |tx| {
                if let Some(entry) = tx.get_serializable(&key).await?.filter(|it| it.values != Values::NONE) {
                    tx.put(&key, &AuditEntry { values: Values::NONE, ..entry });
                }
                Ok(())
            });
            blank.await?;
        }
        Ok(())
    }
}

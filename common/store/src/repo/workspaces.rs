use linkmill_model::team::Workspace;
use linkmill_model::{Code, Time, WorkspaceName};

use super::{Workspaces, not_found};
use crate::Result;
use crate::codec::records;
use crate::db::Slot;
use crate::scan::{Cursor, Page, Scan};
use crate::transaction::Transaction;
use linkmill_backend::{Order, RecordKind};

records! { Workspace: "workspace", }

pub(crate) fn slot(name: &WorkspaceName) -> Slot<Workspace> {
    Slot::new(RecordKind::Workspaces, &[], &[name.as_str().as_bytes()])
}

pub(super) async fn require(tx: &mut Transaction<'_>, name: &WorkspaceName) -> Result<Workspace> {
    Ok(tx
        .get(&slot(name))
        .await?
        .filter(|workspace| !workspace.deleted)
        .ok_or_else(|| not_found("workspace"))?)
}

impl Workspaces<'_> {
    pub async fn get(self, name: &WorkspaceName) -> Result<Workspace> {
        require(&mut self.0.transaction(), name).await
    }

    pub async fn list(self, after: Option<Cursor>, limit: usize) -> Result<Page<Workspace>> {
        let scan = Scan::new(self.0, [slot(&WorkspaceName::DEFAULT)], Order::Ascending, after);
        scan.page(limit, |workspace| !workspace.deleted).await
    }

    /// Deleted ones too, whose old jobs still have to be swept.
    pub async fn names(self) -> Result<Vec<WorkspaceName>> {
        let all = Scan::ascending(self.0, [slot(&WorkspaceName::DEFAULT)]).all().await?;
        Ok(all.into_iter().map(|workspace| workspace.name).collect())
    }

    pub async fn create(self, name: WorkspaceName) -> Result<Workspace> {
        let workspace = Workspace::new(name, Time::now());
        if self.0.get_or_insert(&slot(&workspace.name), workspace.clone()).await? != workspace {
            return Err(Code::AlreadyExists
                .because(format!("there is, or was, a workspace {}", workspace.name))
                .into());
        }
        Ok(workspace)
    }

    pub async fn change(self, name: &WorkspaceName, change: impl Fn(&mut Workspace)) -> Result<Workspace> {
        let mut tx = self.0.transaction();
        loop {
            let mut workspace = require(&mut tx, name).await?;
            change(&mut workspace);
            tx.put(&slot(name), &workspace);
            if tx.commit().await? {
                return Ok(workspace);
            }
        }
    }
}
